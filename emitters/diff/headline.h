#pragma once

#include <string>

#include "emitters/diff/diff_emitters.h"

namespace fg {

/// One sentence on the change that matters most: "legacy_checksum is gone: 44.0 ms of 590 ms".
std::string DiffHeadline(const DiffView& view);

}  // namespace fg
