#pragma once

#include <span>
#include <string>

#include "fgkit/read.h"

namespace fg {

/// As ReadProfiles, where each of `paths` is an input of its own. Those that are perf.data get
/// `symbols`, a folder laid out as perf's build-id cache, unless it is empty.
Profile ReadFiles(std::span<const std::string> paths, const std::string& symbols,
                  const ReadOptions& options);

}  // namespace fg
