#include "emitters/dot/call_graph_artist.h"

#include <fmt/format.h>
#include <fmt/printf.h>

#include <algorithm>
#include <cmath>

#include "analysis/labels.h"
#include "base/escape.h"
#include "base/text.h"
#include "emitters/dot/chains.h"
#include "emitters/dot/wrap.h"
#include "emitters/emit_options.h"
#include "emitters/title.h"
#include "model/names.h"
#include "model/units.h"

namespace fg {
namespace {

constexpr std::size_t kLongestName = 4096;  // In characters, even with --full-names.
constexpr std::size_t kLongestModule = 40;
constexpr std::size_t kWrapColumns = 32;
constexpr std::size_t kNarrowWrapColumns = 22;
// Edges, far more than nodes, make a picture hard to read and slow to lay out.
constexpr std::size_t kEdgesPerNode = 2;

LabelOptions LabelsFor(Medium medium) {
  if (medium == Medium::kText) return {.usual = NameStyle::kFull, .longest = 100};
  if (medium == Medium::kPicture) return {.usual = NameStyle::kNoArguments, .longest = 64};
  return {.usual = NameStyle::kNoArguments, .longest = 40};
}

std::string Times(std::int64_t count) { return fmt::format("{}×", count); }

std::string CountOf(std::size_t count, std::string_view noun) {
  return Plural(static_cast<std::int64_t>(count), noun);
}

}  // namespace

CallGraphArtist::CallGraphArtist(const View& view, const EmitOptions& options, Medium medium)
    : view_(WithSomethingToDraw(view)),
      options_(options),
      medium_(medium),
      has_costs_(view_.metric == view.metric),
      theme_(options.dot.colormap, options.dot.skew),
      whole_(WholeGraphOf(view_, LimitsOf(view_).node)) {}

double CallGraphArtist::Share(std::int64_t cost) const {
  return Percent(static_cast<double>(cost), static_cast<double>(view_.whole)) / 100;
}

std::string CallGraphArtist::ShareText(std::int64_t cost) const {
  return fmt::format("{:.{}f}%", Share(cost) * 100, medium_ == Medium::kColumn ? 1 : 2);
}

std::string CallGraphArtist::ValueText(std::int64_t cost) const {
  const Metric& metric = view_.profile->metrics[view_.metric];
  const auto stored = static_cast<double>(cost);
  if (options_.dot.time_format.empty()) {
    return medium_ != Medium::kColumn ? FormatValueWithUnit(stored, metric)
                                      : FormatValue(stored, metric);
  }
  const std::optional<double> nanoseconds = NanosecondsPer(metric.unit);
  return fmt::sprintf(options_.dot.time_format,
                      InUnits(stored, metric) * (nanoseconds ? *nanoseconds / 1e9 : 1));
}

std::string CallGraphArtist::MeasureText(const CallGraph::Node& node, NodeMeasure measure) const {
  const std::string_view mark = node.estimated ? "≈" : "";
  switch (measure) {
    case NodeMeasure::kTotalShare:
      return fmt::format("{}{}", mark, ShareText(node.inclusive));
    case NodeMeasure::kTotal:
      return fmt::format("{}{}", mark, ValueText(node.inclusive));
    case NodeMeasure::kSelfShare:
      return fmt::format("({})", ShareText(node.self));
    case NodeMeasure::kSelf:
      break;
  }
  return fmt::format("({})", ValueText(node.self));
}

std::vector<std::string> CallGraphArtist::CostLines(const CallGraph::Node& node) const {
  std::vector<std::string> lines;
  for (const NodeMeasure measure : options_.dot.measures)
    lines.push_back(MeasureText(node, measure));
  if (!lines.empty()) return lines;

  const std::string total = MeasureText(node, NodeMeasure::kTotalShare);
  const std::string self = MeasureText(node, NodeMeasure::kSelfShare);
  if (medium_ == Medium::kColumn) return {node.self == 0 ? total : total + " " + self};
  return {total + " · " + ValueText(node.inclusive),
          node.self == 0 ? self : self + " · " + ValueText(node.self)};
}

std::vector<std::string> CallGraphArtist::NameLines(const std::string& label) const {
  if (medium_ == Medium::kColumn) return WrapName(label, kNarrowWrapColumns);
  if (medium_ == Medium::kPicture || options_.dot.wrap) return WrapName(label, kWrapColumns);
  return {label};
}

std::string CallGraphArtist::Tooltip(const CallGraph::Node& node, const std::string& label) const {
  const Function& function = view_.profile->functions[node.function];
  std::vector<std::string> parts;
  const bool is_hidden = label != function.name && view_.name_style != NameStyle::kShort;
  if (medium_ != Medium::kText || is_hidden) parts.push_back(FitLabel(function.name, 600));
  if (function.file != kNoFile) parts.push_back(view_.profile->files[function.file]);
  if (medium_ == Medium::kColumn && has_costs_) {
    parts.push_back(
        fmt::format("total {}, self {}", ValueText(node.inclusive), ValueText(node.self)));
  }
  return Join(parts, " — ");
}

void CallGraphArtist::AddNodes(const CallGraph& graph, Drawing& drawing) const {
  const Profile& profile = *view_.profile;
  std::vector<FunctionId> functions;
  std::int64_t largest_self = 1;
  for (const CallGraph::Node& node : graph.nodes) {
    functions.push_back(node.function);
    largest_self = std::max(largest_self, node.self);
  }
  LabelOptions style = LabelsFor(medium_);
  if (view_.name_style == NameStyle::kFull) style.longest = kLongestName;
  const std::vector<std::string> labels = DistinctLabels(view_, functions, style);

  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const CallGraph::Node& node = graph.nodes[i];
    const Function& function = profile.functions[node.function];
    Drawing::Node drawn{.lines = NameLines(labels[i]), .tooltip = Tooltip(node, labels[i])};
    if (medium_ == Medium::kPicture) drawn.name = function.name;
    drawn.function = Index(node.function);
    const std::string_view module = Basename(profile.modules[function.module].path);
    const bool is_named = function.name == fmt::format("[{}]", module) ||
                          (function.verbatim && function.name == module);
    if (medium_ != Medium::kColumn && !module.empty() && !is_named) {
      drawn.lines.emplace(drawn.lines.begin(), TruncateUtf8(module, kLongestModule));
    }
    if (has_costs_) std::ranges::move(CostLines(node), std::back_inserter(drawn.lines));
    if (node.calls && (medium_ != Medium::kColumn || !has_costs_)) {
      drawn.lines.push_back(Times(*node.calls));
    }
    if (options_.dot.show_samples && node.self_samples) {
      drawn.lines.push_back(Plural(*node.self_samples, "sample"));
    }
    if (has_costs_ && OnlyPassesOn(node.self, node.inclusive)) {
      const std::string total = MeasureText(node, NodeMeasure::kTotalShare);
      drawn.link = {ChainLine(total, labels[i], module), Share(node.inclusive)};
    }
    theme_.Paint(drawn, options_.dot.color_by_self
                            ? static_cast<double>(node.self) / static_cast<double>(largest_self)
                            : Share(node.inclusive));
    drawing.nodes.push_back(std::move(drawn));
  }
}

