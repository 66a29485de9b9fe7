#include "model/units.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <span>

#include "base/text.h"

namespace fg {
namespace {

/// Three significant digits, with the largest suffix that leaves the number at 1 or more.
std::string Scaled(double value, double step, std::span<const std::string_view> suffixes) {
  std::size_t rank = 0;
  while (std::abs(value) >= 999.5 && rank + 1 < suffixes.size()) {
    value /= step;
    ++rank;
  }
  const double size = std::abs(value);
  const bool whole = rank == 0 && value == std::round(value);
  const int decimals = whole || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, suffixes[rank]);
}

std::string FormatNumber(double value) {
  constexpr double kLargestInFull = 1e7;
  if (std::abs(value) >= kLargestInFull) {
    return Scaled(value, 1000, std::array<std::string_view, 7>{"", "k", "M", "G", "T", "P", "E"});
  }
  if (value == std::round(value) || std::abs(value) >= 1000)
    return FormatCount(std::llround(value));
  return fmt::format("{:.4g}", value);
}

}  // namespace

std::optional<double> NanosecondsPer(std::string_view unit) {
  if (unit == "nanoseconds") return 1;
  if (unit == "microseconds") return 1e3;
  if (unit == "milliseconds") return 1e6;
  if (unit == "seconds") return 1e9;
  return std::nullopt;
}

double InUnits(double stored, const Metric& metric) {
  return metric.decimals == 0 ? stored : stored / std::pow(10.0, metric.decimals);
}

std::string FormatExact(std::int64_t stored, const Metric& metric) {
  if (metric.decimals == 0) return std::to_string(stored);
  std::string text = fmt::format("{:0{}}", stored, metric.decimals + (stored < 0 ? 2 : 1));
  text.insert(text.size() - metric.decimals, 1, '.');
  while (text.ends_with('0')) text.pop_back();
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string FormatValue(double stored, const Metric& metric) {
  const double value = InUnits(stored, metric);
  if (const std::optional<double> nanoseconds = NanosecondsPer(metric.unit)) {
    if (value == 0) return "0 s";
    return Scaled(value * *nanoseconds, 1000,
                  std::array<std::string_view, 4>{"ns", "µs", "ms", "s"});
  }
  if (metric.unit == "bytes") {
    return Scaled(value, 1024,
                  std::array<std::string_view, 6>{"B", "KiB", "MiB", "GiB", "TiB", "PiB"});
  }
  return FormatNumber(value);
}

std::string FormatValueWithUnit(double stored, const Metric& metric) {
  std::string text = FormatValue(stored, metric);
  std::string_view unit = metric.unit;
  if (NanosecondsPer(unit) || unit == "bytes" || unit == "count" || unit.empty()) return text;
  if (text == "1") ConsumeSuffix(unit, "s");
  return fmt::format("{} {}", text, unit);
}

std::string FormatCount(std::int64_t count) {
  std::string text = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string Plural(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

double Percent(double part, double whole) { return whole == 0 ? 0 : 100 * part / whole; }

std::string FormatPercent(double part, double whole) {
  const double percent = Percent(part, whole);
  if (percent > 0 && percent < 0.05) return "<0.1%";
  if (percent >= 99.95 && percent < 100) return ">99.9%";
  return fmt::format("{:.1f}%", percent);
}

}  // namespace fg
