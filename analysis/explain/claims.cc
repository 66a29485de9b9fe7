#include "analysis/explain/claims.h"

#include <absl/container/flat_hash_map.h>
#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <mutex>
#include <span>
#include <utility>

#include "analysis/explain/subject.h"
#include "base/parallel.h"
#include "base/pattern.h"
#include "base/text.h"
#include "model/names.h"
#include "model/names/code_kind.h"

namespace fg::explain {
namespace {

constexpr std::uint32_t kColumns = 4;

/// Library functions that look like the user's in a format that tells neither module nor file, as
/// folded stacks and the inlined frames of `perf script` do.
constexpr const char* kBareLibraryNames =
    R"(~?(vector|unordered_map|shared_ptr|unique_ptr|basic_\w+)|(push|emplace|pop)_back|)"
    R"((de)?allocate|make_(unique|shared|pair)|operator\W+|operator (new|delete).*|)"
    R"(f?(puts|putc|getc|gets|open|close|flush|sync)|putchar|getline|p?(read|write)(64)?|)"
    R"(u?sleep|(clock_)?nanosleep|futex_\w+|lll_\w+|do_syscall_64)";
/// The user may have such functions too, but theirs would have a module where others do.
constexpr const char* kCommonMembers =
    R"(~?(map|set|pair)|emplace|insert|erase|find|resize|reserve|append|assign|construct|destroy)";

/// Each pattern that `rules` have, after its Claims::PatternId among them.
std::vector<std::pair<std::uint32_t, std::string>> PatternsOf(std::span<const Rule> rules) {
  std::vector<std::pair<std::uint32_t, std::string>> patterns;
  std::uint32_t id = 0;
  for (const Rule& rule : rules) {
    for (const std::string_view pattern : {rule.match, rule.under, rule.unless, rule.doubt}) {
      if (!pattern.empty()) patterns.emplace_back(id, pattern);
      ++id;
    }
  }
  return patterns;
}

/// Some of the built-in patterns. Compiling them takes longer than explaining a small profile, and
/// so do the first matches. Threads share that by taking different parts.
class BuiltInPatterns {
 public:
  static constexpr std::size_t kParts = 4;

  static const BuiltInPatterns& Part(std::size_t part) {
    static std::array<std::once_flag, kParts> made;
    static auto* const parts = new std::array<BuiltInPatterns, kParts>;
    std::call_once(made[part], [part] { (*parts)[part].Compile(part); });
    return (*parts)[part];
  }

  /// Calls `found` with the id of each that matches.
  template <typename Found>
  void Match(const std::string& subject, std::vector<int>& spare, Found found) const {
    if (!set_.Match(subject, &spare)) return;
    for (const int index : spare) found(ids_[index]);
  }

 private:
  static RE2::Options SetOptions() {
    RE2::Options options(RE2::Latin1);
    options.set_max_mem(std::int64_t{64} << 20);
    return options;
  }

  void Compile(std::size_t part) {
    const auto patterns = PatternsOf(BuiltInRules());
    for (std::size_t i = part; i < patterns.size(); i += kParts) {
      [[maybe_unused]] const int added = set_.Add(patterns[i].second, nullptr);
      assert(added >= 0);
      ids_.push_back(patterns[i].first);
    }
    [[maybe_unused]] const bool compiled = set_.Compile();
    assert(compiled);
  }

