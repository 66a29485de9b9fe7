#include "emitters/html/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/explain/explain.h"
#include "base/parallel.h"
#include "emitters/dot/dot.h"
#include "emitters/explain/explain.h"
#include "emitters/html/common_stacks.h"
#include "emitters/html/function_list.h"
#include "emitters/html/page.h"
#include "emitters/html/report_activity.h"
#include "emitters/html/report_colors.h"
#include "emitters/html/report_heading.h"
#include "emitters/html/report_sources.h"
#include "emitters/html/report_stacks.h"
#include "emitters/html/report_threads.h"
#include "emitters/listing/annotate.h"
#include "emitters/thresholds.h"
#include "model/metrics.h"
#include "model/units.h"

namespace fg {
namespace {

constexpr std::size_t kMaxReportMetrics = 32;
/// Laying out a call graph takes far longer than the rest. The script lays out the others.
constexpr std::size_t kMaxGraphs = 4;
/// About as many as can be read at the width of a page.
constexpr std::size_t kGraphNodes = 40;
/// Time is coarsened to keep the data under this, which leaves room for the script and the notes.
constexpr std::size_t kReportBytes = 14'200'000;
constexpr std::size_t kLeastCellBytes = 1'000'000;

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

std::string CallGraphOf(View view, const EmitOptions& options) {
  view = WithUsualThresholds(std::move(view), kGraphThresholds);
  view.node_count = view.node_count.value_or(kGraphNodes);
  EmitOptions untitled = options;
  untitled.title.clear();
  untitled.subtitle.clear();
  return CallGraphSvg(view, untitled);
}

/// Each metric gets an equal part of the bytes that the smaller ones have left.
void WriteCells(std::vector<CellSeries>& series, const ReportThreads& threads, std::size_t bytes,
                const EmitOptions& options, DataWriter& json) {
  std::vector<std::size_t> order(series.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](std::size_t i) { return std::pair(series[i].is_timed(), series[i].size()); });
  std::int64_t longest_step = 0;
  json.Open("cells");
  for (std::size_t left = order.size(); const std::size_t i : order) {
    json.Key(std::to_string(i).c_str());
    const std::size_t size =
        series[i].Write(threads.size(), threads.has_labels(), bytes / left--, json);
    bytes -= std::min(bytes, size);
    if (series[i].is_timed() && series[i].is_coarse())
      longest_step = std::max(longest_step, series[i].step());
  }
  json.EndObject();
  if (longest_step == 0) return;
  options.note(
      fmt::format("the report's timeline is coarsened to steps of {}, to keep the file small; "
                  "totals are exact, "
                  "and --from and --to give a shorter stretch in full",
                  FormatValue(static_cast<double>(longest_step), {.unit = "nanoseconds"})));
}

std::string_view FirstViewOf(const FlameOptions& flame) {
  return flame.order == FlameOrder::kTime ? "chart" : flame.reverse ? "inverted" : "flame";
}

/// The part of a report's data that needs neither its findings nor its call graphs.
struct StackData {
  StackData(const std::vector<View>& metrics, const EmitOptions& options, ReportPage& page,
            DataWriter& json);

  const std::vector<View> stacked;
  FunctionList functions;
  const ReportThreads threads;
  std::vector<CellSeries> series;
  std::size_t listings = 0;
};

StackData::StackData(const std::vector<View>& metrics, const EmitOptions& options, ReportPage& page,
                     DataWriter& json)
    : stacked(WithCommonStacks(metrics)), functions(stacked[0]), threads(stacked[0]) {
  ReportStacks stacks(stacked, options);
  stacks.WriteShared(functions, page, json);
  WriteReportColors(options.flame, page, json);
  threads.Write(json);
  json.OpenArray("choices");
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    const View& metric = metrics[i];
    const Profile& profile = *metric.profile;
    json.StartObject();
    json.Text("label", profile.metrics[metric.metric].name);
    json.Number("samples", static_cast<double>(SampleCountOf(profile, metric.metric).value_or(0)));
    json.Flag("estimated", stacked[i].profile->info.estimated);
    stacks.WriteChoice(stacked[i], page, json);
    // Estimated and pruned stacks do not give the functions their own numbers.
    if (stacked[i].profile != metric.profile) WriteGraph(GraphOf(metric), functions, json);
    WrittenSources sources;
    if (options.flame.source) {
      sources = WriteSources(profile.has_stacks() ? stacked[i] : metric, options.listing, functions,
                             json);
    }
    json.EndObject();
    listings += sources.listings;
    series.push_back(stacks.CellsOf(stacked[i], threads, sources.places));
  }
  json.EndArray();
}

}  // namespace

void EmitHtml(const View& view, const EmitOptions& given, Output& out) {
  EmitOptions options = ReportOptions(given);
  options.flame.reverse = false;  // The script inverts.
  const std::vector<View> metrics = MetricViews(view, options);
  ReportPage page{.title = ReportTitle(view, options)};
  Output data;
  DataWriter json(data);
  json.StartObject();
  json.Text("firstView", FirstViewOf(given.flame));

  std::optional<StackData> written;
  explain::Explanation explanation;
  const auto draw_graphs = [&](const EmitOptions& noting) {
    for (std::size_t i = 0; i < std::min(metrics.size(), kMaxGraphs); ++i)
      page.graphs.push_back(CallGraphOf(metrics[i], noting));
  };
  std::vector<std::string> graph_notes;
  EmitOptions deferring = options;
  deferring.note = [&](const std::string& note) { graph_notes.push_back(note); };
  // A graph of the user's size may take minutes, and its note about that must not wait.
  const bool is_sized = view.node_count.has_value();
  ParallelFor(is_sized ? 2 : 3, 0, [&](std::size_t part) {
    if (part == 0) written.emplace(metrics, options, page, json);
    if (part == 1) explanation = ExplanationOf(metrics[0], options);
    if (part == 2) draw_graphs(deferring);
  });
  if (is_sized) draw_graphs(options);
  for (const std::string& note : graph_notes) options.note(note);
  const ReportThreads& threads = written->threads;
  std::vector<CellSeries>& series = written->series;
  const auto write_rest = [&] {
    std::vector<std::string> notes = WriteFindings(explanation, metrics, written->functions, json);
    if (threads.has_clock()) {
      std::ranges::move(WriteActivity(*written->stacked[0].profile, threads, json),
                        std::back_inserter(notes));
    }
    WriteAbout(view, options, notes, json);
    written->functions.Write(json);
  };
  SideBySide(true, write_rest, [&] {
    for (CellSeries& cells : series)
      cells.Prepare(threads.size(), threads.has_labels(), kReportBytes / series.size());
  });
  if (options.flame.source && written->listings == 0) {
    options.note("the report has no source: the profile records no lines, and no binary gave any");
  }

  page.data = data.Take();
  std::size_t used = page.data.size() + page.still.size();
  for (const std::string& graph : page.graphs) used += graph.size();
  const std::size_t room = kReportBytes - std::min(used, kReportBytes - kLeastCellBytes);
  WriteCells(series, threads, room, options, json);
  json.EndObject();
  page.data += data.Take();
  WritePage(page, options, out);
}

Detail HtmlDetail(const EmitOptions& options) {
  Detail detail = explain::kDetail;
  detail.timeline = true;
  if (options.flame.source) detail |= kSourceDetail;
  return detail;
}

}  // namespace fg
