#include "analysis/explain/patterns.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>

#include "base/pattern.h"
#include "base/text.h"

namespace fg::explain {
namespace {

/// Whether much of the cost is doubted, or may be but for the luck of few samples.
bool IsInDoubt(const Spot& spot, const Scale& scale) {
  constexpr double kMost = 0.3;
  if (spot.doubted == 0) return false;
  const double samples = scale.ShareOf(spot.cost) * scale.samples().value_or(0);
  const double error = samples > 0 ? std::sqrt(kMost * (1 - kMost) / samples) : 0;
  return spot.doubted / spot.cost + error > kMost;
}

/// The code of a few lines from `first` on, with single spaces and no comments.
std::string CodeFrom(const SourceReader& source, const std::string& file, std::uint32_t first) {
  constexpr std::uint32_t kLines = 4;
  std::vector<std::string> words;
  for (std::uint32_t i = 0; i < kLines; ++i) {
    std::string line = source(file, first + i);
    line.resize(std::min(line.size(), line.find("//")));
    for (std::size_t open = 0; (open = line.find("/*")) != std::string::npos;)
      line.erase(open, std::min(line.find("*/", open), line.size()) + 2 - open);
    for (const std::string_view word : SplitWords(line)) words.emplace_back(word);
  }
  return Join(words, " ");
}

}  // namespace

void Spot::Merge(const Spot& other) {
  Add(other);
  waited += other.waited;
  keys.insert(keys.end(), other.keys.begin(), other.keys.end());
}

Patterns::Patterns(const Claims& claims, const Scale& scale, const SourceReader& source)
    : claims_(claims), doings_(DoingsOf(claims.profile(), scale.metric())) {
  for (RuleIndex rule = 0; rule < claims.rules().size(); ++rule) {
    for (const std::string_view state : SplitWords(claims.rules()[rule].states)) {
      const auto index = std::ranges::find(kStateNames, state) - kStateNames.begin();
      rules_of_states_.emplace(static_cast<ThreadState>(index), rule);
    }
  }
  Gather(scale.metric());
  if (source) MatchSource(scale, source);
  for (Spot& spot : spots_) {
    const Rule& rule = claims.rules()[spot.rule];
    if (IsInDoubt(spot, scale) || (rule.proof == Proof::kTightLoop && !ProveTightLoop(spot))) {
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
  if (whole_lines_.empty()) return {kNoRule, 0};
  const auto line = whole_lines_.find(LineOf(claims_.Own(sample.stack)));
  return line != whole_lines_.end() && DoingOf(sample).runs() ? line->second
                                                              : Spot::Key(kNoRule, 0);
}

void Patterns::Gather(MetricId metric) {
  std::map<Spot::Key, Spot> spots;
  Table<FrameId, Bundle*> lines_of_frames(claims_.profile().frames.size());
  for (const Sample& sample : claims_.profile().stacks().samples) {
    if (sample.metric != metric || sample.value <= 0) continue;
    const auto value = static_cast<double>(sample.value);
    const Verdict verdict = Judge(sample);
    if (verdict.claim.rule == kNoRule) {
      const StackId own = claims_.Own(sample.stack);
      if (!DoingOf(sample).runs()) continue;
      Bundle* outside = nullptr;
      Bundle*& line = own == kRootStack
                          ? outside
                          : lines_of_frames[claims_.profile().stacks().nodes[own].frame];
      if (line == nullptr) line = &plain_lines_[LineOf(own)];
      line->Add(own, own, value);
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

void Patterns::MatchSource(const Scale& scale, const SourceReader& source) {
  constexpr double kLeastLine = 0.01;
  for (RuleIndex rule = 0; rule < claims_.rules().size(); ++rule) {
    if (claims_.rules()[rule].source.empty()) continue;
    std::optional<Pattern> pattern;  // Most profiles come without their source.
    for (const auto& [line, bundle] : plain_lines_) {
      if (line.second == 0 || scale.ShareOf(bundle.cost) < kLeastLine) continue;
      const std::string& file =
          claims_.profile().files[claims_.FrameOf(bundle.Heaviest().first).file];
      const std::string code = CodeFrom(source, file, line.second);
      if (code.empty()) continue;
      if (!pattern)
        pattern.emplace(std::string(claims_.rules()[rule].source), claims_.rules()[rule].name);
      // The line may also be the body of a loop that starts just above it.
      const std::string above = line.second > 1 ? source(file, line.second - 1) : "";
      const bool may_be_body = !Contains(above, ";") && !Contains(above, "}");
      if (!pattern->MatchesWhole(code) &&
          !(may_be_body && pattern->MatchesWhole(CodeFrom(source, file, line.second - 1)))) {
        continue;
      }
      Spot& spot = spots_.emplace_back();
      spot.Add(bundle);
      spot.rule = rule;
      spot.function = line.first;
      spot.keys = {{rule, line.first}};
      whole_lines_.emplace(line, spot.keys.front());
    }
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
    (other->first == line && line.second != 0 ? on_line : near) += other->second.cost;
  }
  if (spot.cost + on_line < kLeastOfLoop * (spot.cost + on_line + near)) return false;
  if (on_line > 0 && whole_lines_.emplace(line, spot.keys.front()).second) {
    const auto [cause, evidence] = spot.Heaviest();
    spot.Add(cause, evidence, on_line);
  }
  return true;
}

// What is freed was most likely allocated on the same line, else in the same function, else below
// it or its callers.
void Patterns::DealOutAftermath() {
  constexpr int kMostCallers = 3;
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
    const Line line = LineOf(spot.Heaviest().first);
    // Gives the cost to the spots under `function` that fit, unless it would dwarf them.
    const auto deal = [&](std::uint32_t function, double most_times, const auto& fits) {
      std::vector<std::size_t> causes;
      double sum = 0;
      for (const std::size_t index : below[function]) {
        const Spot& cause = spots_[index];
        if (std::ranges::count(names, claims_.rules()[cause.rule].name) == 0 || !fits(cause))
          continue;
        causes.push_back(index);
        sum += costs[index];
      }
      if (sum * most_times < spot.cost) return false;
      for (const std::size_t index : causes) {
        spots_[index].cost += spot.cost * costs[index] / sum;
      }
      const std::size_t most = std::ranges::max(causes, {}, [&](auto i) { return costs[i]; });
      spots_[most].keys.push_back(spot.keys.front());
      spot.cost = 0;
      return true;
    };
    const auto is_on_line = [&](const Spot& cause) {
      return line.second != 0 && LineOf(cause.Heaviest().first) == line;
    };
    const auto is_in_function = [&](const Spot& cause) { return cause.function == spot.function; };
    if (names.empty() || deal(spot.function, 100, is_on_line) ||
        claims_.rules()[spot.rule].name.empty() || deal(spot.function, 10, is_in_function)) {
      continue;
    }
    StackId own = spot.Heaviest().first;
    for (int up = 0; up < kMostCallers && own != kRootStack; ++up, own = claims_.OwnCaller(own)) {
      if (deal(claims_.Identity(own), 4, [](const Spot&) { return true; })) break;
    }
  }
  std::erase_if(spots_, [](const Spot& spot) { return spot.cost == 0; });
}

void Patterns::DropSmallRules(const Scale& scale) {
  std::vector<double> sums(claims_.rules().size());
  for (const Spot& spot : spots_) sums[spot.rule] += spot.cost;
  std::erase_if(spots_, [&](const Spot& spot) {
    const Rule& rule = claims_.rules()[spot.rule];
    return rule.name.empty() ||
           (rule.least > kLeastShare && scale.ShareOf(sums[spot.rule]) < rule.least);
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
