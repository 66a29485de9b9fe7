#include "model/whole_units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/checked.h"
#include "base/text.h"

namespace fg {

WholeUnit WholeUnitOf(const Metric& metric) {
  if (metric.decimals == 0) return {metric.unit};
  constexpr std::array<std::string_view, 4> kTimes = {"seconds", "milliseconds", "microseconds",
                                                      "nanoseconds"};
  const int steps = (metric.decimals + 2) / 3;
  const std::size_t finer = std::ranges::find(kTimes, metric.unit) - kTimes.begin() + steps;
  if (finer < kTimes.size()) {
    return {std::string(kTimes[finer]), ScaleByPowerOfTen(1, 3 * steps - metric.decimals)};
  }
  return {fmt::format("1e-{} {}", metric.decimals, metric.unit)};
}

std::string_view KnownUnit(std::string_view text) {
  static constexpr auto kUnits = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"ns", "nanoseconds"},
      {"us", "microseconds"},
      {"µs", "microseconds"},
      {"ms", "milliseconds"},
      {"s", "seconds"},
      {"sec", "seconds"},
      {"b", "bytes"},
  });
  const std::string lower = ToLower(text);
  for (const auto& [abbreviation, unit] : kUnits) {
    if (lower == abbreviation || lower == unit || lower + "s" == unit) return unit;
  }
  return {};
}

Metric MetricInUnit(std::string_view name, std::string_view text) {
  constexpr int kMostDecimals = 18;
  Metric metric{.name = std::string(name)};
  if (std::string_view rest = text; ConsumePrefix(rest, "1e-")) {
    const std::int64_t decimals = ParseInteger(TakeWord(rest)).value_or(0);
    if (decimals > 0 && decimals <= kMostDecimals) {
      metric.decimals = static_cast<int>(decimals);
      text = Trim(rest);
    }
  }
  const std::string_view known = KnownUnit(text);
  metric.unit = !known.empty() ? known : text.empty() ? "count" : text;
  return metric;
}

}  // namespace fg
