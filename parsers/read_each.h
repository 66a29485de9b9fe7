#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/errors.h"
#include "fgkit/read.h"

namespace fg {

/// What became of the inputs of a sum.
struct Attendance {
  std::int64_t inputs = 0;
  std::string first;                  ///< The name of the first that added something.
  std::vector<std::string> empties;   ///< Why each input that holds nothing is so.
  std::vector<std::string> failures;  ///< Why each input that is left out could not be read.

  /// Throws Error if no input added anything.
  void RequireSome() const;
  void ReportTo(Profile& sum) const;
  /// Calls `add` for the inputs that start with `name`. An Error gets that name and `first`, since
  /// either may be the odd one.
  void Admit(const std::string& name, const std::function<void()>& add);
};

/// A perf.data gets `symbols`, a folder laid out as perf's build-id cache, unless it is empty.
Profile ReadOnePath(const std::string& path, const std::string& symbols, ReadOptions options);

/// The message of `error`, made to start with the input's name.
std::string FailureOf(const std::string& path, const Error& error);

/// Reads `paths` on all cores, and gives the profiles to `take` in their order, one call at a time.
/// Small files may come several in one, summed already. Errors of `take` are named by Admit.
Attendance ReadEach(std::span<const std::string> paths, const std::string& symbols,
                    const ReadOptions& options, const std::function<void(Profile&)>& take);

}  // namespace fg
