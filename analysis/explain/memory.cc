#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/explain/finders.h"
#include "base/text.h"
#include "model/metrics.h"
#include "model/names/word_lists.h"
#include "model/units.h"

namespace fg::explain {
namespace {

constexpr double kMebibyte = 1 << 20;

/// What a metric of memory measures.
enum class Measure : std::uint8_t { kUnfreed, kHeld, kTemporary, kAllocations, kVolume, kFaults };

Measure MeasureOf(const Metric& metric) {
  const std::string name = ToLower(metric.name);
  if (ContainsAny(name, {"fault", "touched"})) return Measure::kFaults;
  if (ContainsAny(name, {"unfreed", "leak"})) return Measure::kUnfreed;
  if (Contains(name, "temporary")) return Measure::kTemporary;
  if (metric.unit != "bytes") return Measure::kAllocations;
  return Contains(name, "alloc") ? Measure::kVolume : Measure::kHeld;
}

/// How fast the heap grew, in bytes a second, if it did so all through the run.
std::optional<double> SteadyGrowth(const Profile& profile) {
  std::map<std::optional<std::int64_t>, std::vector<const CounterReading*>> by_process;
  const CounterReading* peak = nullptr;
  for (const CounterReading& reading : profile.activity.counters) {
    if (reading.counter != "heap") continue;
    by_process[profile.threads[reading.thread].pid].push_back(&reading);
    if (peak == nullptr || reading.value > peak->value) peak = &reading;
  }
  if (peak == nullptr) return std::nullopt;
  std::vector<const CounterReading*>& readings = by_process[profile.threads[peak->thread].pid];
  std::ranges::stable_sort(readings, {}, &CounterReading::time);
  const auto start = static_cast<double>(readings.front()->time);
  const double span = static_cast<double>(readings.back()->time) - start;
  if (span <= 0) return std::nullopt;

  // Medians, so that neither a spike nor the clearing up at the end hides the trend.
  constexpr std::size_t kParts = 4;
  constexpr double kLeastRise = 0.08;
  std::array<double, kParts> levels{};
  for (std::size_t part = 0; part < kParts; ++part) {
    std::array<double, 9> values{};
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double time = start + span * (part + (i + 0.5) / values.size()) / kParts;
      const auto next = std::ranges::upper_bound(readings, time, {}, [](const auto* reading) {
        return static_cast<double>(reading->time);
      });
      values.at(i) = static_cast<double>((*(next - 1))->value);
    }
    std::ranges::sort(values);
    levels.at(part) = values[values.size() / 2];
    if (part > 0 && levels.at(part) - levels.at(part - 1) < kLeastRise * peak->value)
      return std::nullopt;
  }
  return (levels.back() - levels.front()) / (span * (kParts - 1) / kParts / 1e9);
}

class MemoryFinder {
 public:
  MemoryFinder(const Narrator& narrator, std::span<const MetricId> metrics,
               std::vector<Finding>& out)
      : narrator_(narrator),
        claims_(narrator.claims()),
        profile_(narrator.profile()),
        growth_(SteadyGrowth(profile_)),
        out_(out) {
    for (const MetricId id : metrics) metrics_.try_emplace(MeasureOf(profile_.metrics[id]), id);
  }

  void Run() {
    for (const auto& [measure, id] : metrics_) {
      if (measure == Measure::kUnfreed) FindLeaks(id);
      if (measure == Measure::kHeld) FindPeak(id);
      if (measure == Measure::kTemporary) FindTemporaries(id);
      if (measure == Measure::kFaults) FindFaults(id);
      // The others say more, where they were recorded.
      if (metrics_.size() == 1 && (measure == Measure::kAllocations || measure == Measure::kVolume))
        FindChurn(id);
    }
  }

