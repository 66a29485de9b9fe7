#include "model/merge.h"

#include "base/checked.h"
#include "model/edges_builder.h"

namespace fg {
namespace {

void AddInfo(const ProfileInfo& info, MetricId default_metric, bool first, ProfileInfo& sum) {
  if (first) {
    sum = info;
    sum.default_metric = default_metric;
    return;
  }
  if (sum.command != info.command) sum.command.clear();
  Accumulate(sum.lost_samples, info.lost_samples);
  sum.thread_roots |= info.thread_roots;
  sum.estimated |= info.estimated;
  sum.prefers_icicle &= info.prefers_icicle;
  sum.static_graph &= info.static_graph;
  if (sum.finding != info.finding) sum.finding.clear();
  if (sum.host != info.host) sum.host.clear();
  if (sum.start_time == 0 || (info.start_time != 0 && info.start_time < sum.start_time)) {
    sum.start_time = info.start_time;
  }
  // The length of only some inputs would pass for that of all.
  sum.elapsed = sum.elapsed != 0 && info.elapsed != 0 ? CheckedAdd(sum.elapsed, info.elapsed) : 0;
  if (sum.exit_code != info.exit_code) sum.exit_code.reset();
  if (sum.exit_signal == 0) sum.exit_signal = info.exit_signal;
  Accumulate(sum.inputs, info.inputs);
}

void AddActivity(const Activity& activity, const TableMap& map, Activity& sum) {
  const auto append = [&](const auto& rows, auto& to) {
    for (const auto& row : rows) to.emplace_back(row).thread = map.threads[row.thread];
  };
  const auto& [processes, lives, states, marks, counters] = activity;
  sum.processes.insert(sum.processes.end(), processes.begin(), processes.end());
  append(lives, sum.lives);
  append(states, sum.states);
  append(marks, sum.marks);
  append(counters, sum.counters);
}

void AddStacks(const Stacks& stacks, const TableMap& map,
               const Table<MetricId, std::int64_t>& factors, ProfileBuilder& sum) {
  Table<StackId, StackId> nodes(stacks.nodes.size());
  for (const StackId id : stacks.nodes.ids()) {
    const StackNode& node = stacks.nodes[id];
    if (id != kRootStack) nodes[id] = sum.AddStack(nodes[node.parent], map.frames[node.frame]);
  }
  const auto translate = [&](Sample sample) {
    sample.value = CheckedMultiply(sample.value, factors[sample.metric]);
    sample.stack = nodes[sample.stack];
    sample.thread = map.threads[sample.thread];
    sample.metric = map.metrics[sample.metric];
    return sample;
  };
  for (const Sample& sample : stacks.samples) sum.AddSample(translate(sample));
  for (Moment moment : stacks.timeline) {
    moment.sample = translate(moment.sample);
    sum.AddMoment(moment);
  }
}

}  // namespace

TableMap AddTables(const Profile& profile, ProfileBuilder& out) {
  const bool first = out.profile().metrics.empty();
  TableMap map;
  for (const Module& module : profile.modules) map.modules.Add(out.AddModule(module));
  for (const std::string& file : profile.files) map.files.Add(out.AddFile(file));
  Function copy;  // One for all, whose name keeps its room.
  for (const Function& function : profile.functions) {
    copy = function;
    copy.module = map.modules[function.module];
    copy.file = map.files[function.file];
    map.functions.Add(out.AddFunction(copy));
  }
  for (Frame frame : profile.frames) {
    frame.function = map.functions[frame.function];
    frame.file = map.files[frame.file];
    map.frames.Add(out.AddFrame(frame));
  }
  for (const Thread& thread : profile.threads) map.threads.Add(out.AddThread(thread));
  for (const Metric& metric : profile.metrics) map.metrics.Add(out.AddMetric(metric));
  for (auto& [code, message, count, position] : DiagnosticsOf(profile)) {
    out.Report(code, std::move(message), count, position);
  }
  AddActivity(profile.activity, map, out.activity());
  if (!map.metrics.empty()) {
    AddInfo(profile.info, map.metrics[profile.info.default_metric], first, out.info());
  }
  return map;
}

TableMap AddProfile(const Profile& profile, ProfileBuilder& sum) {
  if (!sum.profile().metrics.empty() && sum.has_edges() == profile.has_stacks()) {
    throw Error(
        "a profile of stacks cannot be added to one that records only calls; "
        "convert both with -t folded first");
  }
  TableMap map = AddTables(profile, sum);
  Table<MetricId, std::int64_t> factors;
  for (const MetricId metric : profile.metrics.ids()) {
    const int decimals = sum.profile().metrics[map.metrics[metric]].decimals;
    factors.Add(ScaleByPowerOfTen(1, decimals - profile.metrics[metric].decimals));
  }
  if (profile.has_stacks()) {
    AddStacks(profile.stacks(), map, factors, sum);
  } else {
    sum.edges().Merge(profile.edges(), map.functions, map.frames, map.metrics, factors);
  }
  return map;
}

void Rebuild(Profile& profile) {
  ProfileBuilder joined;
  AddProfile(profile, joined);
  profile = std::move(joined).Finish();
}

}  // namespace fg
