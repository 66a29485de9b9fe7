#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/output.h"
#include "emitters/emit_options.h"
#include "emitters/flame/flame_diff.h"

namespace fg {

/// A table that the reader can sort and filter. Each row has a cell for each heading.
struct ReportTable {
  struct Cell {
    std::string text;
    std::optional<double> key;  ///< To sort by, in a column of numbers.
  };

  std::vector<std::string> headings;
  std::vector<std::vector<Cell>> rows;  ///< The first cell names a function.
  /// For each row, that function's index among the names of the FlameDiff, which is its id.
  std::vector<std::int64_t> functions;
};

/// One HTML file with the flame graphs of the difference and of both sides, the table, and a call
/// graph.
void WriteDiffReport(const FlameDiff& diff, const ReportTable& table, std::string_view graph_svg,
                     const EmitOptions& options, Output& out);

}  // namespace fg
