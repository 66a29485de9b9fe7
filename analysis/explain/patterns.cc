#include "analysis/explain/patterns.h"

#include <algorithm>
#include <string_view>

#include "base/text.h"

namespace fg::explain {

void Spot::Merge(const Spot& other) {
  Add(other);
  aftermath += other.aftermath;
  waited += other.waited;
  keys.insert(keys.end(), other.keys.begin(), other.keys.end());
}

Patterns::Patterns(const Claims& claims, const Scale& scale)
    : claims_(claims), doings_(DoingsOf(claims.profile(), scale.metric())) {
  for (RuleIndex rule = 0; rule < claims.rules().size(); ++rule) {
    for (const std::string_view state : SplitWords(claims.rules()[rule].states)) {
      const auto index = std::ranges::find(kStateNames, state) - kStateNames.begin();
      rules_of_states_.emplace(static_cast<ThreadState>(index), rule);
    }
  }
  Gather(scale.metric());
  for (Spot& spot : spots_) {
    constexpr double kMostDoubted = 0.2;
    const Rule& rule = claims.rules()[spot.rule];
    if (rule.name.empty() || spot.doubted > kMostDoubted * spot.cost ||
        (rule.proof == Proof::kTightLoop && !ProveTightLoop(spot))) {
      spot.cost = 0;
    }
  }
  std::erase_if(spots_, [](const Spot& spot) { return spot.cost == 0; });
  DealOutAftermath();
  DropSmallRules(scale);
  MergeNamesakes();
}

Patterns::Verdict Patterns::Judge(const Sample& sample) const {
  const Doing& doing = DoingOf(sample);
  if (doing.idle || doing.state == ThreadState::kRunnable) return {};
  const Claim& claim = claims_.Of(sample.stack);
  if (claim.rule != kNoRule) {
    const When when = claims_.rules()[claim.rule].when;
    if (when == When::kAlways || doing.runs() || (when == When::kRunning && !doing.state))
      return {claim, claims_.Cause(claim)};
  }
  const auto rule = doing.state ? rules_of_states_.find(*doing.state) : rules_of_states_.end();
  if (rule == rules_of_states_.end()) return {};
  return {{.rule = rule->second, .anchor = sample.stack}, claims_.Own(sample.stack)};
}

Patterns::Line Patterns::LineOf(StackId own) const {
  return {claims_.Identity(own), own == kRootStack ? 0 : claims_.FrameOf(own).line};
}

Spot::Key Patterns::KeyOf(const Sample& sample) const {
  const Verdict verdict = Judge(sample);
  if (verdict.claim.rule != kNoRule) return {verdict.claim.rule, claims_.Identity(verdict.cause)};
  const auto line = whole_lines_.find(LineOf(claims_.Own(sample.stack)));
  return line != whole_lines_.end() && DoingOf(sample).runs() ? line->second
                                                              : Spot::Key(kNoRule, 0);
}

void Patterns::Gather(MetricId metric) {
  std::map<Spot::Key, Spot> spots;
  for (const Sample& sample : claims_.profile().stacks().samples) {
    if (sample.metric != metric || sample.value <= 0) continue;
    const auto value = static_cast<double>(sample.value);
    const Verdict verdict = Judge(sample);
    if (verdict.claim.rule == kNoRule) {
      if (DoingOf(sample).runs()) plain_lines_[LineOf(claims_.Own(sample.stack))] += value;
      continue;
    }
    Spot& spot = spots[{verdict.claim.rule, claims_.Identity(verdict.cause)}];
    spot.Add(verdict.cause, verdict.claim.anchor, value);
    if (verdict.claim.doubted) spot.doubted += value;
    if (DoingOf(sample).waits()) spot.waited += value;
  }
  for (auto& [key, spot] : spots) {
    spot.rule = key.first;
    spot.function = key.second;
    spot.keys = {key};
    spots_.push_back(std::move(spot));
  }
}

// A loop that polls has only a few instructions, and a sample names the one after the slow one. So
// the rest of the line is polling too. A loop that works and also polls costs most on other lines.
bool Patterns::ProveTightLoop(Spot& spot) {
  constexpr std::uint32_t kNear = 4;
  constexpr double kLeastOfLoop = 0.7;
  const Line line = LineOf(spot.Heaviest().first);
  double on_line = 0;
  double near = 0;
  for (auto other = plain_lines_.lower_bound({line.first, std::max(line.second, kNear) - kNear});
       other != plain_lines_.end() && other->first <= Line(line.first, line.second + kNear);
       ++other) {
    (other->first == line && line.second != 0 ? on_line : near) += other->second;
  }
  if (spot.cost + on_line < kLeastOfLoop * (spot.cost + on_line + near)) return false;
  if (on_line > 0 && whole_lines_.emplace(line, spot.keys.front()).second) {
    const auto [cause, evidence] = spot.Heaviest();
    spot.Add(cause, evidence, on_line);
  }
  return true;
}

// What is freed in a function was most likely allocated by it or its callees, and failing that by
// those of its caller.
void Patterns::DealOutAftermath() {
  constexpr int kMostCallers = 3;
  constexpr double kMostTimesItsCause = 4;
  std::map<std::uint32_t, std::set<std::size_t>> below;  // The spots under each function.
  std::vector<double> costs;
  for (const Spot& spot : spots_) {
    costs.push_back(spot.cost);
    if (!claims_.rules()[spot.rule].follows.empty()) continue;
    for (StackId own = spot.Heaviest().first; own != kRootStack; own = claims_.OwnCaller(own))
      below[claims_.Identity(own)].insert(costs.size() - 1);
  }
  for (Spot& spot : spots_) {
    const std::vector<std::string_view> names = SplitWords(claims_.rules()[spot.rule].follows);
    // Gives the cost to the spots under `function`, or only to those in it.
    const auto deal = [&](std::uint32_t function, bool only_in_it) {
      std::vector<std::size_t> causes;
      double sum = 0;
      for (const std::size_t index : below[function]) {
        const Spot& cause = spots_[index];
        if (std::ranges::count(names, claims_.rules()[cause.rule].name) == 0) continue;
        if (only_in_it && cause.function != function) continue;
        causes.push_back(index);
        sum += costs[index];
      }
      if (sum * kMostTimesItsCause < spot.cost) return false;
      for (const std::size_t index : causes) {
        spots_[index].cost += spot.cost * costs[index] / sum;
        spots_[index].aftermath += spot.cost * costs[index] / sum;
      }
      const std::size_t most = std::ranges::max(causes, {}, [&](auto i) { return costs[i]; });
      spots_[most].keys.push_back(spot.keys.front());
      spot.cost = 0;
      return true;
    };
    if (names.empty() || deal(spot.function, true)) continue;
    StackId own = spot.Heaviest().first;
    for (int up = 0; up < kMostCallers && own != kRootStack; ++up, own = claims_.OwnCaller(own)) {
      if (deal(claims_.Identity(own), false)) break;
    }
  }
  std::erase_if(spots_, [](const Spot& spot) { return spot.cost == 0; });
}

void Patterns::DropSmallRules(const Scale& scale) {
  std::vector<double> sums(claims_.rules().size());
  for (const Spot& spot : spots_) sums[spot.rule] += spot.cost;
  std::erase_if(spots_, [&](const Spot& spot) {
    const double least = claims_.rules()[spot.rule].least;
    return least > kLeastShare && scale.ShareOf(sums[spot.rule]) < least;
  });
}

void Patterns::MergeNamesakes() {
  std::map<std::pair<std::string_view, std::uint32_t>, std::size_t> firsts;
  std::vector<Spot> merged;
  for (Spot& spot : spots_) {
    const auto [first, is_new] =
        firsts.try_emplace({claims_.rules()[spot.rule].name, spot.function}, merged.size());
    if (is_new) {
      merged.push_back(std::move(spot));
    } else {
      merged[first->second].Merge(spot);
    }
  }
  spots_ = std::move(merged);
}

}  // namespace fg::explain
