// The symbols that `perf archive` packs, so that a perf.data can be read on another machine.
#pragma once

#include <string>

#include "fgkit/read.h"

namespace fg {

/// Whether the file at `path` is such a tar. Only a file that is named like a tar is opened.
bool IsPerfArchive(const std::string& path);

/// The path of the one that lies beside `input` under a name that perf gives it. Empty if there is
/// none, if `input` is no perf.data, or if `options` have the symbols of one already.
std::string PerfArchiveBeside(Input& input, const ReadOptions& options);

/// `options`, with the folder `symbols` of an Unpacked if there is one and `input` is a perf.data.
ReadOptions WithSymbols(Input& input, const std::string& symbols, ReadOptions options);

/// Reads the perf.data `input` with the symbols in the tar at `path`. If that is damaged, it says
/// so and does without.
Profile ReadWithPerfArchive(Input& input, const std::string& path, const ReadOptions& options);

}  // namespace fg
