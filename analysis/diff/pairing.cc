#include "analysis/diff/pairing.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "analysis/diff/alignment.h"
#include "analysis/diff/call_context.h"
#include "analysis/diff/stable_name.h"
#include "model/names.h"

namespace fg {
namespace {

/// Symbols that may be one another, and why.
struct Group {
  enum class Kind : std::uint8_t {
    kFamily,
    kUnscoped,  ///< `sort<int*>`, and the only name that ends with it: `std::sort<int*>`.
    kOwnName,   ///< Debug information names an inlined `ns::Grid::fill` just `fill`.
    kUnknown,   ///< `[app-gcc]` and `[app-clang]`.
    kRoot,      ///< The command, where folded stacks have made it a frame.
    kCommand,
  };

  Kind kind = Kind::kFamily;
  Sides<std::vector<SymbolId>> members;

  bool HasBothSides() const { return !members.before.empty() && !members.after.empty(); }
};

bool IsOneSided(const NamedFunction& symbol) { return symbol.is_on.before != symbol.is_on.after; }

void Enlist(SymbolId id, const NamedFunction& symbol, Group& group) {
  for (const Side side : kSides) {
    if (symbol.is_on[side]) group.members[side].push_back(id);
  }
}

/// A symbol on both sides is taken to be itself, unless a number in its name may have moved on.
std::vector<Group> FamilyGroups(const Symbols& symbols) {
  std::map<std::uint32_t, Group> families;
  for (const NamedFunction& symbol : symbols.all) {
    if (IsOneSided(symbol) && !symbol.is_command) families[symbol.family];
  }
  for (const SymbolId id : symbols.all.ids()) {
    const NamedFunction& symbol = symbols.all[id];
    if (symbol.is_command || (!IsOneSided(symbol) && !symbol.is_numbered)) continue;
    const auto family = families.find(symbol.family);
    if (family != families.end()) Enlist(id, symbol, family->second);
  }
  std::vector<Group> groups;
  groups.reserve(families.size());
  for (auto& [family, group] : families) groups.push_back(std::move(group));
  return groups;
}

Table<SymbolId, bool> FindOutermost(std::span<const Run> runs, const Symbols& symbols) {
  Table<SymbolId, bool> outermost(symbols.all.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!runs[i].profile().has_stacks() || runs[i].profile().info.thread_roots) continue;
    const std::shared_ptr<const Run> run = Open(runs[i]);
    const Profile& profile = run->profile();
    for (const StackId stack : profile.stacks().nodes.ids()) {
      if (stack == kRootStack || profile.stacks().nodes[stack].parent != kRootStack) continue;
      const SymbolId symbol = symbols.runs[i].functions[profile.LeafFunction(stack)];
      if (symbol != kNoSymbol) outermost[symbol] = true;
    }
  }
  return outermost;
}

/// perf prints an inlined function that has no linkage name without its scope. Its callers and
/// callees are often such functions too, so they cannot confirm the pair.
std::vector<Group> UnscopedGroups(const Symbols& symbols) {
  std::map<std::string_view, Group> by_name;
  for (const SymbolId id : symbols.all.ids()) {
    const NamedFunction& symbol = symbols.all[id];
    const std::string_view name = symbol.name;
    if (IsOneSided(symbol) && !symbol.is_command && name.find("::") >= name.find('<'))
      Enlist(id, symbol, by_name[name]);
  }
  std::map<std::string_view, Group> scoped;
  for (const SymbolId id : symbols.all.ids()) {
    const NamedFunction& symbol = symbols.all[id];
    if (!IsOneSided(symbol) || symbol.is_command) continue;
    const std::string name = WithoutSignature(symbol.name);
    for (auto at = name.find("::"); at != std::string::npos; at = name.find("::", at + 2)) {
      const auto end = by_name.find(std::string_view(name).substr(at + 2));
      if (end != by_name.end()) Enlist(id, symbol, scoped[end->first]);
    }
  }
  std::vector<Group> groups;
  for (const auto& [name, whole] : scoped) {
    for (const Side side : kSides) {
      if (whole.members[side].size() != 1) continue;
      Group& group = groups.emplace_back();
      group.kind = Group::Kind::kUnscoped;
      group.members[side] = whole.members[side];
      group.members[Opposite(side)] = by_name.at(name).members[Opposite(side)];
    }
  }
  return groups;
}

/// The groups for symbols whose names have too little in common to be of one family.
std::vector<Group> LooseGroups(std::span<const Run> runs, const Symbols& symbols) {
  if (std::ranges::none_of(symbols.all, IsOneSided)) return {};
  const Table<SymbolId, bool> outermost = FindOutermost(runs, symbols);
  Group unknown{.kind = Group::Kind::kUnknown};
  Group roots{.kind = Group::Kind::kRoot};
  Group commands{.kind = Group::Kind::kCommand};
  std::map<std::string_view, Group> by_own_name;
  for (const SymbolId id : symbols.all.ids()) {
    const NamedFunction& symbol = symbols.all[id];
    if (!IsOneSided(symbol)) continue;
    if (symbol.is_command) {
      Enlist(id, symbol, commands);
    } else if (symbol.name.starts_with('[') && symbol.name.ends_with(']')) {
      Enlist(id, symbol, unknown);
    } else {
      if (outermost[id]) Enlist(id, symbol, roots);
      Enlist(id, symbol, by_own_name[OwnName(symbol.name)]);
    }
  }
  std::vector<Group> groups = {std::move(unknown), std::move(roots), std::move(commands)};
  std::ranges::move(UnscopedGroups(symbols), std::back_inserter(groups));
  for (auto& [name, group] : by_own_name) {
    group.kind = Group::Kind::kOwnName;
    groups.push_back(std::move(group));
  }
  return groups;
}

bool HasSignature(const NamedFunction& symbol) {
  return WithoutSignature(symbol.name) != symbol.name;
}

/// Whether `several`, of one family with `one`, lacks what tells that from its siblings. perf
/// script prints no argument lists and no files.
bool MayStandFor(const NamedFunction& several, const NamedFunction& one) {
  if (HasUnnumberedLambda(several.name)) return !HasUnnumberedLambda(one.name);
  if (several.is_numbered || HasSignature(several)) return false;
  return HasSignature(one) || (several.file == 0 && one.file != 0);
}

/// From 0 to 1, for sizes that are not negative.
double Closeness(double a, double b) { return a == b ? 1 : std::min(a, b) / std::max(a, b); }

using Placed = std::pair<NamedPosition, SymbolId>;

class Matchmaker {
 public:
  Matchmaker(std::span<const Run> runs, const Symbols& symbols, const std::vector<Group>& groups)
      : symbols_(symbols) {
    std::vector<SymbolId> contested;
    for (const Group& group : groups) {
      for (const Side side : kSides) {
        contested.insert(contested.end(), group.members[side].begin(), group.members[side].end());
      }
    }
    contexts_ = FindCallContexts(runs, symbols, contested);
    for (const Side side : kSides) partners_[side].resize(symbols.all.size(), kNoSymbol);
  }

