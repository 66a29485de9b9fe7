#include "emitters/tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/filters/match.h"
#include "base/errors.h"
#include "base/escape.h"
#include "base/text.h"
#include "emitters/emit_options.h"
#include "emitters/flame/grow_tree.h"
#include "emitters/text_table.h"
#include "fgkit/filter.h"
#include "model/metrics.h"
#include "model/units.h"

namespace fg {
namespace {

struct TreeLine {
  std::uint32_t node = 0;
  std::size_t depth = 0;
};

/// Only the samples through what `top.peek` matches, cut so that the tree starts there.
View RootedAtMatches(const View& view, const TopOptions& top, bool callers) {
  const std::span patterns(&*top.peek, 1);
  const std::string_view flag = callers ? "--callers" : "--callees";
  if (IsEmpty(MatchExpressions(*view.profile, patterns, flag)))
    throw Error(NoMatchMessage(*view.profile, patterns, flag));
  Transforms transforms{.demangle = false, .advise = false};
  (callers ? transforms.focus : transforms.show_from).push_back(*top.peek);
  if (callers) transforms.prune_from = {*top.peek};
  transforms.idle = true;  // The view has what was asked for.
  Profile profile = *view.profile;
  profile.info.default_metric = view.metric;
  View::History history = *view.history;
  history.phrases.push_back(fmt::format("{} of {}", callers ? "callers" : "callees", *top.peek));
  View rooted = view;
  rooted.profile = MakeView(std::move(profile), transforms).profile;
  rooted.history = std::make_shared<const View::History>(std::move(history));
  return rooted;
}

/// The nodes that cost `least` or more, depth first. `left_out` says whether others do not.
std::vector<TreeLine> LinesOf(const FlameTree& tree, double least, bool& left_out) {
  std::vector<std::uint32_t> kept;
  for (std::uint32_t i = 1; i < tree.nodes.size(); ++i) {
    if (static_cast<double>(tree.nodes[i].total) >= least) kept.push_back(i);
  }
  left_out = kept.size() + 1 < tree.nodes.size();
  const auto parent_of = [&](std::uint32_t node) { return tree.nodes[node].parent; };
  // Siblings lie together, and the last of them is listed first.
  std::ranges::stable_sort(kept, [&](std::uint32_t a, std::uint32_t b) {
    const FlameTree::Node& x = tree.nodes[a];
    const FlameTree::Node& y = tree.nodes[b];
    return std::tie(x.parent, x.total, tree.names[y.name].text) <
           std::tie(y.parent, y.total, tree.names[x.name].text);
  });
  std::vector<TreeLine> lines;
  std::vector<TreeLine> pending;
  const auto push_children = [&](std::uint32_t parent, std::size_t depth) {
    for (auto child = std::ranges::lower_bound(kept, parent, {}, parent_of);
         child != kept.end() && parent_of(*child) == parent; ++child) {
      pending.push_back({*child, depth});
    }
  };
  for (push_children(0, 0); !pending.empty();) {
    lines.push_back(pending.back());
    pending.pop_back();
    push_children(lines.back().node, lines.back().depth + 1);
  }
  return lines;
}

class TreeTable {
 public:
  TreeTable(const FlameTree& tree, const EmitOptions& options, bool callers)
      : tree_(tree), options_(options), format_(TableFormatFor(options)), callers_(callers) {}

  TextTable Of(std::span<const TreeLine> lines) const {
    using enum TextTable::Content;
    TextTable table;
    if (format_ == TableFormat::kCsv) {
      table.columns = {{"depth"}, {"function", kCode}, {"module", kWords}, {"cost"}, {"percent"},
                       {"self"},  {"metric", kWords},  {"unit", kWords}};
    } else {
      // Names are fitted here, as the table would not keep their indentation.
      table.columns = {{"Cost"},
                       {"%"},
                       {"Self"},
                       {callers_ ? "Function, then its callers" : "Function",
                        format_ == TableFormat::kText ? kWords : kCode}};
    }
    for (const TreeLine& line : lines) table.rows.push_back({Cells(line)});
    if (format_ != TableFormat::kCsv) table.DropEmptyColumns();
    return table;
  }

