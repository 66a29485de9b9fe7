// Small files of some text formats, one after the other, are their own sum. Reading them so spares
// each its own tables.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "fgkit/read.h"

namespace fg {

bool CanBeJoined(const Parser& parser);

/// The sum of `paths`. Gives nothing unless all are plain files of that format, about which there
/// is nothing to say, and whose names need no matching: others must be read one by one.
std::optional<Profile> ReadJoined(std::span<const std::string> paths, const Parser& parser,
                                  ReadOptions options);

}  // namespace fg