  /// Takes the likeliest pairs first.
  void Pair(Group group) {
    for (const Side side : kSides) KeepCostliestUnpaired(side, group.members[side]);
    if (group.kind == Group::Kind::kFamily) {
      PairByLines(group);
      for (const Side side : kSides) KeepCostliestUnpaired(side, group.members[side]);
    }
    struct Candidate {
      double score;
      SymbolId before;
      SymbolId after;
    };
    std::vector<Candidate> candidates;
    for (const SymbolId before : group.members.before) {
      for (const SymbolId after : group.members.after) {
        if (!MayBeOne(group, before, after)) continue;
        candidates.push_back({Score(before, after), before, after});
      }
    }
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
    for (const Candidate& candidate : candidates) PairIfFree(candidate.before, candidate.after);
    if (group.kind != Group::Kind::kFamily && group.kind != Group::Kind::kUnscoped) return;
    for (const Candidate& candidate : candidates) {
      JoinIfLumped(candidate.before, Side::kBefore, candidate.after);
      JoinIfLumped(candidate.after, Side::kAfter, candidate.before);
    }
  }

  Pairing Finish() && {
    for (const SymbolId id : symbols_.all.ids()) {
      if (!IsOneSided(symbols_.all[id])) PairIfFree(id, id);
    }
    return {std::move(partners_.before), std::move(joins_)};
  }

 private:
  const CallContext& RoleOf(SymbolId symbol, Side side) const { return contexts_.at(symbol)[side]; }

