#pragma once

#include <string>

namespace fg::otf2 {

/// The child's side of ReadRecords: has the library read the trace, writes each Record and its text
/// to `pipe`, and ends the process.
[[noreturn]] void SendTraceAndExit(const std::string& stem, int pipe) noexcept;

}  // namespace fg::otf2
