#pragma once

// What the source and the assembly listing have in common.

#include <string_view>
#include <vector>

#include "analysis/view.h"
#include "base/output.h"
#include "emitters/emit_options.h"
#include "emitters/listing/place_costs.h"

namespace fg {

/// Which functions to list: those that the pattern finds, else the costliest few, less those under
/// the view's threshold. Throws Error, naming `flag`, if there is none.
Table<FunctionId, bool> ListedFunctions(const View& view, const EmitOptions& options,
                                        std::string_view flag);

/// Writes a listing's lines, in colour where that is wanted. Any bytes may be in the text.
class ListingWriter {
 public:
  /// Writes the title and the caption.
  ListingWriter(const View& view, const EmitOptions& options, Output& out);

  void Function(std::string_view name, std::string_view module, PlaceCost cost);
  void Remark(std::string_view text);
  void Columns(std::string_view position, std::string_view text);
  void Row(PlaceCost cost, std::string_view position, std::string_view text);
  /// A row with no cost, which stands back from the others.
  void Aside(std::string_view position, std::string_view text);

 private:
  void Write(std::string_view style, std::string_view line);
  std::string Cell(std::int64_t cost) const;

  const View& view_;
  const Metric& metric_;
  bool color_;
  Output& out_;
  std::int64_t function_total_ = 0;
};

}  // namespace fg
