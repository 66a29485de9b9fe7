#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace fg {

enum class TableFormat : std::uint8_t { kText, kMarkdown, kCsv };

enum class TopOrder : std::uint8_t { kSelf, kInclusive };

/// How a table of functions looks.
struct TopOptions {
  std::optional<TableFormat> format;  ///< Unset follows the extension.
  TopOrder order = TopOrder::kSelf;
  /// Zero for all. Unset gives a screenful on a terminal, and all elsewhere.
  std::optional<std::size_t> rows;
  /// A pattern: the callers and callees of the functions that match are listed instead.
  std::optional<std::string> peek;
  bool callers = false;  ///< A tree of what `peek` matches goes to the callers, not the callees.
  /// The user chose `order`, so it holds for all rows. Otherwise their own functions lead.
  bool sorted = false;
};

}  // namespace fg