void CallGraphArtist::AddEdges(const CallGraph& graph, Drawing& drawing) const {
  for (const CallGraph::Call& call : graph.calls) {
    Drawing::Edge edge{.from = call.caller, .to = call.callee, .dotted = call.bridged};
    if (call.cost && has_costs_) {
      const bool is_estimate = call.bridged && !view_.profile->has_stacks();
      edge.lines.push_back((is_estimate ? "≈" : "") + ShareText(*call.cost));
      if (medium_ != Medium::kText) edge.tooltip = ValueText(*call.cost);
    }
    if (call.count && (medium_ != Medium::kColumn || edge.lines.empty())) {
      edge.lines.push_back(Times(*call.count));
    }
    theme_.Paint(edge, Share(WeightOf(graph, call)));
    drawing.edges.push_back(std::move(edge));
  }
}

std::string CallGraphArtist::PruningSentence(const PrunedGraph& pruned,
                                             const PruneLimits& limits) const {
  const auto light_nodes = static_cast<std::size_t>(
      std::ranges::count_if(whole_.nodes, [&](const CallGraph::Node& node) {
        return std::abs(static_cast<double>(node.inclusive)) < limits.node;
      }));
  const std::size_t capped = whole_.nodes.size() - light_nodes - pruned.graph.nodes.size();
  const auto percent = [&](double limit) {
    return fmt::format("{:.3g}%", Percent(limit, static_cast<double>(view_.whole)));
  };
  std::vector<std::string> parts;
  if (light_nodes != 0) {
    parts.push_back(
        fmt::format("{} under {}", CountOf(light_nodes, "function"), percent(limits.node)));
  }
  if (capped != 0) {
    parts.push_back(fmt::format("{} {}", CountOf(capped, light_nodes != 0 ? "other" : "function"),
                                medium_ == Medium::kColumn
                                    ? "for lack of room"
                                    : fmt::format("by --nodecount {}", limits.node_count)));
  }
  if (pruned.light_calls != 0) {
    parts.push_back(limits.edge_count != 0
                        ? CountOf(pruned.light_calls, "light call")
                        : fmt::format("{} under {}", CountOf(pruned.light_calls, "call"),
                                      percent(limits.edge)));
  }
  if (parts.empty()) return {};
  return fmt::format("Showing {} of {}; pruned {}.", FormatCount(std::ssize(pruned.graph.nodes)),
                     CountOf(whole_.nodes.size(), "function"), Join(parts, ", "));
}

