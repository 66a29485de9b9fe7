#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// The lines of perf script that describe one frame.
namespace fg::perf_script {

/// `ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE[+0xOFFSET])]`
struct FrameLine {
  std::uint64_t address = 0;
  std::string_view symbol;  ///< Empty if unknown.
  std::optional<std::uint64_t> offset;
  std::string_view module;  ///< Empty if unknown or inlined.
  bool inlined = false;
  bool complete = false;  ///< The line ends with a module, so it cannot have been cut short.
};

std::optional<FrameLine> ParseFrameLine(std::string_view line);

/// The `  FILE:LINE` that -F srcline prints below a frame.
struct SourceLine {
  std::string_view file;  ///< Empty if unknown.
  std::uint32_t line = 0;
  bool inlined = false;  ///< Such output marks inlined frames here, and not on their own line.
};

std::optional<SourceLine> ParseSourceLine(std::string_view line);

/// The methods, outermost first, that a Java JIT map joins as `host->inlined`. Empty for any other
/// symbol.
std::vector<std::string_view> SplitJavaInlining(const FrameLine& frame);

}  // namespace fg::perf_script
