#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "fgkit/read.h"

namespace fg {

/// What became of the inputs of a sum.
struct Attendance {
  std::int64_t inputs = 0;
  std::vector<std::string> empties;   ///< Why each input that holds nothing is so.
  std::vector<std::string> failures;  ///< Why each input that is left out could not be read.

  /// Throws Error if no input added anything.
  void RequireSome() const;
  void ReportTo(Profile& sum) const;
};

/// Reads `paths` on all cores, and gives the profiles to `take` in their order, one call at a time.
/// Small files may come several in one, summed already.
Attendance ReadEach(std::span<const std::string> paths, const ReadOptions& options,
                    const std::function<void(Profile&)>& take);

}  // namespace fg