 private:
  /// By function.
  std::map<std::uint32_t, Bundle> Gather(MetricId metric) const {
    std::map<std::uint32_t, Bundle> bundles;
    for (const Sample& sample : profile_.stacks().samples) {
      if (sample.metric != metric || sample.value <= 0) continue;
      const Claim& claim = claims_.Of(sample.stack);
      const bool is_claimed = claim.rule != kNoRule && !claims_.rules()[claim.rule].is_users;
      const StackId cause = is_claimed ? claims_.Cause(claim) : claims_.Cause(sample.stack);
      bundles[claims_.Identity(cause)].Add(cause, is_claimed ? claim.anchor : sample.stack,
                                           static_cast<double>(sample.value));
    }
    return bundles;
  }

  double InUnitsOf(double cost, MetricId metric) const {
    return InUnits(cost, profile_.metrics[metric]);
  }
  std::string Format(double cost, MetricId metric) const {
    return FormatValue(cost, profile_.metrics[metric]);
  }
  std::string Growth() const {
    return growth_ ? fmt::format(" The heap grows steadily, by {} a second.",
                                 FormatValue(*growth_, {.unit = "bytes"}))
                   : "";
  }

  /// Says what the allocations are for, and gives that rule's advice, if a rule knows.
  void AddCause(const Bundle& bundle, Finding& finding) const {
    const Claim& claim = claims_.Of(bundle.Heaviest().second);
    if (claim.rule == kNoRule) return;
    const Rule& rule = claims_.rules()[claim.rule];
    if (rule.name.empty() || rule.name == "allocation-churn") return;
    finding.summary += fmt::format(" They come from {}.", rule.summary);
    finding.advice = rule.advice;
  }

  void FindLeaks(MetricId metric) {
    constexpr double kLeastBytes = kMebibyte / 4;
    const Scale scale(narrator_.view(), metric);
    const auto held = metrics_.find(Measure::kHeld);
    const double peak = held == metrics_.end() ? 0 : Scale(narrator_.view(), held->second).whole();
    for (const auto& [function, bundle] : Gather(metric)) {
      if (InUnitsOf(bundle.cost, metric) < kLeastBytes ||
          bundle.cost < kLeastShare * std::max(scale.whole(), peak)) {
        continue;
      }
      Finding finding = narrator_.Begin("memory-leak", bundle, scale);
      finding.summary =
          fmt::format("{} was allocated and never freed{}: {} of all that was left.{}",
                      Format(bundle.cost, metric), In(finding.at),
                      FormatPercent(bundle.cost, scale.whole()), Growth());
      finding.advice =
          "Give the memory an owner, such as std::unique_ptr or a container, or a limit if it is a "
          "cache. It does no harm if the program needs it to the end.";
      leaks_[function] = bundle.cost;
      out_.push_back(std::move(finding));
    }
  }

  void FindPeak(MetricId metric) {
    constexpr double kLeastOfPeak = 0.15;
    const Scale scale(narrator_.view(), metric);
    const double least_bytes = (growth_ ? 2 : 8) * kMebibyte;
    if (InUnitsOf(scale.whole(), metric) < least_bytes) return;
    const bool is_peak = Contains(profile_.metrics[metric].name, "peak");
    for (const auto& [function, bundle] : Gather(metric)) {
      if (scale.ShareOf(bundle.cost - leaks_[function]) < kLeastOfPeak) continue;
      Finding finding = narrator_.Begin(growth_ ? "memory-growth" : "memory-peak", bundle, scale);
      finding.summary = fmt::format(
          "{} of the {} ({} of {}) is allocated{}.{}", FormatPercent(bundle.cost, scale.whole()),
          is_peak ? "heap at its peak" : "memory in use", Format(bundle.cost, metric),
          Format(scale.whole(), metric),
          In(finding.at).empty() ? " by libraries" : In(finding.at).substr(1), Growth());
      finding.advice =
          growth_ ? "Limit what is kept: evict old entries, or write results out as they come."
                  : "Work through the data in pieces, free it sooner, or store it more compactly.";
      out_.push_back(std::move(finding));
    }
  }

