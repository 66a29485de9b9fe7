#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/byte_source.h"

namespace fg {

bool IsXzOrBzip2(std::string_view head);

/// Decodes all the streams of `source`, which starts as IsXzOrBzip2 wants. This, and reading the
/// result, throw ParseError for data that is damaged, cut short or past the expansion limit.
std::unique_ptr<ByteSource> DecodeXzOrBzip2(std::unique_ptr<PeekableSource> source,
                                            const std::string& name);

}  // namespace fg
