#include "analysis/diff/call_context.h"

#include <algorithm>
#include <cmath>

namespace fg {
namespace {

/// Credits the calls of one run to the call contexts that are wanted.
class RoleRecorder {
 public:
  RoleRecorder(const Run& run, const Symbols& symbols, const Symbols::OfRun& ids,
               const Table<SymbolId, Sides<CallContext>*>& contexts)
      : run_(run), symbols_(symbols), ids_(ids), contexts_(contexts) {}

  void AddStacks() const {
    const Profile& profile = run_.profile();
    const Stacks& stacks = profile.stacks();
    Table<FrameId, std::uint8_t> is_wanted;
    for (const Frame& frame : profile.frames) {
      is_wanted.Add(RoleOf(ids_.functions[frame.function]) != nullptr ? 1 : 0);
    }
    for (const StackId stack : stacks.nodes.ids()) {
      const auto [parent, frame] = stacks.nodes[stack];
      if (parent == kRootStack) continue;
      if (is_wanted[frame] == 0 && is_wanted[stacks.nodes[parent].frame] == 0) continue;
      AddCall(profile.LeafFunction(parent), profile.LeafFunction(stack),
              run_.subtrees[stack].value);
    }
    run_.ForEachSample(stacks, [&](const Sample& sample, Cost cost) {
      const FunctionId leaf = profile.LeafFunction(sample.stack);
      AddSelf(leaf, cost.value);
      if (ids_.commands.empty()) return;
      if (CallContext* command = RoleOf(ids_.commands[sample.thread])) {
        command->callees.Add(symbols_.all[ids_.functions[leaf]].family, cost.value);
      }
    });
  }

  void AddEdges() const {
    const Edges& edges = run_.profile().edges();
    const Edges::Costs& costs = edges.costs[run_.view.metric];
    for (const CallId id : edges.calls.ids()) {
      const Edges::Call& call = edges.calls[id];
      AddCall(edges.nodes[call.caller].function, edges.nodes[call.callee].function,
              run_.CostOf(costs.calls[id].value_or(1)).value);
    }
    for (const NodeId node : edges.nodes.ids()) {
      AddSelf(edges.nodes[node].function, run_.CostOf(costs.self[node]).value);
    }
  }

 private:
  CallContext* RoleOf(SymbolId symbol) const {
    if (symbol == kNoSymbol || contexts_[symbol] == nullptr) return nullptr;
    return &(*contexts_[symbol])[run_.side];
  }

  void AddCall(FunctionId caller, FunctionId callee, double cost) const {
    const SymbolId from = ids_.functions[caller];
    const SymbolId to = ids_.functions[callee];
    if (from == to || from == kNoSymbol || to == kNoSymbol) return;
    if (CallContext* context = RoleOf(from)) context->callees.Add(symbols_.all[to].family, cost);
    if (CallContext* context = RoleOf(to)) context->callers.Add(symbols_.all[from].family, cost);
  }

  void AddSelf(FunctionId function, double cost) const {
    if (CallContext* context = RoleOf(ids_.functions[function]))
      context->callees.Add(CallContext::kSelf, cost);
  }

  const Run& run_;
  const Symbols& symbols_;
  const Symbols::OfRun& ids_;
  const Table<SymbolId, Sides<CallContext>*>& contexts_;
};

}  // namespace

void Spread::Add(std::uint32_t family, double cost) {
  if (cost == 0) return;
  costs_[family] += std::abs(cost);
  total_ += std::abs(cost);
}

double Spread::ShareOf(std::uint32_t family) const {
  const auto found = costs_.find(family);
  return found == costs_.end() ? 0 : found->second / total_;
}

double Spread::Overlap(const Spread& other) const {
  if (costs_.empty() && other.costs_.empty()) return 1;
  const bool is_shorter = costs_.size() <= other.costs_.size();
  const Spread& shorter = is_shorter ? *this : other;
  const Spread& longer = is_shorter ? other : *this;
  double overlap = 0;
  for (const auto& [family, cost] : shorter.costs_) {
    overlap += std::min(cost / shorter.total_, longer.ShareOf(family));
  }
  return overlap;
}

std::map<SymbolId, Sides<CallContext>> FindCallContexts(std::span<const Run> runs,
                                                        const Symbols& symbols,
                                                        std::span<const SymbolId> wanted) {
  std::map<SymbolId, Sides<CallContext>> contexts;
  if (wanted.empty()) return contexts;
  Table<SymbolId, Sides<CallContext>*> by_symbol(symbols.all.size());
  for (const SymbolId symbol : wanted) by_symbol[symbol] = &contexts[symbol];

  Sides<double> totals;
  Sides<double> counts;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::shared_ptr<const Run> open = Open(runs[i], Opening::kSubtrees);
    const Run& run = *open;
    const RoleRecorder recorder(run, symbols, symbols.runs[i], by_symbol);
    run.profile().has_stacks() ? recorder.AddStacks() : recorder.AddEdges();
    ++counts[run.side];
    totals[run.side] += std::abs(run.CostOf(run.total).value);
  }
  for (auto& [symbol, context] : contexts) {
    for (const Side side : kSides) {
      context[side].cost = context[side].callees.total() / counts[side];
      if (totals[side] > 0) context[side].share = context[side].callees.total() / totals[side];
    }
  }
  return contexts;
}

}  // namespace fg
