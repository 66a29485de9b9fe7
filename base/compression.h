#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/byte_source.h"

namespace fg {

/// Takes off the layers of gzip, zstd, xz and bzip2 that `source` has, and says whether it had any.
/// Reading it then throws ParseError for data that is damaged, cut short or past the expansion
/// limit. Throws Error for a kind of compression that it knows but does not read.
bool Decompress(std::unique_ptr<PeekableSource>& source, const std::string& name);

enum class Packing : std::uint8_t { kGzip, kZlib, kZstd };

/// Decompresses at once, which is much faster than streaming. False unless `packed` is sound and
/// fills `out` exactly; gzip must also be a single member.
bool UnpackExactly(Packing packing, std::string_view packed, std::span<char> out);

/// `bytes` as a gzip file, with no time stamp.
std::string Gzip(std::string_view bytes);

}  // namespace fg