  void PairIfFree(SymbolId before, SymbolId after) {
    if (partners_.before[before] != kNoSymbol || partners_.after[after] != kNoSymbol) return;
    partners_.before[before] = after;
    partners_.after[after] = before;
  }

  /// An edit moves lines but keeps their order, and may give one member the name of another.
  void PairByLines(const Group& family) {
    std::map<std::uint32_t, Sides<std::vector<Placed>>> by_file;
    for (const Side side : kSides) {
      for (const SymbolId id : family.members[side]) {
        const NamedFunction& symbol = symbols_.all[id];
        const std::optional<NamedPosition> position = PositionInName(symbol.name);
        if (position && symbol.is_numbered) by_file[symbol.file][side].emplace_back(*position, id);
      }
    }
    for (auto& entry : by_file) {
      std::vector<Placed>& before = entry.second.before;
      std::vector<Placed>& after = entry.second.after;
      std::ranges::sort(before);
      std::ranges::sort(after);
      const auto gain = [&](std::size_t i, std::size_t j) {
        if (!MayBeOne(family, before[i].second, after[j].second)) return 0.0;
        const double fit = before[i].first.column == after[j].first.column ? 1 : 0.5;
        return fit * CostInCommon(before[i].second, after[j].second);
      };
      std::vector<Sides<std::size_t>> pairs;
      if (before != after) pairs = AlignInOrder({before.size(), after.size()}, gain);
      if (ShowsAnEdit(entry.second, pairs)) {
        for (const auto [i, j] : pairs) PairIfFree(before[i].second, after[j].second);
        continue;
      }
      for (const auto& [position, id] : before) {
        if (symbols_.all[id].is_on.after) PairIfFree(id, id);
      }
    }
  }

  /// Costs that merely changed places between lines also align best when shifted, and a line with a
  /// stray sample comes and goes by chance. So it takes costly lines on one side only, or one shift
  /// that finds partners for all that equal lines do.
  bool ShowsAnEdit(const Sides<std::vector<Placed>>& lines,
                   std::span<const Sides<std::size_t>> pairs) const {
    constexpr double kCostlyShare = 0.05;
    constexpr double kStrayShare = 0.01;
    double all = 0;
    double one_sided = 0;
    for (const Side side : kSides) {
      for (const auto& [position, id] : lines[side]) {
        all += RoleOf(id, side).cost;
        if (!symbols_.all[id].is_on[Opposite(side)]) one_sided += RoleOf(id, side).cost;
      }
    }
    if (one_sided == 0) return false;
    if (one_sided >= kCostlyShare * all) return true;
    std::map<std::int64_t, double> by_shift;
    for (const auto [i, j] : pairs) {
      const auto& [from, before] = lines.before[i];
      const auto& [to, after] = lines.after[j];
      by_shift[to.line - from.line] +=
          RoleOf(before, Side::kBefore).cost + RoleOf(after, Side::kAfter).cost;
    }
    return std::ranges::any_of(by_shift, [&](const auto& shift) {
      return shift.first != 0 && all - shift.second <= one_sided + kStrayShare * all;
    });
  }

  /// The cost that two symbols share, discounted as far as they differ in size or context. An equal
  /// name only settles a near tie.
  double CostInCommon(SymbolId before, SymbolId after) const {
    const CallContext& was = RoleOf(before, Side::kBefore);
    const CallContext& is = RoleOf(after, Side::kAfter);
    const double likeness =
        0.2 + 0.5 * was.callees.Overlap(is.callees) + 0.3 * was.callers.Overlap(is.callers);
    return std::min(was.cost, is.cost) * (0.25 + Closeness(was.cost, is.cost)) * likeness *
           (before == after ? 1.02 : 1);
  }

  /// Where `lump` stands for several functions, `left_over` on the other side is one more of them.
  void JoinIfLumped(SymbolId left_over, Side side, SymbolId lump) {
    const SymbolId sibling = partners_[Opposite(side)][lump];
    if (sibling == kNoSymbol || partners_[side][left_over] != kNoSymbol) return;
    const NamedFunction& one = symbols_.all[left_over];
    const NamedFunction& several = symbols_.all[lump];
    if (!IsOneSided(one) || !IsOneSided(several)) return;
    // Where perf prints a function under its name in the debug information, it leaves out the
    // module.
    const NamedFunction& other = symbols_.all[sibling];
    const bool is_alias =
        !one.is_numbered && !HasSignature(one) && (one.module == 0) != (other.module == 0);
    if (is_alias || MayStandFor(several, one)) joins_.try_emplace(left_over, sibling);
  }

