#include "emitters/html/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "emitters/dot/dot.h"
#include "emitters/flame/flame.h"
#include "emitters/flame/grow_tree.h"
#include "emitters/html/function_list.h"
#include "emitters/html/page.h"
#include "emitters/html/report_stacks.h"
#include "emitters/listing/annotate.h"
#include "emitters/thresholds.h"
#include "model/metrics.h"
#include "model/units.h"

namespace fg {
namespace {

constexpr std::size_t kMaxReportMetrics = 32;
/// Laying out a call graph takes far longer than the rest.
constexpr std::size_t kMaxGraphs = 4;
/// About as many as can be read at the width of a page.
constexpr std::size_t kGraphNodes = 40;
constexpr std::size_t kOwnFlamesBytes = 2'400'000;
constexpr std::size_t kFunctionsWithSource = 50;

/// The view's metric, then the others that have a cost.
std::vector<View> MetricViews(const View& view, const EmitOptions& options) {
  std::vector<View> views{WithSomethingToDraw(view)};
  for (const MetricId metric : view.profile->metrics.ids()) {
    if (metric == view.metric || TotalOf(*view.profile, metric) == 0) continue;
    if (views.size() == kMaxReportMetrics) {
      options.note(fmt::format("the report holds only {} metrics; --event puts any other first",
                               kMaxReportMetrics));
      break;
    }
    views.push_back(WithMetric(view, metric));
  }
  return views;
}

/// Whether all that the report shows can be summed from one tree of the recorded stacks.
bool SumsFromStacks(const View& view, const FlameOptions& flame) {
  return view.profile->has_stacks() && !flame.reverse && flame.order != FlameOrder::kTime &&
         view.thresholds.node == 0 && view.thresholds.edge == 0 && view.node_count.value_or(0) == 0;
}

void WriteGraph(const CallGraph& graph, FunctionList& functions, DataWriter& json) {
  const auto packable = [](std::int64_t value) {
    return std::clamp<std::int64_t>(value, 0, std::int64_t{1} << 62);
  };
  std::vector<std::int64_t> self(1);
  std::vector<std::int64_t> total(1);
  for (const CallGraph::Node& node : graph.nodes) {
    const auto number = static_cast<std::size_t>(functions.NumberOf(node.function));
    self.resize(std::max(self.size(), number + 1));
    total.resize(self.size());
    self[number] = packable(node.self);
    total[number] = packable(node.inclusive);
  }
  const auto write_calls = [&](const char* key, auto value) {
    std::vector<std::int64_t> column;
    column.reserve(graph.calls.size());
    for (const CallGraph::Call& call : graph.calls) column.push_back(value(call));
    json.Packed(key, column);
  };
  const auto number_of = [&](std::uint32_t node) {
    return functions.NumberOf(graph.nodes[node].function);
  };
  const auto recorded = [&](std::optional<std::int64_t> value) {
    return value ? packable(*value) + 1 : 0;
  };
  json.Open("graph");
  json.Packed("self", self);
  json.Packed("total", total);
  write_calls("caller", [&](const CallGraph::Call& call) { return number_of(call.caller); });
  write_calls("callee", [&](const CallGraph::Call& call) { return number_of(call.callee); });
  write_calls("cost", [&](const CallGraph::Call& call) { return recorded(call.cost); });
  write_calls("count", [&](const CallGraph::Call& call) { return recorded(call.count); });
  write_calls("bridged", [](const CallGraph::Call& call) { return call.bridged ? 1 : 0; });
  json.EndObject();
}

std::vector<AnnotatedFunction> CostliestSources(const View& view, const EmitOptions& options) {
  std::vector<CallGraph::Node> nodes = WholeGraphOf(view).nodes;
  Table<FunctionId, char> wanted(view.profile->functions.size());
  for (const auto cost : {&CallGraph::Node::self, &CallGraph::Node::inclusive}) {
    std::ranges::stable_sort(nodes, std::greater{}, cost);
    for (std::size_t i = 0; i < std::min(nodes.size(), kFunctionsWithSource); ++i) {
      wanted[nodes[i].function] = 1;
    }
  }
  return AnnotateSource(view, options.listing, [&](FunctionId id) { return wanted[id] != 0; });
}

void WriteLines(const AnnotatedFile& file, std::int64_t whole, DataWriter& json) {
  const auto share = [&](std::int64_t cost) { return cost == 0 ? "" : FormatPercent(cost, whole); };
  const auto write = [&](std::initializer_list<std::string_view> cells) {
    json.StartArray();
    for (const std::string_view cell : cells) json.Text(cell);
    json.EndArray();
  };
  json.OpenArray("lines");
  for (std::uint32_t last = 0; const AnnotatedLine& line : file.lines) {
    if (last != 0 && line.number > last + 1) write({"⋮", "", "", ""});
    write({std::to_string(line.number), share(line.self), share(line.total), line.text});
    last = line.number;
  }
  json.EndArray();
}

/// Returns the number of listings written.
std::size_t WriteSources(const View& view, const EmitOptions& options, FunctionList& functions,
                         DataWriter& json) {
  std::size_t count = 0;
  json.OpenArray("sources");
  for (const AnnotatedFunction& function : CostliestSources(view, options)) {
    for (const AnnotatedFile& file : function.files) {
      json.StartObject();
      json.Number("of", static_cast<double>(functions.NumberOf(function.function)));
      json.Text("heading", file.problem.empty() ? file.path : file.path + ": " + file.problem);
      WriteLines(file, view.whole, json);
      json.EndObject();
      ++count;
    }
  }
  json.EndArray();
  return count;
}

std::string CallGraphOf(View view, const EmitOptions& options) {
  view = WithUsualThresholds(std::move(view), kGraphThresholds);
  view.node_count = view.node_count.value_or(kGraphNodes);
  EmitOptions untitled = options;
  untitled.title.clear();
  untitled.subtitle.clear();
  return CallGraphSvg(view, untitled);
}

}  // namespace

void EmitHtml(const View& view, const EmitOptions& given, Output& out) {
  const EmitOptions options = ReportOptions(given);
  const std::vector<View> metrics = MetricViews(view, options);
  ReportPage page{.title = options.title.empty() ? "Profile report" : options.title};
  FunctionList functions(view);
  Output data;
  DataWriter json(data);
  json.StartObject();
  json.Text("choiceLabel", "Metric");
  std::optional<ReportStacks> stacks;
  if (SumsFromStacks(view, options.flame)) {
    stacks.emplace(metrics, options).WriteShared(functions, page, json);
  }

  std::size_t listings = 0;
  json.OpenArray("choices");
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    const View& metric = metrics[i];
    json.StartObject();
    json.Text("label", metric.profile->metrics[metric.metric].name);
    if (stacks) {
      stacks->WriteChoice(metric, page, json);
    } else {
      const FlameTree tree = MakeFlameTree(metric, options.flame);
      FlamePicture picture(tree, options);
      WriteOwnFlame(picture, kOwnFlamesBytes / std::max<std::size_t>(metrics.size(), 2), page,
                    json);
      WriteGraph(GraphOf(metric), functions, json);
      if (i == 0) page.still = StillPicture(tree, options);
    }
    if (options.flame.source) listings += WriteSources(metric, options, functions, json);
    json.EndObject();
    if (i < kMaxGraphs) page.graphs.push_back({std::to_string(i), CallGraphOf(metric, options)});
  }
  json.EndArray();
  functions.Write(json);
  json.EndObject();
  if (options.flame.source && listings == 0) {
    options.note("the report has no source: the profile records no lines, and no binary gave any");
  }
  page.data = data.Take();
  WritePage(page, options, out);
}

Detail HtmlDetail(const EmitOptions& options) {
  Detail detail = FlameDetail(options);
  if (options.flame.source) detail |= kSourceDetail;
  return detail;
}

}  // namespace fg
