// Questions about a profile, as many as you like. None changes or copies it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/call_graph.h"
#include "analysis/labels.h"
#include "analysis/view.h"
#include "model/metrics.h"
#include "model/units.h"

namespace fg {

/// The part of a profile that a question is about; by default all of it.
struct Scope {
  std::vector<ThreadId> threads;  ///< Empty for all.
  /// Nanoseconds on the clock of Query::start, from `from` up to but not including `to`.
  std::optional<std::int64_t> from;
  std::optional<std::int64_t> to;
  std::optional<MetricId> metric;  ///< Absent for the view's.
};

/// The costs within one scope, in the metric's stored values.
class Answer {
 public:
  /// The other end of a call.
  struct Neighbour {
    FunctionId function{};
    std::optional<std::int64_t> cost;
    std::optional<std::int64_t> calls;
  };

  explicit Answer(CallGraph graph);

  std::int64_t total() const { return graph_.total; }
  const CallGraph& graph() const { return graph_; }

  /// All zero for a function that did not run in the scope.
  CallGraph::Node CostOf(FunctionId function) const;

  /// These three give the costliest first; Ranked goes by self cost.
  std::vector<CallGraph::Node> Ranked() const;
  std::vector<Neighbour> Callers(FunctionId function) const;
  std::vector<Neighbour> Callees(FunctionId function) const;

 private:
  std::optional<std::uint32_t> NodeOf(FunctionId function) const;

  CallGraph graph_;
  std::vector<std::uint32_t> by_callee_;  ///< Indexes of the graph's calls.
};

/// Copies share the profile and its index, and any number of threads may ask at once.
class Query {
 public:
  /// Asks about what MakeView's filters left, before any pruning.
  explicit Query(View view);
  /// Asks about a profile as it was recorded, with names not demangled. It must outlive this.
  explicit Query(const Profile& profile);
  explicit Query(Profile&&) = delete;

  const Profile& profile() const { return *view_.profile; }

  /// The functions that a regular expression matches, as for --focus.
  std::vector<FunctionId> Find(const std::string& expression) const;

  /// When the first sample was taken and when the last one ended. Both are zero if the profile has
  /// no times, as when it was read without Detail::timeline.
  std::int64_t start() const;
  std::int64_t end() const;

  /// These throw Error if the scope names threads or times that the profile does not record. A
  /// stretch of a trace counts for the part of it that is in the scope.
  Answer Ask(const Scope& scope = {}) const;
  Table<ThreadId, std::int64_t> ThreadCosts(const Scope& scope = {}) const;

 private:
  struct TimeIndex;

  const TimeIndex& time_index() const;
  std::vector<Sample> SamplesIn(const Scope& scope) const;

  View view_;
  std::shared_ptr<TimeIndex> time_index_;
};

}  // namespace fg
