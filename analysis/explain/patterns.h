// The cost of each rule in each of the user's functions.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "analysis/explain/costs.h"
#include "analysis/explain/explain.h"

namespace fg::explain {

/// One rule in one function.
struct Spot : Bundle {
  using Key = std::pair<RuleIndex, std::uint32_t>;  ///< With Claims::Identity.

  RuleIndex rule = kNoRule;
  std::uint32_t function = 0;
  double doubted = 0;
  double waited = 0;      ///< The part that is known to be off the CPU, and so is no sample.
  std::vector<Key> keys;  ///< Of all that was merged into it.

  void Merge(const Spot& other);
};

/// Sorts the samples of one metric of time by rule and function.
class Patterns {
 public:
  /// `claims` must outlive this.
  Patterns(const Claims& claims, const Scale& scale, const SourceReader& source);

  /// Those that pass their rules' tests, however small. No two have one name and function.
  const std::vector<Spot>& spots() const { return spots_; }

  const Doing& DoingOf(const Sample& sample) const { return doings_[sample.thread]; }

  /// The key of the spot that the sample is in; its rule is kNoRule if there is none.
  Spot::Key KeyOf(const Sample& sample) const;

 private:
  using Line = std::pair<std::uint32_t, std::uint32_t>;  ///< A function's identity, and a line.
  struct Verdict {
    Claim claim;
    StackId cause = kRootStack;
  };

  Verdict Judge(const Sample& sample) const;
  Line LineOf(StackId own) const;
  void Gather(MetricId metric);
  void MatchSource(const Scale& scale, const SourceReader& source);
  bool ProveTightLoop(Spot& spot);
  void DealOutAftermath();
  void DropSmallRules(const Scale& scale);
  void MergeNamesakes();

  const Claims& claims_;
  Table<ThreadId, Doing> doings_;
  std::map<ThreadState, RuleIndex> rules_of_states_;
  std::vector<Spot> spots_;
  std::map<Line, Bundle> plain_lines_;     ///< What no rule claims.
  std::map<Line, Spot::Key> whole_lines_;  ///< Plain lines that a spot has taken.
};

}  // namespace fg::explain
