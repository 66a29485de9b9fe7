// Making a profile: ids, tables, stack trees and the two builders.
#include <utility>

#include "base/limits.h"
#include "check.h"
#include "model/builder.h"
#include "model/call_graph.h"
#include "model/edges_builder.h"
#include "model/ids.h"
#include "model/profile.h"
#include "model/stack_tree.h"

namespace released::builders {

using namespace fg;
using FrameList = std::vector<FrameId>;

static_assert(Index(kNoModule) == 0 && Index(kNoFile) == 0 && Index(kNoThread) == 0);
static_assert(Index(kRootStack) == 0 && Index(FunctionId{7}) == 7);

template <typename... Ids>
constexpr bool kIds = (std::is_same_v<std::underlying_type_t<Ids>, std::uint32_t> && ...);
static_assert(
    kIds<ModuleId, FileId, FunctionId, FrameId, MetricId, ThreadId, StackId, NodeId, CallId>);

void CheckTable() {
  Table<FileId, int> table;
  table.reserve(4);
  CHECK(table.empty() && table.Add(5) == FileId{0});
  table.resize(2);
  table.resize(3, 7);
  table[FileId{1}] = 6;
  CHECK(table.size() == 3 && table.has(FileId{2}) && !table.has(FileId{3}));
  for (int& row : table) ++row;
  int sum = 0;
  for (const int row : std::as_const(table)) sum += row;
  for (const FileId id : table.ids()) sum += std::as_const(table)[id];
  CHECK(sum == 42);
  CHECK(Table<FileId, int>(2, 0) == Table<FileId, int>(2) && table != Table<FileId, int>(3));

  const IdRange<FileId> range(1);
  IdRange<FileId>::Iterator at = range.begin();
  CHECK(*at == FileId{0} && at.index == 0);
  ++at;
  CHECK(at == range.end());
}

void CheckTree() {
  const FrameList ab = {FrameId{0}, FrameId{1}};
  const FrameList ac = {FrameId{0}, FrameId{2}};
  StackTree tree;
  CHECK(tree.Add(kRootStack, FrameId{0}) == StackId{1} && tree.Add(ab) == StackId{2});
  const std::span<const FrameId> both[] = {ab, ac};
  CHECK(tree.AddAll(both) == std::vector{StackId{2}, StackId{3}});
  FrameList frames;
  FramesOf(tree.nodes(), StackId{3}, frames);
  CHECK(frames == ac);

  StackChildren children(tree.nodes());
  CHECK(children.Of(StackId{1}).size() == 2);
  static_assert(std::is_same_v<decltype(children.starts), std::vector<std::uint32_t>>);
  static_assert(std::is_same_v<decltype(children.all), std::vector<StackId>>);
  CHECK(children.all.at(children.starts.at(0)) == StackId{1});
  std::string walk;
  children.Walk([&](StackId id) { walk += std::to_string(Index(id)); },
                [&](StackId) { walk += ')'; });
  CHECK(walk == "12)3))");

  StackTree adopted(std::move(tree).TakeNodes());
  CHECK(adopted.Add(ac) == StackId{3});
  ProfileBuilder builder;
  for (const char* name : {"a", "b", "c"})
    builder.AddFrame({.function = builder.AddFunction(name)});
  builder.SetStacks(adopted.nodes());
  CHECK(builder.AddStack(ac) == StackId{3});
}

void CheckStacks() {
  ProfileBuilder first;
  const ModuleId module = first.AddModule("/opt/app", "abcd");
  ProfileBuilder second(std::move(first));
  ProfileBuilder builder(true);
  builder = std::move(second);
  CHECK(builder.AddModule("") == kNoModule && builder.AddFile("") == kNoFile);
  const FileId file = builder.AddFile("app.cc");
  const FunctionId work = builder.AddFunction("work", module, file);
  CHECK(builder.AddFunction(
            Function{.name = "work", .module = module, .file = file, .marked = true}) == work);
  CHECK(builder.AddFunction({.name = "work", .module = module, .file = file}) == work);
  const FunctionId unknown = builder.AddFunction("", module);
  CHECK(builder.profile().functions[unknown].name == "[app]");
  CHECK(IsUnknownSymbol("[app]", "/opt/app") && !IsUnknownSymbol("work", "/opt/app"));

  const FrameList frames = {builder.AddFrame({.function = unknown}),
                            builder.AddFrame({.function = work, .line = 3})};
  const StackId stack = builder.AddStack(frames);
  CHECK(builder.AddStack(builder.AddStack(kRootStack, frames[0]), frames[1]) == stack);
  const std::span<const FrameId> stacks[] = {frames};
  CHECK(builder.AddStacks(stacks) == std::vector{stack});

  const ThreadId thread = builder.AddThread({.name = "app", .pid = 1, .tid = 2});
  const MetricId metric = builder.AddMetric({.name = "time", .unit = "seconds"});
  const Sample sample{.stack = stack, .thread = thread, .metric = metric, .value = 2, .count = 1};
  builder.AddSample(sample);
  builder.AddMoment({.sample = sample, .time = 9});
  CHECK(builder.AddMetric({.name = "time", .unit = "seconds", .decimals = 1}) == metric);
  builder.info().command = "app";
  builder.Note("mine");
  builder.Note("mine");
  CHECK(!builder.has_edges());

  Profile profile = std::move(builder).Finish();
  CHECK(profile.has_stacks() && profile.LeafFunction(stack) == work);
  CHECK(profile.modules[module].build_id == "abcd" && profile.files[file] == "app.cc");
  CHECK(profile.functions[work].marked && profile.threads[thread].tid == 2);
  CHECK(profile.stacks().samples.at(0).value == 20);
  CHECK(std::as_const(profile).stacks().timeline.at(0).time == 9);
  CHECK(profile.info.command == "app" && profile.notes == std::vector<std::string>{"mine"});

  Detail detail{.timeline = true};
  detail |= {.addresses = true};
  CHECK(detail.timeline && !detail.lines && detail.addresses);
}

void CheckFaults() {
  const ParseError fault("input", {.line = 1}, "damaged");
  ProfileBuilder lenient;
  lenient.Skip(fault);
  CHECK(!std::move(lenient).Finish().notes.empty());
  CHECK_THROWS(Error, ProfileBuilder(true).Skip(fault));
  CheckStackDepth(kMaxStackDepth);
  CHECK_THROWS(Error, CheckStackDepth(kMaxStackDepth + 1));
}

void CheckEdges() {
  ProfileBuilder builder;
  const MetricId metric = builder.AddMetric({.name = "Ir", .unit = "events"});
  const FunctionId outer = builder.AddFunction("outer");
  const FunctionId inner = builder.AddFunction("inner");
  const FrameId frame = builder.AddFrame({.function = outer, .line = 1});
  EdgesBuilder& edges = builder.edges();
  const NodeId caller = edges.AddNode(outer);
  const NodeId callee = edges.AddNode(inner);
  CHECK(edges.AddNode(inner, 0, 0) == callee && builder.has_edges());
  const CallId call = edges.AddCall(caller, callee, 2);
  edges.AddOutsideCalls(caller, 1);
  edges.AddSelfCost(caller, metric, 3);
  edges.AddSelfCost(callee, metric, 4);
  edges.AddInclusiveCost(caller, metric, 7);
  edges.AddCallCost(call, metric, 4);
  edges.AddFrameCost(frame, metric, 3);
  edges.AddCallSiteCost(frame, metric, 4);
  edges.Scale(metric, 10);

  Profile profile = std::move(builder).Finish();
  const Edges& body = std::as_const(profile).edges();
  CHECK(!profile.has_stacks() && profile.edges().nodes[caller].outside_calls == 1);
  CHECK(body.calls[call].count == 2 && body.costs[metric].calls[call] == 40);
  CHECK(body.costs[metric].self[caller] == 30 && body.costs[metric].inclusive[caller] == 70);
  CHECK(body.frame_costs.at(0).value == 30 && body.call_site_costs.at(0).value == 40);
  const CallGraph graph = BuildCallGraph(profile, metric);
  CHECK(graph.total == 70 && graph.nodes.at(0).inclusive == 70 && graph.nodes.at(1).calls == 2);

  Table<FunctionId, FunctionId> same;
  same.Add(outer);
  same.Add(inner);
  EdgesBuilder sum;
  sum.Merge(body, same, Table<FrameId, FrameId>(1, frame), Table<MetricId, MetricId>(1, metric),
            Table<MetricId, std::int64_t>(1, 2));
  sum.JoinFunctions(Table<FunctionId, FunctionId>(2, outer));
  sum.SetSharedByCalls(metric);
  const Edges joined = sum.Finish(1);
  CHECK(joined.nodes.size() == 1 && joined.costs[metric].self[NodeId{0}] == 140);
  CHECK(joined.costs[metric].shared_by_calls);
}

}  // namespace released::builders

namespace released {

void CheckBuilders() {
  builders::CheckTable();
  builders::CheckTree();
  builders::CheckStacks();
  builders::CheckFaults();
  builders::CheckEdges();
}

}  // namespace released
