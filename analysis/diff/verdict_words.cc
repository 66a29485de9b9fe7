#include "analysis/diff/verdict_words.h"

#include "model/facts.h"
#include "model/metrics.h"

namespace fg {

VerdictWords::VerdictWords(const Metric& metric) : more_is_worse_(metric.more_is_worse) {
  const MetricKind kind = JudgeMetric(metric);
  // Instructions are counted as a steady stand-in for time.
  const std::string_view name = WithoutModifiers(metric.name);
  const bool is_count = kind == MetricKind::kCount && name != "Ir" && name != "instructions";
  if (kind == MetricKind::kMemory && metric.unit == "bytes") {
    quantity_ = Quantity::kSize;
  } else if (kind == MetricKind::kMemory || is_count || !more_is_worse_) {
    quantity_ = Quantity::kNumber;
  }
}

std::string_view VerdictWords::Word(Verdict verdict) const {
  constexpr std::array<std::array<std::string_view, kVerdicts.size()>, 3> kWords{{
      {"same", "slower", "faster", "new", "gone"},
      {"same", "larger", "smaller", "new", "gone"},
      {"same", "more", "fewer", "new", "gone"},
  }};
  return kWords.at(static_cast<std::size_t>(quantity_)).at(static_cast<std::size_t>(verdict));
}

std::string_view VerdictWords::Key(Verdict verdict) const {
  if (verdict == Verdict::kMore || verdict == Verdict::kLess) {
    verdict = IsWorse(verdict) ? Verdict::kMore : Verdict::kLess;
  }
  return VerdictWords().Word(verdict);
}

std::string_view VerdictWords::LegendLabel(Verdict verdict) const {
  return verdict == Verdict::kSame ? "same, within noise" : Word(verdict);
}

bool VerdictWords::IsWorse(Verdict verdict) const {
  const bool rose = verdict == Verdict::kMore || verdict == Verdict::kNew;
  return verdict != Verdict::kSame && rose == more_is_worse_;
}

}  // namespace fg
