#include "emitters/flame/wide_stacks.h"

#include <algorithm>
#include <optional>

#include "emitters/flame/width_census.h"

namespace fg {
namespace {

using StackNodes = Table<StackId, StackNode>;

// These passes wait for memory, so their tables are small and they fetch ahead.
constexpr std::uint32_t kFetchAhead = 24;

/// A stack is one frame of the picture, exactly as wide as its total, unless it is drawn under
/// several roots, where each frame is narrower, or meets another stack that looks the same.
struct StackWidth {
  std::uint16_t width_class : 14;
  std::uint16_t may_meet : 1;
  std::uint16_t is_exact : 1;
};

using StackWidths = Table<StackId, StackWidth>;

StackWidths FindMeetings(const StackNodes& nodes, std::size_t frames, const FrameNames& names) {
  StackWidths widths(nodes.size());
  Table<FrameId, std::uint8_t> shared(frames);
  for (const FrameId frame : shared.ids()) shared[frame] = names.IsShared(names.Of(frame)) ? 1 : 0;
  if (std::ranges::count(shared, 1) == 0) return widths;
  for (std::uint32_t i = 1; i < nodes.size(); ++i) {
    const auto [parent, frame] = nodes[StackId{i}];
    if ((widths[parent].may_meet | shared[frame]) != 0) widths[StackId{i}].may_meet = 1;
  }
  return widths;
}

/// Counts only the frames whose widths are sure, so the picture has at least as many.
std::optional<WidthCensus::Overflow> Measure(const StackNodes& nodes,
                                             const std::vector<const Sample*>& samples,
                                             const Table<ThreadId, std::uint32_t>& roots,
                                             std::size_t max_frames, StackWidths& widths) {
  /// Roots and their complements are joined by "or", so that the two overlap if roots differ.
  struct Sum {
    std::int64_t total = 0;
    std::uint32_t root = 0;
    std::uint32_t complement = 0;

    void operator+=(const Sum& other) {
      *this = {total + other.total, root | other.root, complement | other.complement};
    }
  };
  Table<StackId, Sum> sums(nodes.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    __builtin_prefetch(&sums[samples[std::min(i + kFetchAhead, samples.size() - 1)]->stack]);
    const std::uint32_t root = roots[samples[i]->thread];
    sums[samples[i]->stack] += {samples[i]->value, root, ~root};
  }
  WidthCensus census;
  for (auto i = static_cast<std::uint32_t>(nodes.size() - 1); i > 0; --i) {
    __builtin_prefetch(&sums[nodes[StackId{std::max(i, kFetchAhead) - kFetchAhead}].parent]);
    const Sum sum = sums[StackId{i}];
    sums[nodes[StackId{i}].parent] += sum;
    const std::uint16_t may_meet = widths[StackId{i}].may_meet;
    const bool is_exact = ((sum.root & sum.complement) | may_meet) == 0;
    widths[StackId{i}] = {static_cast<std::uint16_t>(WidthClass(sum.total)), may_meet, is_exact};
    census.Add(sum.total * static_cast<int>(is_exact));
  }
  return census.FindOverflow(max_frames, sums[kRootStack].total);
}

/// Of a class that is left out, enough is kept for the layout to find that it does not fit.
Table<StackId, StackId> ChooseWideParts(const StackNodes& nodes, const StackWidths& widths,
                                        const WidthCensus::Overflow& overflow) {
  Table<StackId, StackId> parts(nodes.size());
  std::size_t wanted = overflow.visible ? SIZE_MAX : overflow.room + 1;
  for (std::uint32_t i = 1; i < nodes.size(); ++i) {
    const StackId id{i};
    const StackId parent = nodes[id].parent;
    const StackWidth width = widths[id];
    const bool is_last_class = wanted > 0 && width.width_class == overflow.width_class;
    if (is_last_class) wanted -= width.is_exact;
    const bool is_wide = is_last_class || width.width_class > overflow.width_class ||
                         (width.may_meet != 0 && parts[parent] == parent);
    parts[id] = is_wide ? id : parts[parent];
  }
  return parts;
}

}  // namespace

std::vector<StackId> WideParts(const Profile& profile, const std::vector<const Sample*>& samples,
                               const Table<ThreadId, std::uint32_t>& roots, const FrameNames& names,
                               std::size_t max_frames) {
  const StackNodes& nodes = profile.stacks().nodes;
  std::vector<StackId> parts;
  parts.reserve(samples.size());
  for (const Sample* sample : samples) parts.push_back(sample->stack);
  if (nodes.size() / 2 < max_frames) return parts;  // Too little to gain.

  StackWidths widths = FindMeetings(nodes, profile.frames.size(), names);
  const std::optional<WidthCensus::Overflow> overflow =
      Measure(nodes, samples, roots, max_frames, widths);
  if (!overflow) return parts;
  const Table<StackId, StackId> wide_parts = ChooseWideParts(nodes, widths, *overflow);
  for (StackId& part : parts) part = wide_parts[part];
  return parts;
}

}  // namespace fg
