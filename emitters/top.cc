#include "emitters/top.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "analysis/filters/match.h"
#include "analysis/labels.h"
#include "analysis/own_code.h"
#include "analysis/prune/prune.h"
#include "base/errors.h"
#include "base/escape.h"
#include "base/parallel_rows.h"
#include "base/text.h"
#include "emitters/emit_options.h"
#include "emitters/text_table.h"
#include "model/units.h"

namespace fg {
namespace {

using Content = TextTable::Content;
using NodeIndex = std::uint32_t;

/// Finding the calls takes longer than the rest, and only --peek and pruning need them.
CallGraph GraphForTable(const View& view, const EmitOptions& options) {
  if (options.top.peek || LimitsOf(view).Prunes()) return GraphOf(view);
  return WholeGraphOf(view, std::numeric_limits<double>::infinity());
}

/// Builds the tables of one view: rounded for people, or exact for CSV.
class TopTables {
 public:
  TopTables(const View& view, const EmitOptions& options)
      : view_(view),
        options_(options),
        profile_(*view.profile),
        metric_(profile_.metrics[view.metric]),
        graph_(GraphForTable(view, options)),
        exact_(TableFormatFor(options) == TableFormat::kCsv) {
    const auto rank = [&] {
      ranked_ = Ranked();
      if (exact_ || options.top.peek || options.top.sorted || options.top.order != TopOrder::kSelf)
        return;
      lead_ = LeadWithOwnCode(view, graph_, RowsToShow(ranked_.size(), options), ranked_);
    };
    SideBySide(graph_.nodes.size() >= kRowsWorthAThread, rank, [&] {
      if (exact_) return;
      std::vector<FunctionId> functions;
      for (const CallGraph::Node& node : graph_.nodes) functions.push_back(node.function);
      labels_ = DistinctLabels(view, functions,
                               {.usual = NameStyle::kFull, .longest = LongestName(options)});
    });
  }

  TextTable Functions() const {
    TextTable table;
    if (exact_) {
      table.columns = {{"function", Content::kCode},
                       {"module", Content::kWords},
                       {"file", Content::kWords},
                       {"self"},
                       {"self_percent"},
                       {"inclusive"},
                       {"inclusive_percent"},
                       {"calls"},
                       {"estimated", Content::kWords},
                       {"metric", Content::kWords},
                       {"unit", Content::kWords}};
    } else {
      table.columns = {{"Self"},
                       {"%"},
                       {"Inclusive"},
                       {"%"},
                       {"Calls"},
                       {"Module", Content::kWords},
                       {"Function", Content::kCode}};
    }
    for (const NodeIndex node : Shown(ranked_, table)) table.rows.push_back(FunctionRow(node));
    if (lead_.rows > 0) AddOwnColumn(table);
    return Finished(std::move(table));
  }

  TextTable Neighbours(const std::string& expression) const {
    const FunctionSet wanted = MatchExpressions(profile_, {&expression, 1}, "the pattern");
    std::vector<NodeIndex> matches = ranked_;
    std::erase_if(matches, [&](NodeIndex node) { return !wanted[graph_.nodes[node].function]; });
    if (matches.empty()) throw Error(fmt::format("no function matches {}", Excerpt(expression)));

    TextTable table;
    if (exact_) {
      table.columns = {{"function", Content::kCode},
                       {"relation", Content::kWords},
                       {"other", Content::kCode},
                       {"cost"},
                       {"percent"},
                       {"calls"},
                       {"estimated", Content::kWords},
                       {"metric", Content::kWords},
                       {"unit", Content::kWords}};
    } else {
      table.columns = {{"Cost"},
                       {"%"},
                       {"Calls"},
                       {"Relation", Content::kWords},
                       {"Module", Content::kWords},
                       {"Function", Content::kCode}};
    }
    std::vector<std::vector<const CallGraph::Call*>> calls(graph_.nodes.size());
    for (const CallGraph::Call& call : graph_.calls) {
      calls[call.caller].push_back(&call);
      if (call.callee != call.caller) calls[call.callee].push_back(&call);
    }
    for (const NodeIndex node : Shown(std::move(matches), table)) {
      AddNeighbours(node, calls[node], table);
    }
    return Finished(std::move(table));
  }

