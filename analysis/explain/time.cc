#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "analysis/explain/finders.h"
#include "model/units.h"

namespace fg::explain {
namespace {

/// A rule's cost in many functions, none of which has a finding, is harder to mend.
constexpr double kLeastSpread = 0.05;

class TimeFinder {
 public:
  TimeFinder(const Narrator& narrator, MetricId metric, Explanation& out)
      : narrator_(narrator),
        claims_(narrator.claims()),
        scale_(narrator.view(), metric),
        patterns_(claims_, scale_, narrator.options().source),
        schedule_(narrator.profile(), metric),
        stalls_(FindStalls(claims_, metric, schedule_)),
        out_(out) {}

  void Run() {
    RaiseSpots();
    const IsTaken is_taken = [this](const Sample& sample) {
      return !taken_.empty() && taken_.contains(patterns_.KeyOf(sample));
    };
    std::erase_if(stalls_, [&](const Wait& wait) { return is_taken(wait.sample); });
    ReportStalls(narrator_, scale_, schedule_, stalls_, out_.findings);
    FindIdleCores(narrator_, scale_, schedule_, is_taken, out_.findings);
    FindThrottling(narrator_, scale_, out_.findings);
    GuessAtPageFaults(is_taken);
    if (scale_.metric() == narrator_.view().metric) FindHotLines(is_taken);
  }

 private:
  const Rule& RuleOf(const Spot& spot) const { return claims_.rules()[spot.rule]; }

  bool IsIn(const Spot& spot, const Sample& sample) const {
    return std::ranges::count(spot.keys, patterns_.KeyOf(sample)) > 0;
  }

  bool Reaches(const Spot& spot, double least) const {
    return scale_.SurelyReaches(spot.cost, least) || scale_.ShareOf(spot.waited) >= least;
  }

  bool HasProof(const Spot& spot) const {
    if (RuleOf(spot).proof != Proof::kRepeated) return true;
    if (schedule_.waits().empty()) {
      // Without times, only the thread tells a sleep in the background from one that holds up work.
      const Profile& profile = narrator_.profile();
      return spot.waited == 0 ||
             std::ranges::any_of(profile.stacks().samples, [&](const Sample& s) {
               const Thread& thread = profile.threads[s.thread];
               return s.metric == scale_.metric() && thread.tid == thread.pid && IsIn(spot, s);
             });
    }
    std::vector<Wait> waits;
    std::ranges::copy_if(schedule_.waits(), std::back_inserter(waits),
                         [&](const Wait& wait) { return IsIn(spot, wait.sample); });
    return IsRepeated(waits, narrator_.profile(), schedule_);
  }

  void RaiseSpots() {
    std::map<std::string_view, std::pair<Spot, std::size_t>> rests;
    for (const Spot& spot : patterns_.spots()) {
      if (Reaches(spot, kLeastShare)) {
        if (HasProof(spot)) Raise(spot, 1);
      } else if (RuleOf(spot).proof == Proof::kNone) {
        auto& [rest, functions] = rests[RuleOf(spot).name];
        rest.rule = spot.rule;
        rest.Merge(spot);
        ++functions;
      }
    }
    for (const auto& [name, rest] : rests) {
      if (Reaches(rest.first, kLeastSpread)) Raise(rest.first, rest.second);
    }
  }

