#include "analysis/explain/claims.h"

#include <absl/container/flat_hash_map.h>
#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <utility>

#include "analysis/explain/subject.h"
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

}  // namespace

Claims::Claims(const Profile& profile, std::vector<Rule> rules)
    : profile_(profile), rules_(std::move(rules)) {
  LearnFunctions();
  MatchPatterns();
  FindOwnFrames();
  claims_.reserve(own_.size());
  for (const StackId stack : own_.ids()) claims_.Add(stack == kRootStack ? Claim{} : Next(stack));
}

std::uint32_t Claims::PatternId(RuleIndex rule, Column column) {
  return rule * kColumns + static_cast<std::uint32_t>(column);
}

void Claims::LearnFunctions() {
  const Pattern bare_library(kBareLibraryNames, "");
  const Pattern common_member(kCommonMembers, "");
  const Pattern glue(R"(.*::(\(copy\)|~\w+|operator=))", "");
  const Pattern allocator("(?i)alloc|free|strn?dup|new$", "");
  absl::flat_hash_map<std::pair<std::string, FileId>, std::uint32_t> identities;
  for (const FunctionId id : profile_.functions.ids()) {
    const Function& function = profile_.functions[id];
    Facts facts{.subject = SubjectOf(Demangle(function.name))};
    facts.is_kernel = KindOfFunction(profile_, id) == CodeKind::kKernel;
    facts.is_own = IsOwnFunction(profile_, id) &&
                   (function.file != kNoFile || !bare_library.MatchesWhole(facts.subject));
    if (function.file == kNoFile && function.module == kNoModule && profile_.modules.size() > 1)
      facts.is_own = facts.is_own && !common_member.MatchesWhole(facts.subject);
    facts.is_surely_own = facts.is_own && function.file != kNoFile;
    facts.is_glue = facts.is_own && glue.MatchesWhole(facts.subject);
    facts.may_wrap_allocator = facts.is_own && allocator.FoundIn(OwnName(facts.subject));
    const auto next = static_cast<std::uint32_t>(identities.size() + 1);
    const bool is_line = function.language == Language::kPython && function.file != kNoFile;
    const std::string whole(is_line ? WithoutScriptLine(facts.subject) : facts.subject);
    facts.identity = identities.try_emplace({whole, function.file}, next).first->second;
    facts_.Add(std::move(facts));
  }
}

void Claims::MatchPatterns() {
  RE2::Options options;
  options.set_max_mem(std::int64_t{256} << 20);
  options.set_encoding(RE2::Options::EncodingLatin1);
  RE2::Set built_in(options, RE2::ANCHOR_BOTH);
  std::vector<std::uint32_t> built_in_ids;
  std::vector<std::pair<std::uint32_t, Pattern>> users;
  for (RuleIndex index = 0; index < rules_.size(); ++index) {
    const Rule& rule = rules_[index];
    const std::array<std::string_view, kColumns> patterns{rule.match, rule.under, rule.unless,
                                                          rule.doubt};
    for (std::uint32_t column = 0; column < kColumns; ++column) {
      const std::string pattern(patterns.at(column));
      const std::uint32_t id = PatternId(index, static_cast<Column>(column));
      if (pattern.empty()) continue;
      if (rule.is_users) {
        users.emplace_back(id, Pattern(pattern, rule.name));
      } else {
        [[maybe_unused]] const int added = built_in.Add(pattern, nullptr);
        assert(added >= 0);
        built_in_ids.push_back(id);
      }
    }
  }
  if (!built_in.Compile()) return;
  std::vector<int> found;
  for (Facts& facts : facts_) {
    for (const auto& [id, pattern] : users) {
      if (pattern.FoundIn(facts.subject)) facts.patterns.push_back(id);
    }
    if (!built_in.Match(facts.subject, &found)) continue;
    for (const int index : found) facts.patterns.push_back(built_in_ids[index]);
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