  /// Every pair in a group is tried, so its size is bounded.
  void KeepCostliestUnpaired(Side side, std::vector<SymbolId>& members) const {
    constexpr std::size_t kMostMembers = 200;
    std::erase_if(members, [&](SymbolId id) {
      return partners_[side][id] != kNoSymbol || joins_.contains(id);
    });
    if (members.size() <= kMostMembers) return;
    std::ranges::stable_sort(members, std::greater(),
                             [&](SymbolId id) { return RoleOf(id, side).share; });
    members.resize(kMostMembers);
  }

  /// A module may have been renamed, or linked in; but two that both sides have are different.
  bool ModulesFit(const NamedFunction& before, const NamedFunction& after) const {
    return before.module == after.module || before.module == 0 || after.module == 0 ||
           !symbols_.module_is_on[before.module].after ||
           !symbols_.module_is_on[after.module].before;
  }

  bool MayBeOne(const Group& group, SymbolId before_id, SymbolId after_id) const {
    constexpr double kSome = 0.25;
    constexpr double kMost = 0.5;
    const NamedFunction& before = symbols_.all[before_id];
    const NamedFunction& after = symbols_.all[after_id];
    if (!ModulesFit(before, after)) return false;
    const CallContext& was = RoleOf(before_id, Side::kBefore);
    const CallContext& is = RoleOf(after_id, Side::kAfter);
    const double callers = was.callers.Overlap(is.callers);
    const double callees = was.callees.Overlap(is.callees);
    const bool is_only_pair = group.members.before.size() == 1 && group.members.after.size() == 1;
    const auto is_bare = [](const NamedFunction& symbol) {
      return OwnName(symbol.name) == symbol.name;
    };
    const auto is_process = [&](const CallContext& context) {
      return context.share > kMost && context.callees.ShareOf(CallContext::kSelf) < kSome;
    };
    switch (group.kind) {
      case Group::Kind::kFamily:
        return is_only_pair || before.name == after.name || std::max(callers, callees) >= kSome ||
               (!before.is_numbered && (MayStandFor(before, after) || MayStandFor(after, before)));
      case Group::Kind::kUnscoped:
        return true;
      case Group::Kind::kOwnName:
        return is_bare(before) != is_bare(after) && std::min(callers, callees) >= kMost;
      case Group::Kind::kUnknown:
        return std::min(callers, callees) >= kMost;
      case Group::Kind::kRoot:
        return is_process(was) && is_process(is) && callees >= kMost;
      case Group::Kind::kCommand:
        return is_only_pair || callees >= kSome;
    }
    return false;
  }

  /// An equal name outweighs any difference in callers, but not wholly different callees.
  double Score(SymbolId before_id, SymbolId after_id) const {
    const NamedFunction& before = symbols_.all[before_id];
    const NamedFunction& after = symbols_.all[after_id];
    const CallContext& was = RoleOf(before_id, Side::kBefore);
    const CallContext& is = RoleOf(after_id, Side::kAfter);
    return 0.7 * was.callees.Overlap(is.callees) + 0.3 * was.callers.Overlap(is.callers) +
           0.1 * Closeness(was.share, is.share) + (before.name == after.name ? 0.5 : 0) +
           (before.module == after.module ? 0.2 : 0) + (before.file == after.file ? 0.2 : 0);
  }

  const Symbols& symbols_;
  std::map<SymbolId, Sides<CallContext>> contexts_;
  Sides<Table<SymbolId, SymbolId>> partners_;
  std::map<SymbolId, SymbolId> joins_;
};

}  // namespace

Pairing PairSymbols(std::span<const Run> runs, const Symbols& symbols, const DiffOptions& options) {
  std::vector<Group> groups = FamilyGroups(symbols);
  if (!options.exact_names)
    std::ranges::move(LooseGroups(runs, symbols), std::back_inserter(groups));
  std::erase_if(groups, [](const Group& group) { return !group.HasBothSides(); });

  Matchmaker matchmaker(runs, symbols, groups);
  for (Group& group : groups) matchmaker.Pair(std::move(group));
  return std::move(matchmaker).Finish();
}

}  // namespace fg
