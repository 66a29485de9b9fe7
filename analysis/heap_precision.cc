#include "analysis/heap_precision.h"

#include <algorithm>
#include <cmath>

#include "model/heap_metrics.h"
#include "model/metrics.h"
#include "model/units.h"

namespace fg {

bool IsHeapSampled(const Profile& profile) {
  return std::ranges::count(profile.diagnostics, DiagnosticCode::kSampledHeap, &Diagnostic::code) >
         0;
}

std::optional<std::string> DescribePrecision(const Profile& profile, MetricId metric) {
  const std::optional<std::int64_t> samples = SampleCountOf(profile, metric);
  if (!samples || profile.metrics[metric].unit == "samples") return std::nullopt;
  if (!IsHeapMetric(profile.metrics[metric]) || !profile.has_stacks()) {
    return Plural(*samples, "sample");
  }
  if (!IsHeapSampled(profile)) {
    const bool has_losses = std::ranges::any_of(profile.diagnostics, [](const Diagnostic& row) {
      using enum DiagnosticCode;
      return row.code == kLostEvents || row.code == kLostFrees || row.code == kDamagedRecord ||
             row.code == kTruncatedInput;
    });
    return has_losses ? "incomplete" : "exact";
  }
  double variance = 0;
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric != metric || sample.count <= 0) continue;
    variance += static_cast<double>(sample.value) * sample.value / sample.count;
  }
  const double margin = 2 * std::sqrt(variance);
  const auto total = static_cast<double>(TotalOf(profile, metric));
  return Percent(margin, total) < 0.05 ? "sampled" : "sampled, ±" + FormatPercent(margin, total);
}

}  // namespace fg
