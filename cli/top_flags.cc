#include "cli/top_flags.h"

#include <limits>

#include "analysis/filters/printed_names.h"
#include "cli/write_flags.h"

namespace fg {

void AddTableFlags(Flags& flags, WriteRequest& request) {
  TopOptions& top = request.emit.top;
  const auto sort_by = [&top](TopOrder order) {
    top.order = order;
    top.sorted = true;
  };
  flags.Section("Tables");
  flags.Choice("--table", "FORM", "text, markdown or csv; by default the extension tells",
               {"text", "markdown", "csv"}, [&](const std::string& form) {
                 top.format = form == "text"       ? TableFormat::kText
                              : form == "markdown" ? TableFormat::kMarkdown
                                                   : TableFormat::kCsv;
               });
  flags.Choice("--sort", "COST", "Rank all functions by self or inclusive cost, not yours first",
               {"self", "inclusive"}, [=](const std::string& cost) {
                 sort_by(cost == "self" ? TopOrder::kSelf : TopOrder::kInclusive);
               });
  flags.Switch("--flat", "", [=] { sort_by(TopOrder::kSelf); });
  flags.Switch("--cum", "", [=] { sort_by(TopOrder::kInclusive); });
  flags.Integer("--rows", "N",
                "List at most N functions, or all for 0; by default 30 on a terminal", 0,
                std::numeric_limits<int>::max(), [&](int rows) { top.rows = rows; });
}

void AddTopFlags(Flags& flags, WriteRequest& request) {
  AddTableFlags(flags, request);
  const auto add_peek = [&](const std::string& name, std::string help, bool callers) {
    flags.Value(name, "REGEX", std::move(help),
                [=, &top = request.emit.top](const std::string& expression) {
                  CheckFunctionPattern(expression, name);  // Fails before a long read.
                  top.peek = expression;
                  top.callers = callers;
                });
  };
  add_peek("--peek", "List the callers and callees of the functions that match", false);
  add_peek("--callers", "The same; with -t tree, all the paths that lead to them", true);
  add_peek("--callees", "The same; with -t tree, all that they call", false);
}

}  // namespace fg
