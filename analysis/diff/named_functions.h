#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/diff/run.h"

namespace fg {

enum class SymbolId : std::uint32_t {};

/// The functions of any run that have one stable name, module and file; or one command.
struct NamedFunction {
  std::string_view name;     ///< Into Symbols::names, or a run.
  std::uint32_t family = 0;  ///< Equal for equal NameFamily.
  std::uint32_t module = 0;  ///< Equal for the same module; zero if not recorded.
  std::uint32_t file = 0;
  bool is_command = false;
  bool is_numbered = false;  ///< Named by its place in the source: a lambda's number, or a line.
  Sides<bool> is_on;

  /// The last run that has it, and what it is there.
  const Run* run = nullptr;
  FunctionId function{};
};

/// What has a cost or is called in any run.
struct Symbols {
  struct OfRun {
    Table<FunctionId, SymbolId> functions;  ///< kNoSymbol for a function that is not in use.
    Table<ThreadId, SymbolId> commands;     ///< Empty unless every run has commands as roots.
  };

  Table<SymbolId, NamedFunction> all;
  std::vector<OfRun> runs;
  std::deque<std::string> names;  ///< Those that are not as recorded.
  std::vector<Sides<bool>> module_is_on;
};

inline constexpr SymbolId kNoSymbol{UINT32_MAX};

Symbols CollectSymbols(std::span<const Run> runs, const DiffOptions& options);

}  // namespace fg