 private:
  std::vector<std::string> Cells(const TreeLine& line) const {
    const FlameTree::Node& node = tree_.nodes[line.node];
    const FlameName& name = tree_.names[node.name];
    const Metric& metric = tree_.metric;
    if (format_ == TableFormat::kCsv) {
      return {std::to_string(line.depth),
              name.text,
              std::string(name.module()),
              FormatExact(node.total, metric),
              fmt::format("{:.4f}", Percent(node.total, tree_.whole)),
              callers_ ? "" : FormatExact(node.self, metric),
              metric.name,
              metric.unit};
    }
    const std::string indent = Indent(line.depth);
    return {FormatValue(node.total, metric), FormatPercent(node.total, tree_.whole),
            callers_ || node.self == 0 ? "" : FormatPercent(node.self, tree_.whole),
            indent + Fitted(name.text, CountCharacters(indent))};
  }

  /// Past the deepest level that leaves room for a name, a number tells the depth.
  std::string Indent(std::size_t depth) const {
    constexpr std::size_t kDeepest = 40;
    const std::size_t deepest = options_.terminal_width == 0
                                    ? kDeepest
                                    : std::max(Room(), kLeastRoom + 16) / 2 - kLeastRoom / 2;
    std::string indent;
    // Markdown would collapse spaces.
    for (std::size_t i = 0; i < std::min(depth, deepest); ++i)
      indent += format_ == TableFormat::kText ? "  " : "· ";
    return depth <= deepest ? indent : fmt::format("{}[{}] ", indent, depth);
  }

  std::size_t Room() const {
    constexpr int kNumbersWidth = 26;
    return std::max(options_.terminal_width - kNumbersWidth, 0);
  }

  std::string Fitted(const std::string& name, std::size_t indent) const {
    if (options_.terminal_width != 0)
      return FitLabel(name, std::max(Room(), indent + kLeastRoom) - indent);
    return LongestName(options_) != 0 ? FitLabel(name, LongestName(options_)) : name;
  }

  static constexpr std::size_t kLeastRoom = 20;

  const FlameTree& tree_;
  const EmitOptions& options_;
  TableFormat format_;
  bool callers_;
};

}  // namespace

void EmitTree(const View& given, const EmitOptions& options, Output& out) {
  const bool callers = options.flame.reverse || options.top.callers;
  View view = WithSomethingToDraw(given);
  const double percent = std::exchange(view.thresholds.node, 0);
  if (options.top.peek) view = RootedAtMatches(StacksOf(view), options.top, callers);
  const FlameTree tree = MakeFlameTree(view, {.reverse = callers});

  // As in call graphs, a threshold that the user did not give is a share of what is shown.
  const bool of_whole = view.history->node_threshold_given;
  const double least =
      static_cast<double>(of_whole ? tree.whole : tree.nodes[0].total) * percent / 100;
  bool left_out = false;
  const std::vector<TreeLine> lines = LinesOf(tree, least, left_out);
  const std::size_t asked = options.top.rows.value_or(0);
  const std::size_t shown = asked == 0 ? lines.size() : std::min(asked, lines.size());

  TextTable table = TreeTable(tree, options, callers).Of(std::span(lines).first(shown));
  table.caption = tree.caption;
  if (shown < lines.size())
    table.footer.push_back(fmt::format("Not shown: {}; --rows 0 shows all.",
                                       Plural(lines.size() - shown, "more line")));
  if (left_out)
    table.footer.push_back(fmt::format("Paths under {:g}% are left out; -n sets that.", percent));
  WriteTable(table, options, out);
}

}  // namespace fg