  void Raise(const Spot& spot, std::size_t functions) {
    const Rule& rule = RuleOf(spot);
    Finding finding = narrator_.Begin(rule.name, spot, scale_);
    const std::string spread =
        functions > 1 ? fmt::format(", spread over {}{}", Plural(functions, "function"),
                                    finding.at.Describe().empty() ? "" : " and most of all")
                      : "";
    finding.summary =
        fmt::format("{} goes to {}{}{}.", narrator_.Amount(spot.cost, scale_), rule.summary, spread,
                    In(finding.at).substr(functions > 1 && !In(finding.at).empty() ? 1 : 0));
    finding.advice = rule.advice;
    if (rule.name == "lock-contention") {
      std::vector<Sample> waiting;
      std::ranges::copy_if(
          narrator_.profile().stacks().samples, std::back_inserter(waiting),
          [&](const Sample& s) { return s.metric == scale_.metric() && IsIn(spot, s); });
      NameHolder(narrator_, waiting, finding);
    }
    for (const Wait& stall : stalls_) {
      if (finding.stalls.size() == kMostStalls || !IsIn(spot, stall.sample)) continue;
      if (finding.stalls.empty())
        finding.summary += fmt::format(" The longest wait {}.", DescribeWait(stall, schedule_));
      finding.stalls.push_back(StallOf(stall, schedule_));
    }
    if (rule.name == "lock-contention") NameDeadlock(narrator_.profile(), finding);
    taken_.insert(spot.keys.begin(), spot.keys.end());
    out_.findings.push_back(std::move(finding));
  }

  // Without the kernel's frames, the recorder's count is all that tells of page faults. Their time
  // then goes to the line that touches the page, or is missing from it.
  void GuessAtPageFaults(const IsTaken& is_taken) {
    constexpr double kLeastGuess = 0.15;
    const Profile& profile = narrator_.profile();
    const auto told =
        std::ranges::find(profile.diagnostics, DiagnosticCode::kPageFaults, &Diagnostic::code);
    const auto rule = std::ranges::find(claims_.rules(), "page-faults", &Rule::name);
    if (told == profile.diagnostics.end() || rule == claims_.rules().end()) return;
    std::map<FrameId, Bundle> lines;
    for (const Sample& sample : profile.stacks().samples) {
      if (sample.metric != scale_.metric() || !patterns_.DoingOf(sample).runs() || is_taken(sample))
        continue;
      const StackId own = claims_.Cause(sample.stack);
      if (own != kRootStack)
        lines[profile.stacks().nodes[own].frame].Add(own, sample.stack, sample.value);
    }
    const auto hottest =
        std::ranges::max_element(lines, {}, [](const auto& line) { return line.second.cost; });
    if (hottest == lines.end() || !scale_.SurelyReaches(hottest->second.cost, kLeastGuess)) return;
    Finding finding = narrator_.Begin(rule->name, hottest->second, scale_);
    finding.summary =
        fmt::format("The program took {}, probably at its hottest line{}, which has {}.",
                    Plural(told->count, "page fault"), In(finding.at),
                    narrator_.Amount(hottest->second.cost, scale_));
    finding.advice = fmt::format("Make sure with fg-record -e page-faults. {}", rule->advice);
    out_.findings.push_back(std::move(finding));
  }

  void FindHotLines(const IsTaken& is_taken) {
    constexpr std::size_t kMostLines = 5;
    // A line with a sample or two is not hot.
    const double least = std::clamp(2.5 / scale_.samples().value_or(1e9), 0.01, 0.05);
    Bundle rest;
    for (const Sample& sample : narrator_.profile().stacks().samples) {
      if (sample.metric != scale_.metric() || sample.value <= 0 || is_taken(sample)) continue;
      const Doing& doing = patterns_.DoingOf(sample);
      // The lines of the thread or process that is waited for tell more.
      if (doing.idle || doing.state == ThreadState::kChild) continue;
      const StackId own = claims_.Own(sample.stack);
      const StackId place = own != kRootStack ? own : sample.stack;
      rest.Add(place, place, static_cast<double>(sample.value));
    }
    out_.hot_lines = narrator_.LinesOf(rest, scale_);
    std::erase_if(out_.hot_lines, [&](const CostlyLine& line) {
      return line.share < least || line.at.Describe().empty();
    });
    out_.hot_lines.resize(std::min(out_.hot_lines.size(), kMostLines));
  }

  const Narrator& narrator_;
  const Claims& claims_;
  const Scale scale_;
  const Patterns patterns_;
  const Schedule schedule_;
  std::vector<Wait> stalls_;
  std::set<Spot::Key> taken_;
  Explanation& out_;
};

}  // namespace

void ExplainTime(const Narrator& narrator, MetricId metric, Explanation& out) {
  TimeFinder(narrator, metric, out).Run();
}

}  // namespace fg::explain