std::string CallGraphArtist::KeySentence(const CallGraph& graph) const {
  std::vector<std::string> parts;
  if (has_costs_) parts.emplace_back("Boxes give the total cost, and in brackets the self cost.");
  if (std::ranges::any_of(graph.calls, &CallGraph::Call::bridged)) {
    parts.emplace_back("A line of dots passes through pruned functions.");
  }
  const bool has_estimate =
      std::ranges::any_of(graph.nodes, &CallGraph::Node::estimated) ||
      (!view_.profile->has_stacks() && std::ranges::any_of(graph.calls, &CallGraph::Call::bridged));
  if (has_estimate && has_costs_) parts.emplace_back("≈ marks an estimate.");
  return Join(parts, " ");
}

void CallGraphArtist::AddHeading(const PrunedGraph& pruned, const PruneLimits& limits,
                                 Drawing& drawing) const {
  drawing.title = options_.title;
  if (drawing.title.empty() && medium_ != Medium::kText) {
    drawing.title =
        PictureTitle("Call graph", ProgramOf(*view_.profile), view_.profile->metrics[view_.metric]);
  }
  View unpruned = view_;
  unpruned.thresholds = {};
  unpruned.node_count.reset();
  drawing.caption = {options_.subtitle, Join(Caption(unpruned), " · "),
                     PruningSentence(pruned, limits), KeySentence(pruned.graph)};
  std::erase(drawing.caption, "");

  if (!theme_.UsesColor() || !has_costs_) return;
  const bool by_self = options_.dot.color_by_self;
  drawing.legend.push_back({.text = by_self ? "Self cost, of the largest:" : "Total cost:"});
  for (const int percent : {0, 25, 50, 75, 100}) {
    drawing.legend.push_back({theme_.Color(percent / 100.0), fmt::format("{}%", percent)});
  }
}

Drawing CallGraphArtist::Draw(std::size_t node_count) const {
  PruneLimits limits = LimitsOf(view_);
  limits.node_count = node_count;
  limits.telling_bridges_only = true;
  if (medium_ == Medium::kPicture) limits.edge_count = node_count * kEdgesPerNode;
  if (medium_ == Medium::kColumn) limits.edge_count = node_count + node_count / 4;
  const PrunedGraph pruned = PruneGraph(*view_.profile, view_.metric, whole_,
                                        ChooseFunctions(*view_.profile, whole_, limits), limits);
  Drawing drawing{.theme = options_.dot.theme};
  AddHeading(pruned, limits, drawing);
  AddNodes(pruned.graph, drawing);
  AddEdges(pruned.graph, drawing);
  return drawing;
}

}  // namespace fg