 private:
  /// One line about a function that --peek matched.
  struct Neighbour {
    std::string relation;
    NodeIndex node = 0;
    std::optional<std::int64_t> cost;
    std::optional<std::int64_t> calls;
    bool estimated = false;
  };

  const Function& FunctionOf(NodeIndex node) const {
    return profile_.functions[graph_.nodes[node].function];
  }

  auto NameKey(NodeIndex node) const {
    const Function& function = FunctionOf(node);
    return std::tie(function.name, profile_.modules[function.module].path,
                    profile_.files[function.file]);
  }

  std::vector<NodeIndex> Ranked() const {
    const auto costs = [&](NodeIndex index) {
      const CallGraph::Node& node = graph_.nodes[index];
      const std::int64_t self = std::abs(node.self);
      const std::int64_t inclusive = std::abs(node.inclusive);
      const std::int64_t calls = node.calls.value_or(0);
      return options_.top.order == TopOrder::kSelf ? std::tuple(self, inclusive, calls)
                                                   : std::tuple(inclusive, self, calls);
    };
    std::vector<NodeIndex> nodes(graph_.nodes.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    std::ranges::sort(nodes, [&](NodeIndex a, NodeIndex b) {
      return costs(a) != costs(b) ? costs(a) > costs(b) : NameKey(a) < NameKey(b);
    });
    return nodes;
  }

  /// Cuts `nodes` to the rows that are asked for, and says in the footer what that left out.
  std::vector<NodeIndex> Shown(std::vector<NodeIndex> nodes, TextTable& table) const {
    const std::size_t shown = RowsToShow(nodes.size(), options_);
    if (shown == nodes.size()) return nodes;
    std::int64_t self = 0;
    for (const NodeIndex node : std::span(nodes).subspan(shown)) self += graph_.nodes[node].self;
    table.footer.push_back(
        fmt::format("Not shown: {} with {} of the self cost; --rows 0 shows all.",
                    Plural(nodes.size() - shown, "function"), FormatPercent(self, view_.whole)));
    nodes.resize(shown);
    return nodes;
  }

  std::string Cost(std::optional<std::int64_t> cost, bool estimated = false) const {
    if (!cost) return {};
    if (exact_) return FormatExact(*cost, metric_);
    return (estimated ? "≈" : "") + FormatValue(*cost, metric_);
  }

  std::string Share(std::optional<std::int64_t> cost) const {
    if (!cost) return {};
    return exact_ ? fmt::format("{:.4f}", Percent(*cost, view_.whole))
                  : FormatPercent(*cost, view_.whole);
  }

  std::string Count(std::optional<std::int64_t> count) const {
    if (!count) return {};
    return exact_ ? std::to_string(*count) : FormatCount(*count);
  }

  std::string ModuleOf(NodeIndex node) const {
    constexpr std::size_t kWidestOnTerminal = 17;  // Holds "[kernel.kallsyms]".
    const std::string_view name = Basename(profile_.modules[FunctionOf(node).module].path);
    if (options_.terminal_width == 0 || name.size() <= kWidestOnTerminal) return std::string(name);
    return fmt::format("{}…", TruncateUtf8(name, kWidestOnTerminal - 1));
  }

  TextTable::Row FunctionRow(NodeIndex index) const {
    const CallGraph::Node& node = graph_.nodes[index];
    if (!exact_) {
      constexpr std::size_t kMostColumns = 8;  // With that of AddOwnColumn.
      TextTable::Row row;
      row.cells.reserve(kMostColumns);
      const auto add = [&](auto... cells) { (row.cells.push_back(std::move(cells)), ...); };
      add(Cost(node.self), Share(node.self), Cost(node.inclusive, node.estimated),
          Share(node.inclusive), Count(node.calls), ModuleOf(index), labels_[index]);
      return row;
    }
    const auto [name, module, file] = NameKey(index);
    return {{name, module, file, Cost(node.self), Share(node.self), Cost(node.inclusive),
             Share(node.inclusive), Count(node.calls), node.estimated ? "yes" : "no", metric_.name,
             metric_.unit}};
  }

  void AddOwnColumn(TextTable& table) const {
    table.columns.insert(table.columns.begin(), {"With libs"});
    for (std::size_t i = 0; i < table.rows.size(); ++i) {
      TextTable::Row& row = table.rows[i];
      const std::int64_t cost = lead_.costs[graph_.nodes[ranked_[i]].function];
      row.cells.insert(row.cells.begin(),
                       cost == 0 ? "" : (lead_.estimated ? "≈" : "") + Share(cost));
      row.starts_group = i == lead_.rows;
    }
    table.footer.insert(
        table.footer.begin(),
        "Your functions come first. With libs is their self cost and that of the library and "
        "kernel code that they call; --sort self ranks all functions alike.");
  }

  TextTable::Row NeighbourRow(NodeIndex subject, const Neighbour& line) const {
    if (!exact_) {
      return {{Cost(line.cost, line.estimated), Share(line.cost), Count(line.calls), line.relation,
               ModuleOf(line.node), labels_[line.node]}};
    }
    return {{FunctionOf(subject).name, std::string(Trim(line.relation)), FunctionOf(line.node).name,
             Cost(line.cost), Share(line.cost), Count(line.calls), line.estimated ? "yes" : "no",
             metric_.name, metric_.unit}};
  }

  void AddNeighbours(NodeIndex subject, std::vector<const CallGraph::Call*>& calls,
                     TextTable& table) const {
    const CallGraph::Node& node = graph_.nodes[subject];
    TextTable::Row heading =
        NeighbourRow(subject, {"inclusive", subject, node.inclusive, node.calls, node.estimated});
    heading.emphasis = TextTable::Emphasis::kStrong;
    heading.starts_group = !table.rows.empty();
    table.rows.push_back(std::move(heading));
    table.rows.push_back(NeighbourRow(subject, {"  self", subject, node.self}));

    const auto callers_then_costliest = [&](const CallGraph::Call* call) {
      return std::tuple(call->caller == subject, -std::abs(call->cost.value_or(0)),
                        NameKey(call->caller), NameKey(call->callee));
    };
    std::ranges::sort(calls, {}, callers_then_costliest);
    for (const CallGraph::Call* call : calls) {
      const bool outward = call->caller == subject;
      const std::string relation =
          fmt::format("  {}{}", call->bridged ? "indirect " : "", outward ? "callee" : "caller");
      table.rows.push_back(NeighbourRow(
          subject, {relation, outward ? call->callee : call->caller, call->cost, call->count}));
    }
  }

  TextTable Finished(TextTable table) const {
    if (exact_) return table;
    table.caption = {Join(Caption(view_), " · ")};
    table.DropEmptyColumns();
    if (std::ranges::any_of(graph_.nodes, &CallGraph::Node::estimated)) {
      table.footer.emplace_back("≈ marks an estimate: the profile does not record that cost.");
    }
    return table;
  }

  const View& view_;
  const EmitOptions& options_;
  const Profile& profile_;
  const Metric& metric_;
  const CallGraph graph_;
  const bool exact_;
  std::vector<NodeIndex> ranked_;
  OwnLead lead_;
  std::vector<std::string> labels_;  ///< For each node, unless exact_.
};

}  // namespace

void EmitTop(const View& given, const EmitOptions& given_options, Output& out) {
  View view = WithSomethingToDraw(given);
  EmitOptions options = given_options;
  // As in pprof, --nodecount cuts the list short, and changes no cost in it.
  const std::optional<std::size_t> node_count = std::exchange(view.node_count, std::nullopt);
  if (!options.top.rows) options.top.rows = node_count;

  const TopTables tables(view, options);
  WriteTable(options.top.peek ? tables.Neighbours(*options.top.peek) : tables.Functions(), options,
             out);
}

}  // namespace fg