  RE2::Set set_{SetOptions(), RE2::ANCHOR_BOTH};
  std::vector<std::uint32_t> ids_;  ///< Of the set's patterns.
};

}  // namespace

Claims::Claims(const Profile& profile, std::vector<Rule> rules)
    : profile_(profile), rules_(std::move(rules)) {
  LearnFunctions();
  MatchPatterns();
  FindOwnFrames();
  claims_.resize(own_.size());
  for (const StackId stack : own_.ids()) {
    if (stack == kRootStack) continue;
    if (claims_[Parent(stack)].rule != kNoRule || !FactsOf(stack).patterns.empty())
      claims_[stack] = Next(stack);
  }
}

std::uint32_t Claims::PatternId(RuleIndex rule, Column column) {
  return rule * kColumns + static_cast<std::uint32_t>(column);
}

void Claims::LearnFunctions() {
  static const Pattern kBareLibrary(kBareLibraryNames, "");
  static const Pattern kCommonMember(kCommonMembers, "");
  static const Pattern kGlue(R"(.*::(\(copy\)|~\w+|operator=))", "");
  static const Pattern kAllocator("(?i)alloc|free|strn?dup|new$", "");
  absl::flat_hash_map<std::pair<std::string, FileId>, std::uint32_t> identities;
  for (const FunctionId id : profile_.functions.ids()) {
    const Function& function = profile_.functions[id];
    Facts facts{.subject = SubjectOf(Demangle(function.name))};
    const CodeKind kind = KindOfFunction(profile_, id);
    facts.is_kernel = kind == CodeKind::kKernel;
    facts.is_own = IsOwnFunction(profile_, id, kind) &&
                   (function.file != kNoFile || !kBareLibrary.MatchesWhole(facts.subject));
    if (function.file == kNoFile && function.module == kNoModule && profile_.modules.size() > 1)
      facts.is_own = facts.is_own && !kCommonMember.MatchesWhole(facts.subject);
    facts.is_surely_own = facts.is_own && function.file != kNoFile;
    facts.is_glue = facts.is_own && kGlue.MatchesWhole(facts.subject);
    facts.may_wrap_allocator = facts.is_own && kAllocator.FoundIn(OwnName(facts.subject));
    const auto next = static_cast<std::uint32_t>(identities.size() + 1);
    const bool is_line = function.language == Language::kPython && function.file != kNoFile;
    const std::string whole(is_line ? WithoutScriptLine(facts.subject) : facts.subject);
    facts.identity = identities.try_emplace({whole, function.file}, next).first->second;
    facts_.Add(std::move(facts));
  }
}

void Claims::MatchPatterns() {
  const auto users_rules = static_cast<RuleIndex>(rules_.size() - BuiltInRules().size());
  std::vector<std::pair<std::uint32_t, Pattern>> users;
  for (const auto& [id, pattern] : PatternsOf(std::span(rules_).first(users_rules)))
    users.emplace_back(id, Pattern(pattern, rules_[id / kColumns].name));
  constexpr std::size_t kParts = BuiltInPatterns::kParts;
  std::array<std::vector<std::pair<FunctionId, std::uint32_t>>, kParts> matches;
  static std::atomic<std::size_t> calls;  // A diff explains several runs at once.
  const std::size_t first = calls++ * kParts / 2;
  ParallelFor(kParts, 0, [&](std::size_t turn) {
    const BuiltInPatterns& part = BuiltInPatterns::Part((first + turn) % kParts);
    std::vector<int> spare;
    for (const FunctionId id : facts_.ids()) {
      part.Match(facts_[id].subject, spare,
                 [&](std::uint32_t pattern) { matches[turn].emplace_back(id, pattern); });
    }
  });
  for (const auto& of_part : matches) {
    for (const auto& [function, pattern] : of_part)
      facts_[function].patterns.push_back(users_rules * kColumns + pattern);
  }
  for (Facts& facts : facts_) {
    for (const auto& [id, pattern] : users) {
      if (pattern.FoundIn(facts.subject)) facts.patterns.push_back(id);
    }
    std::ranges::sort(facts.patterns);
  }
}

void Claims::FindOwnFrames() {
  const std::size_t count = profile_.stacks().nodes.size();
  own_.resize(count, kRootStack);
  // Without modules, only the way in tells that a function is the kernel's.
  Table<StackId, char> in_kernel(count);
  Table<FunctionId, std::uint32_t> first_callers(facts_.size());
  for (const StackId stack : own_.ids()) {
    if (stack == kRootStack) continue;
    const FunctionId function = profile_.LeafFunction(stack);
    Facts& facts = facts_[function];
    const bool has_module = profile_.functions[function].module != kNoModule;
    in_kernel[stack] = facts.is_kernel || (in_kernel[Parent(stack)] != 0 && !has_module) ? 1 : 0;
    own_[stack] = facts.is_own && in_kernel[stack] == 0 ? stack : OwnCaller(stack);
    if (!facts.may_wrap_allocator) continue;
    if (const std::uint32_t caller = Identity(OwnCaller(stack)); caller != 0) {
      if (first_callers[function] == 0) first_callers[function] = caller;
      facts.has_many_callers |= first_callers[function] != caller;
    }
  }
}

bool Claims::Matches(StackId stack, RuleIndex rule, Column column) const {
  return std::ranges::binary_search(FactsOf(stack).patterns, PatternId(rule, column));
}

bool Claims::IsUnder(StackId stack, RuleIndex rule) const {
  if (rules_[rule].under.empty()) return true;
  constexpr int kFarthest = 500;
  // What is built in tells of one call into a library.
  const StackId end = rules_[rule].is_users ? kRootStack : OwnCaller(stack);
  for (int distance = 0; distance < kFarthest && (stack = Parent(stack)) != end; ++distance) {
    if (Matches(stack, rule, Column::kUnder)) return true;
  }
  return false;
}

Claim Claims::Next(StackId stack) const {
  const Facts& facts = FactsOf(stack);
  Claim claim = claims_[Parent(stack)];
  if (claim.rule != kNoRule) {
    const bool leaves_library = own_[stack] == stack && !facts.is_glue;
    if (Matches(stack, claim.rule, Column::kUnless) ||
        (leaves_library && rules_[claim.rule].reach != Reach::kAll)) {
      claim = {};
    } else {
      claim.doubted |= Matches(stack, claim.rule, Column::kDoubt);
    }
  }
  const Rule* const outer = claim.rule == kNoRule ? nullptr : &rules_[claim.rule];
  for (const std::uint32_t pattern : facts.patterns) {
    const RuleIndex index = pattern / kColumns;
    const Rule& rule = rules_[index];
    if (pattern != PatternId(index, Column::kMatch)) continue;
    if (facts.is_surely_own && !rule.in_own_code) continue;
    const bool wins = outer == nullptr || (rule.is_users && !outer->is_users) ||
                      (outer->reach == Reach::kWeak && rule.reach != Reach::kWeak);
    if (wins && IsUnder(stack, index)) return {.rule = index, .anchor = stack};
  }
  return claim;
}

StackId Claims::Cause(StackId stack) const {
  constexpr int kMostPassed = 16;
  StackId cause = own_[stack];
  StackId frame = cause;
  for (int passed = 0; frame != kRootStack && passed < kMostPassed; ++passed) {
    const Facts& facts = FactsOf(frame);
    if (!facts.is_glue && !facts.may_wrap_allocator) break;
    frame = OwnCaller(frame);
    // With one caller, `allocate_rows` is more likely the work than a wrapper.
    if (frame != kRootStack && (facts.is_glue || facts.has_many_callers)) cause = frame;
  }
  return cause;
}

StackId Claims::Cause(const Claim& claim) const {
  const Rule& rule = rules_[claim.rule];
  if (rule.in_own_code && !rule.is_users) return own_[claim.anchor];
  // A destructor that flushes or waits does so by its own choice.
  const StackId caller =
      rule.when == When::kRunning ? Cause(Parent(claim.anchor)) : OwnCaller(claim.anchor);
  return caller == kRootStack && rule.is_users ? own_[claim.anchor] : caller;
}

}  // namespace fg::explain
