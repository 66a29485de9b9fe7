#include "analysis/own_code.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "analysis/filters/body_filters.h"
#include "analysis/filters/stacks.h"
#include "base/parallel_rows.h"
#include "base/text.h"
#include "model/names/code_kind.h"
#include "model/units.h"

namespace fg {
namespace {

/// The C library calls a program back through few functions, which then have a module. C++'s
/// templates, in contrast, have the user's lambdas inlined into them.
bool IsCLibraryCode(const Profile& profile, FunctionId id) {
  const Function& function = profile.functions[id];
  if (Contains(function.name, "::") || Contains(function.name, "<")) return false;
  if (function.module != kNoModule)
    return profile.modules[function.module].kind == ModuleKind::kLibrary;
  return KindOfFunction(profile, id) == CodeKind::kLibrary;
}

/// Those through which it runs a program's main function, threads and callbacks.
bool CallsBack(std::string_view name) {
  return Contains(name, "start") || Contains(name, "sort") || Contains(name, "once") ||
         Contains(name, "exit") || Contains(name, "init") || Contains(name, "thread_routine");
}

Table<FunctionId, std::int64_t> CostsWithLibraries(const Profile& profile, MetricId metric,
                                                   const FunctionSet& own) {
  Table<FunctionId, std::int64_t> costs(profile.functions.size());
  const auto charge = [&](FunctionId id, std::int64_t cost) {
    if (own.has(id) && own[id]) costs[id] += cost;
  };
  if (!profile.has_stacks()) {
    Profile mine = profile;
    BodyFilters::For(mine)->KeepOwn(own, kHiddenPlaceholder);
    for (const NodeId node : mine.edges().nodes.ids()) {
      charge(mine.edges().nodes[node].function, mine.edges().costs[metric].self[node]);
    }
    return costs;
  }
  const Table<StackId, StackId> nearest = InnermostOwnFrames(profile, own);
  for (const Sample& sample : profile.stacks().samples) {
    const StackId stack = nearest[sample.stack];
    if (sample.metric == metric && stack != kRootStack)
      charge(profile.LeafFunction(stack), sample.value);
  }
  return costs;
}

}  // namespace

void FindUnplacedLibraryCode(Profile& profile) {
  if (!profile.has_stacks() || profile.modules.size() == 1) return;
  Table<FunctionId, char> unplaced;
  for (const Function& function : profile.functions) {
    const bool is_candidate = function.module == kNoModule && function.file == kNoFile &&
                              function.origin == ModuleKind::kUnknown && !function.verbatim &&
                              function.name.find_first_of("[:<( ") == std::string::npos;
    unplaced.Add(is_candidate ? 1 : 0);
  }
  if (std::ranges::count(unplaced, 1) == 0) return;

  Table<FunctionId, std::optional<bool>> is_library(profile.functions.size());
  const auto runs_library_code = [&](FunctionId id) {
    if (!is_library[id])
      is_library[id] = IsCLibraryCode(profile, id) && !CallsBack(profile.functions[id].name);
    return *is_library[id];
  };
  const Table<StackId, StackNode>& nodes = profile.stacks().nodes;
  Table<StackId, char> in_library(nodes.size());  // Of the nodes of unplaced functions.
  Table<FunctionId, std::optional<bool>> only_there(profile.functions.size());
  for (const StackId id : nodes.ids()) {
    const StackId parent = nodes[id].parent;
    if (parent == kRootStack || unplaced[profile.LeafFunction(id)] == 0) continue;
    const bool inside = in_library[parent] != 0 || runs_library_code(profile.LeafFunction(parent));
    in_library[id] = inside ? 1 : 0;
    std::optional<bool>& verdict = only_there[profile.LeafFunction(id)];
    verdict = verdict.value_or(true) && inside;
  }
  for (const FunctionId id : only_there.ids()) {
    if (only_there[id].value_or(false)) profile.functions[id].origin = ModuleKind::kLibrary;
  }
}

FunctionSet OwnFunctions(const Profile& profile) {
  std::vector<char> is_own(profile.functions.size());
  ForEachRow(is_own.size(), [&](std::size_t row) {
    is_own[row] = IsOwnFunction(profile, static_cast<FunctionId>(row)) ? 1 : 0;
  });
  FunctionSet own;
  for (const char flag : is_own) own.Add(flag != 0);
  return own;
}

OwnLead LeadWithOwnCode(const View& view, const CallGraph& graph, std::size_t shown,
                        std::vector<std::uint32_t>& ranked) {
  constexpr double kLeastPercentInLibraries = 5;
  constexpr double kLeastPercent = 1;
  constexpr std::size_t kMostRows = 15;
  const Profile& profile = *view.profile;
  const FunctionSet own = OwnFunctions(profile);
  if (IsEmpty(own) || IsEmpty(Complement(own))) return {};
  OwnLead lead{.costs = CostsWithLibraries(profile, view.metric, own),
               .estimated = !profile.has_stacks()};
  const auto cost_of = [&](std::uint32_t node) { return lead.costs[graph.nodes[node].function]; };
  std::vector<std::uint32_t> leaders;
  double in_libraries = 0;
  for (const std::uint32_t node : ranked) {
    if (Percent(cost_of(node), graph.total) < kLeastPercent) continue;
    leaders.push_back(node);
    in_libraries += cost_of(node) - graph.nodes[node].self;
  }
  if (Percent(in_libraries, graph.total) < kLeastPercentInLibraries) return {};

  std::ranges::stable_sort(leaders, std::greater<>(), cost_of);
  const std::size_t room = shown < ranked.size() ? (2 * shown + 1) / 3 : shown;
  leaders.resize(std::min({leaders.size(), kMostRows, room}));
  std::erase_if(ranked, [&](std::uint32_t node) { return std::ranges::count(leaders, node) > 0; });
  ranked.insert(ranked.begin(), leaders.begin(), leaders.end());
  lead.rows = leaders.size();
  return lead;
}

}  // namespace fg
