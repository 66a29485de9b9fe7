#pragma once

#include "cli/flags.h"
#include "fgkit/read.h"
#include "model/profile.h"

namespace fg {

/// -f, -j, --strict, --binary and the like.
void AddReadFlags(Flags& flags, ReadOptions& options);

/// How several inputs are added up.
void AddSumFlags(Flags& flags, ReadOptions& options);

/// The files that `inputs` stand for: a folder gives the files below it, in the order of their
/// names, and "@FILE" the paths listed in FILE. No input at all is standard input.
Arguments ExpandInputs(const Arguments& inputs);

/// What is read besides the profiles: the lists among `inputs`, and the files that `options` name.
Arguments OtherFilesRead(const Arguments& inputs, const ReadOptions& options);

/// Reads and sums `paths`, with progress on a terminal.
Profile ReadInputs(const Arguments& paths, ReadOptions options);

/// Gives back the value of --debug-dir. Throws Error unless it is a folder.
const std::string& CheckedDebugDir(const std::string& folder);

}  // namespace fg
