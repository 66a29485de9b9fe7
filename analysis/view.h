#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/call_graph.h"
#include "model/names.h"
#include "model/profile.h"

namespace fg {

/// Shares of the whole, in percent, under which functions and calls are pruned.
struct Thresholds {
  double node = 0;
  double edge = 0;
};

enum class RecursionFolding : std::uint8_t {
  kNone,
  kDirect,  ///< `a;a;b` becomes `a;b`.
  kAll,     ///< `a;b;a;c` also becomes `a;c`.
};

/// What an emitter draws: a transformed profile, one of its metrics, and how to prune it.
/// Emitters take the shape that they need from StacksOf or GraphOf. Copies are cheap.
struct View {
  /// What MakeView did that the profile does not show.
  struct History {
    std::vector<std::string> phrases;      ///< For the caption, such as "focus: parse".
    Table<MetricId, std::int64_t> wholes;  ///< Each metric's `whole`, if there was a filter.
    /// Each metric's UsualSampleGap before filtering, if a timeline was filtered.
    Table<MetricId, std::int64_t> sample_gaps;
    /// The caller of each inlined operator that was told apart from its namesakes.
    std::map<FunctionId, FunctionId> hosts;
    /// Still to be done, because a profile of Edges has no stacks to fold.
    RecursionFolding recursion = RecursionFolding::kNone;
    /// Thresholds that the user did not give are shares of what the filters left.
    bool node_threshold_given = false;
    bool edge_threshold_given = false;
    /// What would mislead a reader, judged before any filter. It is not stored with the profile.
    std::vector<Diagnostic> advice;
    /// For the name of each thread in a pool, the pool's: "worker-*" for "worker-3".
    std::map<std::string, std::string> pools;
  };

  std::shared_ptr<const Profile> profile;
  MetricId metric{};
  std::int64_t whole = 0;  ///< What 100% is: the total before filtering, unless --relative.
  Thresholds thresholds;
  /// The most functions to keep; zero for all. Absent if the user did not say.
  std::optional<std::size_t> node_count;
  std::optional<NameStyle> name_style;  ///< Absent if the user did not say.
  std::shared_ptr<const History> history = std::make_shared<const History>();
  bool familiar_names = false;  ///< Outputs for people are still to respell its names.
};

/// The same view of another metric.
View WithMetric(const View& view, MetricId metric);

/// The view itself, unless it has calls but no cost, as when gprof saw no time: then a view of the
/// call counts. StacksOf does this too.
View WithSomethingToDraw(const View& view);

/// The same view with a body of stacks: unfolded if the profile has only calls, and pruned.
/// Functions and frames keep their ids.
View StacksOf(const View& view);

/// The same view with the same kind of body, and pruned functions folded into their callers.
View Pruned(const View& view);

/// The pruned call graph. Its functions are those of `view.profile`.
CallGraph GraphOf(const View& view);

/// The call graph before pruning. To save time, it may lack the calls of functions whose inclusive
/// cost is under `least_inclusive`.
CallGraph WholeGraphOf(const View& view, double least_inclusive = 0);

/// Phrases that say what the view shows: first the metric and total, as in "cpu-clock: 1.10 s",
/// then the number of samples, and whatever is filtered, pruned, cut, lost or estimated.
std::vector<std::string> Caption(const View& view);

/// The root frame that a picture or table gives to threads of this name. Outputs for programs,
/// such as folded stacks, use the name itself.
const std::string& RootName(const View& view, const std::string& thread_name);

/// All that the user should hear: the profile's diagnostics, then the advice.
std::vector<Diagnostic> DiagnosticsOf(const View& view);

}  // namespace fg
