#include "analysis/estimates/call_site_costs.h"

#include <map>
#include <utility>

#include "analysis/estimates/call_graph_of_edges.h"
#include "base/apportion.h"

namespace fg {

void EstimateCallSiteCosts(Profile& graph) {
  const std::vector<Edges::CallSite> sites = std::exchange(graph.edges().call_sites, {});
  if (sites.empty()) return;
  for (const MetricId metric : graph.metrics.ids()) {
    if (!graph.edges().costs[metric].shared_by_calls) continue;
    const CallGraph estimate = GraphOfEdges(graph, metric);
    std::map<std::pair<FunctionId, FunctionId>, CallGraph::Call> calls;
    for (const CallGraph::Call& call : estimate.calls) {
      calls[{estimate.nodes[call.caller].function, estimate.nodes[call.callee].function}] = call;
    }
    for (const Edges::CallSite& site : sites) {
      const CallGraph::Call& call = calls[{graph.frames[site.frame].function, site.callee}];
      if (call.count.value_or(0) <= 0) continue;
      const WideCost share = WideCost{call.cost.value_or(0)} * site.count / *call.count;
      graph.edges().call_site_costs.push_back({site.frame, metric, ClampCost(share)});
    }
  }
}

}  // namespace fg
