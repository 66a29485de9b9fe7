// Reading a profile: metrics, units, names, transforms, views and graphs.
#include "base/text.h"
#include "check.h"
#include "example.h"
#include "model/call_graph.h"
#include "model/edges_builder.h"
#include "model/labels.h"
#include "model/metrics.h"
#include "model/names.h"
#include "model/transform.h"
#include "model/units.h"
#include "model/view.h"

namespace released::views {

using namespace fg;

/// A profile with one stack for each name, worth 1 in each metric.
Profile Flat(const std::vector<std::string>& names, const std::vector<std::string>& events) {
  ProfileBuilder builder;
  for (const std::string& name : names) {
    const FrameId frame = builder.AddFrame({.function = builder.AddFunction(name)});
    for (const std::string& event : events) {
      builder.AddSample({.stack = builder.AddStack(kRootStack, frame),
                         .metric = builder.AddMetric(PerfEventMetric(event, true)),
                         .value = 1,
                         .count = 1});
    }
  }
  return std::move(builder).Finish();
}

/// Zero for a function that the view does not show.
std::int64_t SelfOf(const View& view, std::string_view name) {
  for (const CallGraph::Node& node : GraphOf(view).nodes) {
    if (view.profile->functions[node.function].name == name) return node.self;
  }
  return 0;
}

void CheckMetrics() {
  const Profile profile = Example();
  CHECK(FindMetric(profile, "") == kTime && FindMetric(profile, "space") == kBytes);
  CHECK(FindMetric(profile, "1") == kBytes);
  CHECK_THROWS(Error, FindMetric(profile, "cycles"));
  CHECK(TotalOf(profile, kTime) == 100 && CutCostOf(profile, kTime) == 30);
  CHECK(SampleCountOf(profile, kTime) == 10 && !SampleCountOf(profile, kBytes));
  CHECK(WithoutModifiers("cycles:ppp") == "cycles");
  CHECK(PerfEventMetric("cpu-clock", true).unit == "nanoseconds");

  Profile hybrid = Flat({"work"}, {"cpu_core/cycles/", "cpu_atom/cycles/"});
  MergeHybridMetrics(hybrid);
  CHECK(TotalOf(hybrid, FindMetric(hybrid, "cycles")) == 2);
}

void CheckUnits() {
  const Metric seconds{.name = "time", .unit = "seconds", .decimals = 1};
  CHECK(NanosecondsPer("microseconds") == 1000 && !NanosecondsPer("bytes"));
  CHECK(InUnits(25, seconds) == 2.5 && FormatExact(25, seconds) == "2.5");
  CHECK(FormatValue(11, seconds) == "1.10 s");
  CHECK(FormatValueWithUnit(1099, {.name = "samples", .unit = "samples"}) == "1,099 samples");
  CHECK(FormatCount(1234567) == "1,234,567");
  CHECK(Plural(1, "sample") == "1 sample" && Plural(1099, "sample") == "1,099 samples");
  CHECK(Percent(1, 4) == 25 && Percent(1, 0) == 0 && FormatPercent(123, 1000) == "12.3%");
}

void CheckNames() {
  const std::string name = "void ns::Grid<int>::fill<char>(char) const";
  CHECK(MayBeMangled("_Z4worki") && Demangle("_Z4worki") == "work(int)" && Demangle("a") == "a");
  CHECK(StyleName(name, NameStyle::kFull) == name);
  CHECK(StyleName(name, NameStyle::kNoArguments) == "ns::Grid<int>::fill<char>");
  CHECK(StyleName(name, NameStyle::kShort) == "ns::Grid::fill");
  CHECK(WithoutSignature(name) == "ns::Grid<int>::fill<char>" && OwnName(name) == "fill");
  CHECK(FitLabel(name, 100) == name && Contains(FitLabel(name, 10), "fill"));

  const View view = MakeView(Flat({"_Z4worki", "_Z4workc"}, {"cycles"}), {});
  const FunctionId both[] = {FunctionId{0}, FunctionId{1}};
  CHECK(FunctionLabel(view, both[0]) == "work" && FunctionLabels(view)[both[1]] == "work");
  CHECK(FunctionLabel(view, both[0], NameStyle::kFull) == "work(int)");
  CHECK(FunctionLabels(view, NameStyle::kFull)[both[1]] == "work(char)");
  const std::vector<std::string> labels = DistinctLabels(view, both);
  CHECK(labels.size() == 2 && labels[0] != labels[1]);
  CHECK(DistinctLabels(view, both, {.usual = NameStyle::kFull}).at(0) == "work(int)");
}

void CheckTransforms() {
  CHECK(DetailFor({.from = TimeBound{}}).timeline && !DetailFor({}).timeline);
  CHECK(DetailFor({.grouping = Grouping::kLine}).lines);
  const View focused = MakeView(Example(), {.focus = {"parse"}});
  CHECK(focused.whole == 100 && TotalOf(*focused.profile, focused.metric) == 60);
  CHECK(focused.history->wholes[kTime] == 100 && !focused.history->phrases.empty());
  CHECK(MakeView(Example(), {.ignore = {"parse"}, .relative = true}).whole == 40);
  CHECK(MakeView(Example(), {.event = "space"}).metric == kBytes);
  CHECK(SelfOf(MakeView(Example(), {.hide = {"draw"}}), "main") == 40);
  CHECK_THROWS(Error, MakeView(Example(), {.focus = {"absent"}}));
  CHECK(GraphOf(MakeView(Example(), {.focus = {"absent"}, .allow_no_match = true})).total == 0);
}

void CheckShapes() {
  const CallGraph graph = BuildCallGraph(Example(), kTime);
  CHECK(graph.total == 100 && graph.samples == 10 && !graph.estimated);
  CHECK(graph.nodes.size() == 3 && graph.nodes[0].function == kMain);
  CHECK(graph.nodes[0].self == 10 && graph.nodes[0].inclusive == 100);
  CHECK(graph.nodes[1].function == kParse && graph.nodes[1].self_samples == 6);
  CHECK(graph.calls.at(0).caller == 0 && graph.calls[0].callee == 1 && graph.calls[0].cost == 60);
  CHECK(BuildCallGraphToPrune(Example(), kTime, 50).nodes.at(2).function == kDraw);

  const View view = MakeView(Example(), {.node_threshold = 50});
  CHECK(view.thresholds.node == 50 && view.history->node_threshold_given);
  CHECK(GraphOf(view).nodes.size() == 2 && SelfOf(view, "main") == 10);
  CHECK(WholeGraphOf(view).nodes.size() == 3 && WholeGraphOf(view, 50).total == 100);
  CHECK(SelfOf(Pruned(view), "main") == 40 && SelfOf(StacksOf(view), "main") == 40);
  CHECK(WithMetric(view, kBytes).whole == 7 && WithSomethingToDraw(view).metric == kTime);
  const std::vector<std::string> caption = Caption(view);
  CHECK(caption.at(0).starts_with("time") && Contains(caption[0], "100"));
}

void CheckCallsWithoutCost() {
  ProfileBuilder builder;
  builder.AddMetric({.name = "time", .unit = "seconds"});
  const NodeId caller = builder.edges().AddNode(builder.AddFunction("main"));
  builder.edges().AddCall(caller, builder.edges().AddNode(builder.AddFunction("work")), 5);
  const View view = MakeView(std::move(builder).Finish(), {});
  CHECK(view.whole == 0 && WithSomethingToDraw(view).whole > 0);
  const View stacks = StacksOf(view);
  CHECK(stacks.profile->has_stacks() && stacks.whole > 0);
}

}  // namespace released::views

namespace released {

void CheckViews() {
  views::CheckMetrics();
  views::CheckUnits();
  views::CheckNames();
  views::CheckTransforms();
  views::CheckShapes();
  views::CheckCallsWithoutCost();
}

}  // namespace released
