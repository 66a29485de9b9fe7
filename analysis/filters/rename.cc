#include "analysis/filters/rename.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <tuple>
#include <utility>

#include "analysis/filters/stacks.h"
#include "base/parallel_rows.h"
#include "base/text.h"
#include "model/builder.h"
#include "model/merge.h"
#include "model/names.h"
#include "model/names/syntax.h"
#include "model/names/word_lists.h"

namespace fg {
namespace {

/// Only at and below a frame that others have become can two stacks meet. The rest need no look-up.
void MapStacks(Stacks& stacks, const Table<FrameId, FrameId>& frames) {
  Table<FrameId, std::uint32_t> sources(frames.size());
  for (const FrameId frame : frames) ++sources[frame];
  Table<StackId, StackNode>& nodes = stacks.nodes;
  Table<StackId, StackId> to(nodes.size());
  Table<StackId, std::uint8_t> may_meet(nodes.size());
  absl::flat_hash_map<std::pair<StackId, FrameId>, StackId> met;
  std::uint32_t count = 1;
  for (std::uint32_t i = 1; i < nodes.size(); ++i) {
    const StackId id{i};
    const StackId parent = to[nodes[id].parent];
    const FrameId frame = frames[nodes[id].frame];
    may_meet[id] = may_meet[nodes[id].parent] != 0 || sources[frame] > 1 ? 1 : 0;
    to[id] = may_meet[id] != 0 ? met.try_emplace({parent, frame}, StackId{count}).first->second
                               : StackId{count};
    if (to[id] == StackId{count}) nodes[StackId{count++}] = {parent, frame};
  }
  if (count == nodes.size()) return;
  nodes.resize(count);
  ChangeSamples(stacks, [&](Sample& sample) { sample.stack = to[sample.stack]; });
}

/// The nodes of functions that become one stay apart, as variants, so that no false cycle arises.
void MapEdges(Edges& edges, const TableMap& map) {
  std::uint32_t last_variant = 0;
  for (const Edges::Node& node : edges.nodes) last_variant = std::max(last_variant, node.variant);
  Table<FunctionId, std::optional<FunctionId>> first_source(map.functions.size());
  for (Edges::Node& node : edges.nodes) {
    const FunctionId source = std::exchange(node.function, map.functions[node.function]);
    if (!first_source[node.function]) first_source[node.function] = source;
    if (first_source[node.function] != source) node.variant = ++last_variant;
  }
  for (Edges::FrameCost& cost : edges.frame_costs) cost.frame = map.frames[cost.frame];
  for (Edges::FrameCost& cost : edges.call_site_costs) cost.frame = map.frames[cost.frame];
}

/// Joins the rows that an edit has made equal.
void JoinEqualRows(Profile& profile) {
  ProfileBuilder builder;
  builder.ReserveFunctions(profile.functions.size());
  const TableMap map = AddTables(profile, builder);
  Profile joined = std::move(builder).Finish();
  if (joined.functions.size() == profile.functions.size() &&
      joined.frames.size() == profile.frames.size()) {
    return;
  }
  if (profile.has_stacks()) {
    MapStacks(profile.stacks(), map.frames);
  } else {
    MapEdges(profile.edges(), map);
  }
  profile.modules = std::move(joined.modules);
  profile.files = std::move(joined.files);
  profile.functions = std::move(joined.functions);
  profile.frames = std::move(joined.frames);
}

/// Where V8 put the mark in `JS:*fib` or `LazyCompile:~fib`; zero in any other name.
std::size_t TierMarkAt(std::string_view name) {
  if (!StartsWithAny(name, {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"})) return 0;
  const std::size_t mark = name.find(':') + 1;
  return mark < name.size() && Contains("*^~+", name.substr(mark, 1)) ? mark : 0;
}

Function ModuleGroup(const Profile& profile, ModuleId module) {
  const std::string_view path = profile.modules[module].path;
  return {.name = std::string(path.empty() ? "[unknown module]" : Basename(path)),
          .module = module,
          .verbatim = true};
}

Function FileGroup(const Profile& profile, const Frame& frame) {
  const Function& function = profile.functions[frame.function];
  const FileId file = frame.file != kNoFile ? frame.file : function.file;
  if (file != kNoFile) return {.name = profile.files[file], .file = file, .verbatim = true};
  if (const auto located = SplitLocation(function.name)) {
    return {.name = std::string(located->file), .verbatim = true};
  }
  if (function.module == kNoModule) return {.name = "[unknown file]", .verbatim = true};
  Function group = ModuleGroup(profile, function.module);
  if (!group.name.starts_with('[')) group.name = fmt::format("[{}]", group.name);
  return group;
}

Function GroupOf(const Profile& profile, const Frame& frame, Grouping grouping) {
  Function function = profile.functions[frame.function];
  if (grouping == Grouping::kModule) return ModuleGroup(profile, function.module);
  if (grouping == Grouping::kFile) return FileGroup(profile, frame);
  if (grouping == Grouping::kLine && frame.line != 0) {
    if (frame.file != kNoFile) function.file = frame.file;
    const std::string_view file = Basename(profile.files[function.file]);
    function.name += fmt::format(" ({}:{})", file.empty() ? "?" : file, frame.line);
  } else if (grouping == Grouping::kFunction) {
    if (const auto located = SplitLocation(function.name)) {
      function.name = fmt::format("{} ({})", located->function, located->file);
    }
  }
  return function;
}

/// Calls are not recorded by line, so each line hangs under its function and takes its part of the
/// self cost. `frame_costs` name functions of their own by now; `owners` are the ones they had.
void HangLinesUnderFunctions(Profile& profile, const std::vector<FunctionId>& owners) {
  Edges& edges = profile.edges();
  Table<FunctionId, std::vector<NodeId>> nodes_of(profile.functions.size());
  for (const NodeId id : edges.nodes.ids()) nodes_of[edges.nodes[id].function].push_back(id);

  absl::flat_hash_map<std::pair<NodeId, FunctionId>, CallId> calls;
  const auto call_to = [&](NodeId caller, FunctionId line) {
    const auto [entry, added] = calls.try_emplace({caller, line});
    if (!added) return entry->second;
    const NodeId callee = edges.nodes.Add({.function = line, .variant = Index(caller)});
    for (Edges::Costs& costs : edges.costs) {
      costs.self.Add(0);
      costs.inclusive.Add(std::nullopt);
      costs.calls.Add(0);
    }
    return entry->second = edges.calls.Add({caller, callee});
  };
  for (std::size_t i = 0; i < owners.size(); ++i) {
    const Edges::FrameCost& cost = edges.frame_costs[i];
    const FunctionId line = profile.frames[cost.frame].function;
    if (line == owners[i]) continue;
    Edges::Costs& costs = edges.costs[cost.metric];
    std::int64_t left = cost.value;
    for (const NodeId node : nodes_of[owners[i]]) {
      const std::int64_t moved = std::min(left, costs.self[node]);
      if (moved <= 0) continue;
      const CallId call = call_to(node, line);
      costs.self[node] -= moved;
      costs.self[edges.calls[call].callee] += moved;
      *costs.calls[call] += moved;
      left -= moved;
    }
  }
}

/// A function's levels of recursion and stated total say nothing of its file or module, whose total
/// has to come from unfolding.
void ForgetFunctionTotals(Edges& edges) {
  for (const NodeId id : edges.nodes.ids()) {
    edges.nodes[id].level = 0;
    edges.nodes[id].variant = Index(id);
    for (Edges::Costs& costs : edges.costs) costs.inclusive[id].reset();
  }
}

/// Gives each frame a new function, in the rows after the old ones, which are regrouped too.
void RegroupTables(Profile& profile, Grouping grouping) {
  std::vector<Function> of_frames;
  for (const Frame& frame : profile.frames) of_frames.push_back(GroupOf(profile, frame, grouping));
  for (const FunctionId id : profile.functions.ids()) {
    profile.functions[id] = GroupOf(profile, {.function = id}, grouping);
  }
  for (const FrameId id : profile.frames.ids()) {
    Frame& frame = profile.frames[id];
    Function& group = of_frames[Index(id)];
    if (group != profile.functions[frame.function]) {
      frame.function = profile.functions.Add(std::move(group));
    }
    if (IsCoarse(grouping)) frame = {.function = frame.function};
  }
}

void RegroupEdges(Profile& profile, Grouping grouping) {
  std::vector<FunctionId> owners;
  for (const Edges::FrameCost& cost : profile.edges().frame_costs) {
    owners.push_back(profile.frames[cost.frame].function);
  }
  RegroupTables(profile, grouping);
  HangLinesUnderFunctions(profile, owners);
  if (IsCoarse(grouping)) ForgetFunctionTotals(profile.edges());
}

bool IsBareOperator(const Function& function) {
  std::string_view name = function.name;
  return function.file == kNoFile && ConsumePrefix(name, "operator") && !name.empty() &&
         name.front() != ' ' && !IsIdentifierCharacter(name.front());
}

}  // namespace

std::optional<LocatedName> SplitLocation(std::string_view name) {
  const std::size_t open = name.rfind(" (");
  const std::size_t colon = name.rfind(':');
  if (open == std::string_view::npos || colon == std::string_view::npos || colon < open ||
      !name.ends_with(')')) {
    return std::nullopt;
  }
  const std::string_view line = name.substr(colon + 1, name.size() - colon - 2);
  if (!IsDigits(line)) return std::nullopt;
  return LocatedName{name.substr(0, open), name.substr(open + 2, colon - open - 2),
                     static_cast<std::uint32_t>(ParseInteger(line).value_or(0))};
}

void JoinFunctions(Profile& profile, std::span<const std::pair<FunctionId, FunctionId>> joins,
                   bool only_for_graph) {
  TableMap map;
  for (const FunctionId id : profile.functions.ids()) map.functions.Add(id);
  for (const auto& [from, into] : joins) map.functions[from] = into;
  absl::flat_hash_map<std::tuple<FunctionId, bool, FileId, std::uint32_t, std::uint64_t, FrameMark>,
                      FrameId>
      first_alike;
  for (const FrameId id : profile.frames.ids()) {
    Frame& frame = profile.frames[id];
    frame.function = map.functions[frame.function];
    map.frames.Add(first_alike
                       .try_emplace({frame.function, frame.inlined, frame.file, frame.line,
                                     frame.address, frame.mark},
                                    id)
                       .first->second);
  }
  if (!profile.has_stacks()) {
    MapEdges(profile.edges(), map);
  } else if (!only_for_graph) {
    MapStacks(profile.stacks(), map.frames);
  }
}

void TidyNames(Profile& profile) {
  std::atomic<bool> changed = false;
  ForEachRow(profile.functions.size(), [&](std::size_t row) {
    Function& function = profile.functions[static_cast<FunctionId>(row)];
    if (MayBeMangled(function.name)) {
      std::string name = Demangle(function.name);
      if (name == function.name) return;
      function.name = std::move(name);
      changed = true;
    } else if (const std::size_t mark = function.verbatim ? 0 : TierMarkAt(function.name)) {
      function.name.erase(mark, 1);
      changed = true;
    }
  });
  if (changed) JoinEqualRows(profile);
}

void Regroup(Profile& profile, Grouping grouping) {
  if (grouping == Grouping::kAsRecorded) return;
  profile.has_stacks() ? RegroupTables(profile, grouping) : RegroupEdges(profile, grouping);
  JoinEqualRows(profile);
}

std::map<FunctionId, FunctionId> SeparateInlinedOperators(Profile& profile) {
  const auto is_ambiguous = [&](const Frame& frame) {
    // Where perf calls a whole frame inlined, it gives no module either.
    const Function& function = profile.functions[frame.function];
    return (frame.inlined || function.module == kNoModule) && IsBareOperator(function);
  };
  std::map<FunctionId, FunctionId> hosts;
  if (!profile.has_stacks() ||
      std::none_of(profile.frames.begin(), profile.frames.end(), is_ambiguous)) {
    return hosts;
  }
  absl::flat_hash_map<std::pair<FunctionId, FunctionId>, FunctionId> functions;
  absl::flat_hash_map<std::pair<FrameId, FunctionId>, FrameId> frames;
  RewriteStacks(profile, [&](StackId old, StackId parent, StackTree& tree) {
    const FrameId id = profile.stacks().nodes[old].frame;
    Frame frame = profile.frames[id];
    if (parent == kRootStack || !is_ambiguous(frame)) return tree.Add(parent, id);

    const FunctionId host = profile.frames[tree.nodes()[parent].frame].function;
    const auto [function, is_new] = functions.try_emplace({frame.function, host});
    if (is_new) {
      function->second = profile.functions.Add(profile.functions[frame.function]);
      hosts[function->second] = host;
    }
    frame.function = function->second;
    const auto [entry, added] = frames.try_emplace({id, host});
    if (added) entry->second = profile.frames.Add(frame);
    return tree.Add(parent, entry->second);
  });
  return hosts;
}

}  // namespace fg
