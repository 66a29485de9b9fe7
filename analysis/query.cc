#include "fgkit/query.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <numeric>
#include <utility>

#include "analysis/filters/match.h"
#include "analysis/time_window.h"
#include "base/errors.h"

namespace fg {
namespace {

std::vector<Answer::Neighbour> CostliestFirst(std::vector<Answer::Neighbour> neighbours) {
  std::ranges::stable_sort(neighbours, std::greater<>(), [](const Answer::Neighbour& neighbour) {
    return std::pair<std::int64_t, std::int64_t>(std::abs(neighbour.cost.value_or(0)),
                                                 neighbour.calls.value_or(0));
  });
  return neighbours;
}

View Borrowing(const Profile& profile) {
  const std::shared_ptr<const Profile> owned_by_nobody(std::shared_ptr<void>(), &profile);
  return {.profile = owned_by_nobody, .metric = profile.info.default_metric};
}

}  // namespace

Answer::Answer(CallGraph graph) : graph_(std::move(graph)), by_callee_(graph_.calls.size()) {
  std::iota(by_callee_.begin(), by_callee_.end(), 0);
  std::ranges::stable_sort(by_callee_, {}, [&](std::uint32_t i) { return graph_.calls[i].callee; });
}

std::optional<std::uint32_t> Answer::NodeOf(FunctionId function) const {
  const auto node =
      std::ranges::lower_bound(graph_.nodes, function, {}, &CallGraph::Node::function);
  if (node == graph_.nodes.end() || node->function != function) return std::nullopt;
  return node - graph_.nodes.begin();
}

CallGraph::Node Answer::CostOf(FunctionId function) const {
  const std::optional<std::uint32_t> node = NodeOf(function);
  return node ? graph_.nodes[*node] : CallGraph::Node{.function = function};
}

std::vector<CallGraph::Node> Answer::Ranked() const {
  std::vector<CallGraph::Node> nodes = graph_.nodes;
  std::ranges::stable_sort(nodes, std::greater<>(), [](const CallGraph::Node& node) {
    return std::pair(std::abs(node.self), std::abs(node.inclusive));
  });
  return nodes;
}

std::vector<Answer::Neighbour> Answer::Callers(FunctionId function) const {
  const std::optional<std::uint32_t> node = NodeOf(function);
  if (!node) return {};
  const auto callee_of = [&](std::uint32_t i) { return graph_.calls[i].callee; };
  std::vector<Neighbour> callers;
  for (auto i = std::ranges::lower_bound(by_callee_, *node, {}, callee_of);
       i != by_callee_.end() && callee_of(*i) == *node; ++i) {
    const CallGraph::Call& call = graph_.calls[*i];
    callers.push_back({graph_.nodes[call.caller].function, call.cost, call.count});
  }
  return CostliestFirst(std::move(callers));
}

std::vector<Answer::Neighbour> Answer::Callees(FunctionId function) const {
  const std::optional<std::uint32_t> node = NodeOf(function);
  if (!node) return {};
  std::vector<Neighbour> callees;
  for (auto call = std::ranges::lower_bound(graph_.calls, *node, {}, &CallGraph::Call::caller);
       call != graph_.calls.end() && call->caller == *node; ++call) {
    callees.push_back({graph_.nodes[call->callee].function, call->cost, call->count});
  }
  return CostliestFirst(std::move(callees));
}

/// Built at the first question about time, so that a range costs what lies in it.
struct Query::TimeIndex {
  struct Entry {
    const Moment* moment;
    std::int64_t reach;  ///< The latest end of this moment and of all before it.
  };

  std::once_flag built;
  std::vector<Entry> by_start;

  void Build(const std::vector<Moment>& timeline, std::size_t metrics) {
    // Some metrics have only an order while others have times, as with perf record --off-cpu.
    Table<MetricId, char> has_clock(metrics);
    for (const Moment& moment : timeline) {
      if (EndOf(moment) != 0) has_clock[moment.sample.metric] = 1;
    }
    for (const Moment& moment : timeline) {
      if (has_clock[moment.sample.metric] != 0)
        by_start.push_back({&moment, moment.time + moment.duration});
    }
    std::ranges::stable_sort(by_start, {}, [](const Entry& entry) { return entry.moment->time; });
    for (std::size_t i = 1; i < by_start.size(); ++i) {
      by_start[i].reach = std::max(by_start[i].reach, by_start[i - 1].reach);
    }
  }
};

Query::Query(View view) : view_(std::move(view)), time_index_(std::make_shared<TimeIndex>()) {}

Query::Query(const Profile& profile) : Query(Borrowing(profile)) {}

const Query::TimeIndex& Query::time_index() const {
  std::call_once(time_index_->built, [&] {
    if (profile().has_stacks())
      time_index_->Build(profile().stacks().timeline, profile().metrics.size());
  });
  return *time_index_;
}

std::vector<FunctionId> Query::Find(const std::string& expression) const {
  const FunctionSet matches = MatchExpressions(profile(), {&expression, 1}, "the expression");
  std::vector<FunctionId> found;
  for (const FunctionId id : matches.ids()) {
    if (matches[id]) found.push_back(id);
  }
  return found;
}

std::int64_t Query::start() const {
  return time_index().by_start.empty() ? 0 : time_index().by_start.front().moment->time;
}

std::int64_t Query::end() const {
  return time_index().by_start.empty() ? 0 : time_index().by_start.back().reach;
}

std::vector<Sample> Query::SamplesIn(const Scope& scope) const {
  if (!profile().has_stacks()) throw Error("this profile records calls, but no threads or times");
  Table<ThreadId, char> wanted(profile().threads.size(), scope.threads.empty() ? 1 : 0);
  for (const ThreadId thread : scope.threads) {
    if (!wanted.has(thread)) throw Error("the scope names a thread that the profile lacks");
    wanted[thread] = 1;
  }
  const auto counts = [&, metric = scope.metric.value_or(view_.metric)](const Sample& sample) {
    return sample.metric == metric && wanted[sample.thread] != 0;
  };
  std::vector<Sample> samples;
  if (!scope.from && !scope.to) {
    std::ranges::copy_if(profile().stacks().samples, std::back_inserter(samples), counts);
    return samples;
  }
  const std::vector<TimeIndex::Entry>& entries = time_index().by_start;
  if (entries.empty())
    throw Error("this profile has no times, or was read without Detail::timeline");
  const std::int64_t from = scope.from.value_or(INT64_MIN);
  const std::int64_t to = scope.to.value_or(INT64_MAX);
  for (auto entry = std::ranges::lower_bound(entries, from, {}, &TimeIndex::Entry::reach);
       entry != entries.end() && entry->moment->time < to; ++entry) {
    Moment moment = *entry->moment;
    if (counts(moment.sample) && Clip(moment, from, to)) samples.push_back(moment.sample);
  }
  return samples;
}

Answer Query::Ask(const Scope& scope) const {
  const MetricId metric = scope.metric.value_or(view_.metric);
  if (!profile().metrics.has(metric))
    throw Error("the scope names a metric that the profile lacks");
  if (scope.threads.empty() && !scope.from && !scope.to)
    return Answer(BuildCallGraph(profile(), metric));
  return Answer(BuildCallGraphOfSamples(profile(), metric, SamplesIn(scope)));
}

Table<ThreadId, std::int64_t> Query::ThreadCosts(const Scope& scope) const {
  Table<ThreadId, std::int64_t> costs(profile().threads.size());
  for (const Sample& sample : SamplesIn(scope)) costs[sample.thread] += sample.value;
  return costs;
}

}  // namespace fg
