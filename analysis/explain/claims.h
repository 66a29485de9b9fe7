// Which rule each stack falls under, and which of the user's frames answers for it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/explain/rule.h"
#include "model/profile.h"

namespace fg::explain {

/// A row of Claims::rules().
using RuleIndex = std::uint32_t;
inline constexpr RuleIndex kNoRule = UINT32_MAX;

struct Claim {
  RuleIndex rule = kNoRule;
  StackId anchor = kRootStack;  ///< The stack up to the frame that matched.
  bool doubted = false;         ///< See Rule::doubt.
};

class Claims {
 public:
  /// `profile` has stacks and demangled names, and must outlive this. `rules` are AllRules.
  Claims(const Profile& profile, std::vector<Rule> rules);

  const Profile& profile() const { return profile_; }
  const std::vector<Rule>& rules() const { return rules_; }
  const Claim& Of(StackId stack) const { return claims_[stack]; }

  StackId Parent(StackId stack) const { return profile_.stacks().nodes[stack].parent; }
  const Frame& FrameOf(StackId stack) const {
    return profile_.frames[profile_.stacks().nodes[stack].frame];
  }
  const std::string& Subject(StackId stack) const { return FactsOf(stack).subject; }
  const std::string& Subject(FunctionId function) const { return facts_[function].subject; }

  /// `stack` up to its innermost frame of the user's; the root if it has none.
  StackId Own(StackId stack) const { return own_[stack]; }
  /// The same without the stack's last frame.
  StackId OwnCaller(StackId stack) const { return own_[Parent(stack)]; }

  /// As Own, but past the frames that only pass a cost on: copy constructors, destructors and
  /// wrappers of the allocator. The line to change is in their callers.
  StackId Cause(StackId stack) const;
  StackId Cause(const Claim& claim) const;

  /// The same for all clones and instances of the function at the end of `stack`. Zero for the
  /// root.
  std::uint32_t Identity(StackId stack) const {
    return stack == kRootStack ? 0 : FactsOf(stack).identity;
  }

 private:
  struct Facts {
    std::string subject;
    std::vector<std::uint32_t> patterns;  ///< That it matches, in rising order: see PatternId.
    std::uint32_t identity = 0;
    bool is_own = false;
    bool is_surely_own = false;  ///< Without a source file, `read` could be the library's.
    bool is_kernel = false;
    bool is_glue = false;
    bool may_wrap_allocator = false;
    bool has_many_callers = false;  ///< Only known of those that may wrap the allocator.
  };
  enum class Column : std::uint8_t { kMatch, kUnder, kUnless, kDoubt };
  static std::uint32_t PatternId(RuleIndex rule, Column column);

  const Facts& FactsOf(StackId stack) const { return facts_[profile_.LeafFunction(stack)]; }
  void LearnFunctions();
  void MatchPatterns();
  void FindOwnFrames();
  bool Matches(StackId stack, RuleIndex rule, Column column) const;
  bool IsUnder(StackId stack, RuleIndex rule) const;
  Claim Next(StackId stack) const;

  const Profile& profile_;
  std::vector<Rule> rules_;
  Table<FunctionId, Facts> facts_;
  Table<StackId, StackId> own_;
  Table<StackId, Claim> claims_;
};

}  // namespace fg::explain
