#pragma once

#include <string>
#include <vector>

#include "analysis/diff/before_after.h"
#include "cli/flags.h"
#include "cli/writing.h"
#include "fgkit/changes.h"
#include "fgkit/read.h"

namespace fg {

/// What the user asked of fg-diff.
struct DiffRequest {
  /// One path for each run. With none before, the one after holds both sides, in two columns.
  Sides<Arguments> runs;
  Sides<std::string> binaries;  ///< Empty for that of --binary.
  Arguments files_read;         ///< The runs and all else that an output must not replace.
  Sides<std::string> commands;  ///< For --run, in place of `runs`.
  std::string record_flags;
  Budget budget;
  std::vector<FlagSpec> given;  ///< The flags on the command line, which can no longer be applied.
  ReadOptions read;
  DiffOptions diff;
  WriteRequest write;
};

/// Fills `request` from the command line. Returns false if it printed the help or the version.
/// Throws UsageError.
bool ParseDiffRequest(const Arguments& arguments, DiffRequest& request);

}  // namespace fg