  void FindTemporaries(MetricId metric) {
    constexpr double kFewest = 10'000;
    // At some 30 ns each, fewer cost under a thousandth of the time.
    constexpr double kFewestPerSecond = 30'000;
    const auto all = metrics_.find(Measure::kAllocations);
    const Scale scale(narrator_.view(), all == metrics_.end() ? metric : all->second);
    const double fewest = std::max(kFewest, kFewestPerSecond * profile_.info.elapsed / 1e9);
    for (const auto& [function, bundle] : Gather(metric)) {
      if (InUnitsOf(bundle.cost, metric) < fewest || scale.ShareOf(bundle.cost) < 2 * kLeastShare)
        continue;
      Finding finding =
          narrator_.Begin("temporary-allocations", bundle, Scale(narrator_.view(), metric));
      finding.summary = fmt::format(
          "{} allocations{} are freed before the next one is made{}.", Format(bundle.cost, metric),
          scale.metric() == metric
              ? ""
              : fmt::format(" ({} of all)", FormatPercent(bundle.cost, scale.whole())),
          In(finding.at));
      finding.advice = "Keep one buffer outside the loop and use it again, or put it on the stack.";
      AddCause(bundle, finding);
      out_.push_back(std::move(finding));
    }
  }

  void FindChurn(MetricId metric) {
    const Scale scale(narrator_.view(), metric);
    const double least = profile_.metrics[metric].unit == "bytes" ? 8 * kMebibyte : 10'000;
    for (const auto& [function, bundle] : Gather(metric)) {
      if (InUnitsOf(bundle.cost, metric) < least || scale.ShareOf(bundle.cost) < 0.1) continue;
      Finding finding = narrator_.Begin("allocation-churn", bundle, scale);
      finding.summary = fmt::format("{} is from allocations{}.",
                                    narrator_.Amount(bundle.cost, scale), In(finding.at));
      finding.advice = RuleNamed("allocation-churn").advice;
      AddCause(bundle, finding);
      out_.push_back(std::move(finding));
    }
  }

  void FindFaults(MetricId metric) {
    const Scale scale(narrator_.view(), metric);
    const double per_fault = profile_.metrics[metric].unit == "bytes" ? 4096 : 1;
    // A fault takes a microsecond or so.
    const double fewest = std::max(5000.0, kLeastShare * profile_.info.elapsed / 1e3);
    for (const auto& [function, bundle] : Gather(metric)) {
      if (InUnitsOf(bundle.cost, metric) < fewest * per_fault ||
          scale.ShareOf(bundle.cost) < kLeastShare) {
        continue;
      }
      const Rule& rule = RuleNamed("page-faults");
      Finding finding = narrator_.Begin(rule.name, bundle, scale);
      finding.summary = fmt::format("{} comes from memory that is touched for the first time{}.",
                                    narrator_.Amount(bundle.cost, scale), In(finding.at));
      finding.advice = rule.advice;
      out_.push_back(std::move(finding));
    }
  }

  static const Rule& RuleNamed(std::string_view name) {
    return *std::ranges::find(BuiltInRules(), name, &Rule::name);
  }

  const Narrator& narrator_;
  const Claims& claims_;
  const Profile& profile_;
  const std::optional<double> growth_;
  std::map<Measure, MetricId> metrics_;
  std::map<std::uint32_t, double> leaks_;  ///< By function.
  std::vector<Finding>& out_;
};

}  // namespace

bool IsOfMemory(const Metric& metric) {
  const std::string name = ToLower(WithoutModifiers(metric.name));
  return metric.kind == MetricKind::kMemory || metric.unit == "allocations" ||
         name.ends_with("faults") || name.ends_with("_objects");
}

void ExplainMemory(const Narrator& narrator, std::span<const MetricId> metrics,
                   std::vector<Finding>& out) {
  MemoryFinder(narrator, metrics, out).Run();
}

}  // namespace fg::explain
