#include "emitters/flame/describe.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/escape.h"
#include "model/units.h"

namespace fg {
namespace {

constexpr std::size_t kMaxWordBytes = 40;

std::string FormatThings(double count) {
  const double size = std::abs(count);
  if (size >= 0x1p62 || (size < 1 && size > 0)) return fmt::format("{:.4g}", count);
  if (size >= 1000 || count == std::round(count)) return FormatCount(std::llround(count));
  return fmt::format("{:.6g}", count);
}

/// "+12.3%", or the verdict where there is nothing to compare.
std::string RelativeChange(const FlameChange& change) {
  if (change.on_both_sides && change.before == 0) return "new here";
  if (change.on_both_sides && change.after == 0) return "-100%";
  if (change.before == 0) return std::string(change.words.Word(Verdict::kNew));
  if (change.after == 0) return std::string(change.words.Word(Verdict::kGone));
  return fmt::format("{:+.1f}%", Percent(change.after - change.before, change.before));
}

}  // namespace

FlameUnit FlameUnit::Of(const Metric& metric, const FlameOptions& options) {
  const double scale = InUnits(options.factor, metric);
  if (options.count_name.empty()) {
    if (const auto nanoseconds = NanosecondsPer(metric.unit)) {
      return {.kind = Kind::kTime, .scale = scale * *nanoseconds};
    }
    if (metric.unit == "bytes") return {.kind = Kind::kBytes, .scale = scale};
  }
  const bool unnamed = metric.unit == "count" || metric.unit.empty();
  const std::string word = Printable(!options.count_name.empty() ? options.count_name
                                     : unnamed                   ? "counts"
                                                                 : metric.unit);
  return {.scale = scale, .word = std::string(TruncateUtf8(word, kMaxWordBytes))};
}

std::string_view FlameUnit::KindName() const {
  return std::array{"time", "bytes", "count", "share"}[static_cast<std::size_t>(kind)];
}

std::string FlameUnit::Format(double value) const {
  static const Metric kNanoseconds{.unit = "nanoseconds"};
  static const Metric kBytes{.unit = "bytes"};
  value *= scale;
  if (kind == Kind::kTime) return FormatValue(value, kNanoseconds);
  if (kind == Kind::kBytes) return FormatValue(value, kBytes);
  if (kind == Kind::kShare) return fmt::format("{:.2f}%", value);
  return fmt::format("{} {}", FormatThings(value), word);
}

FrameDescriber::FrameDescriber(const FlameTree& tree, const FlameOptions& options)
    : tree_(tree), reversed_(options.reverse), unit_(FlameUnit::Of(tree.metric, options)) {
  unit_.scale *= tree.value_scale;
  if (options.total) {
    const double stored = *options.total / InUnits(tree.value_scale, tree.metric);
    given_total_ = std::llround(std::clamp(stored, 0.0, 0x1p62));
  }
  whole_ = std::max({tree.nodes[0].total, tree.whole, given_total_});
  if (tree.only_shares) {
    const std::int64_t total = tree.changes.empty() ? tree.nodes[0].total : tree.changes[0].after;
    unit_ = {.kind = FlameUnit::Kind::kShare, .scale = Percent(1, total)};
  }
}

std::string FrameDescriber::CostAndShare(std::int64_t value) const {
  if (unit_.kind == FlameUnit::Kind::kShare) return unit_.Format(value);
  const double percent = Percent(value, whole_);
  if (percent > 0 && percent < 0.005) return fmt::format("{}, <0.01%", unit_.Format(value));
  return fmt::format("{}, {:.2f}%", unit_.Format(value), percent);
}

std::string FrameDescriber::ChangeSummary(const FlameChange& change) const {
  const std::int64_t delta = change.after - change.before;
  const std::string margin = change.margin > 0 ? " ±" + unit_.Format(change.margin) : "";
  const bool only_here = change.on_both_sides && change.verdict >= Verdict::kNew;
  return fmt::format("before {}, after {}; {}{}{}, {}{}", unit_.Format(change.before),
                     unit_.Format(change.after), delta < 0 ? "-" : "+",
                     unit_.Format(std::abs(delta)), margin, change.words.Word(change.verdict),
                     only_here ? " here" : "");
}

std::string FrameDescriber::Summary(const PlacedFrame& frame) const {
  if (!tree_.changes.empty()) return ChangeSummary(tree_.changes[frame.node]);
  if (frame.self == 0 || reversed_) return CostAndShare(frame.width);
  return fmt::format("{}; self {}", CostAndShare(frame.width), CostAndShare(frame.self));
}

bool FrameDescriber::CameOrWent(const PlacedFrame& frame) const {
  if (tree_.changes.empty()) return false;
  const FlameChange& change = tree_.changes[frame.node];
  return change.verdict >= Verdict::kNew && !change.on_both_sides;
}

std::string FrameDescriber::Badge(const PlacedFrame& frame) const {
  if (tree_.changes.empty()) return FormatPercent(frame.width, whole_);
  const FlameChange& change = tree_.changes[frame.node];
  return change.verdict == Verdict::kSame ? "" : RelativeChange(change);
}

}  // namespace fg
