#pragma once

#include <optional>
#include <vector>

#include "analysis/call_graph.h"
#include "analysis/diff/comparison.h"

namespace fg {

/// How the calls from one function to another changed. Values are means per run.
struct CallDiff {
  FunctionId caller{};  ///< In the catalog.
  FunctionId callee{};
  Change cost;  ///< Zero where the profiles do not give it.
  Sides<std::optional<double>> count;
  bool bridged = true;  ///< No run has the call itself, only paths through pruned functions.
};

/// The call graphs of all runs, to be compared at any degree of pruning.
class GraphDiffer {
 public:
  /// `comparison` must outlive this.
  explicit GraphDiffer(const Comparison& comparison);

  /// The calls among the functions in `keep`: each function's heaviest caller, and the others that
  /// reach `percent` of the whole on either side, up to `most` in all unless that is zero. They
  /// are sorted by caller, then callee.
  [[nodiscard]] std::vector<CallDiff> Calls(const Table<FunctionId, bool>& keep, double percent,
                                            std::size_t most) const;

 private:
  struct RunGraph {
    Profile profile;
    CallGraph graph;
  };

  [[nodiscard]] RunGraph GraphOfRun(const Run& run) const;
  [[nodiscard]] std::vector<CallDiff> AllCalls(const Table<FunctionId, bool>& keep) const;

  const Comparison& comparison_;
  std::vector<RunGraph> graphs_;  ///< Those of packed runs are made anew for each use.
};

}  // namespace fg
