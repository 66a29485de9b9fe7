#include "emitters/flame/wide_stacks.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

namespace fg {
namespace {

// A stack is one frame of the picture, exactly as wide as its total, unless it is drawn under
// several roots, where each frame is narrower, or meets another stack that looks the same.
//
// Its mark tells. That holds the numbers of its roots and their complements, joined by "or", so
// that the two overlap if roots differ.
constexpr int kRootBits = 15;
constexpr std::uint32_t kRootMask = (1U << kRootBits) - 1;
constexpr std::uint32_t kMayMeet = WideStacks::kWhole;

std::uint32_t MarkOfRoot(std::size_t root) {
  if (root > kRootMask) return kRootMask << kRootBits | kRootMask;
  return (~root & kRootMask) << kRootBits | root;
}

bool IsExact(std::uint32_t mark) {
  return (mark & (mark >> kRootBits | kMayMeet) & (kRootMask | kMayMeet)) == 0;
}

Table<ThreadId, std::uint32_t> MarksOfThreads(const View& view) {
  absl::flat_hash_map<std::string_view, std::size_t> roots;
  Table<ThreadId, std::uint32_t> marks;
  for (const Thread& thread : view.profile->threads) {
    std::string_view name;
    if (view.profile->info.thread_roots && !thread.name.empty()) name = RootName(view, thread.name);
    marks.Add(MarkOfRoot(roots.try_emplace(name, roots.size()).first->second));
  }
  return marks;
}

}  // namespace

StackWidths::StackWidths(const View& view)
    : profile_(*view.profile),
      totals_(profile_.stacks().nodes.size()),
      marks_(profile_.stacks().nodes.size()) {
  const Table<ThreadId, std::uint32_t> of_thread = MarksOfThreads(view);
  for (const Sample& sample : profile_.stacks().samples) {
    if (sample.metric != view.metric || sample.value <= 0) continue;
    totals_[sample.stack] += sample.value;
    marks_[sample.stack] |= of_thread[sample.thread];
  }
  const Table<StackId, StackNode>& nodes = profile_.stacks().nodes;
  for (auto i = static_cast<std::uint32_t>(nodes.size() - 1); i > 0; --i) {
    const StackId parent = nodes[StackId{i}].parent;
    totals_[parent] += totals_[StackId{i}];
    marks_[parent] |= marks_[StackId{i}];
  }
  // Neighbours mostly have one width, and would each wait for the same counter.
  std::array<WidthCensus, 4> lanes;
  for (std::uint32_t i = 1, size = nodes.size(); i < size; ++i) {
    lanes[i % lanes.size()].Add(totals_[StackId{i}], static_cast<int>(IsExact(marks_[StackId{i}])));
  }
  for (const WidthCensus& lane : lanes) census_.Add(lane);
}

void StackWidths::DiscountMeetings(const FrameNames& names) {
  Table<FrameId, std::uint32_t> shared(profile_.frames.size());
  for (const FrameId frame : shared.ids()) {
    shared[frame] = names.IsShared(names.Of(frame)) ? kMayMeet : 0;
  }
  if (std::ranges::count(shared, kMayMeet) == 0) return;
  const Table<StackId, StackNode>& nodes = profile_.stacks().nodes;
  for (std::uint32_t i = 1, size = nodes.size(); i < size; ++i) {
    const StackId id{i};
    if (((marks_[nodes[id].parent] | shared[nodes[id].frame]) & kMayMeet) == 0) continue;
    census_.Add(totals_[id], IsExact(marks_[id]) ? -1 : 0);
    marks_[id] |= kMayMeet;
  }
}

std::optional<WideStacks> StackWidths::Trim(const FrameNames& names, std::size_t max_frames) {
  const Table<StackId, StackNode>& nodes = profile_.stacks().nodes;
  if (nodes.size() / 2 < max_frames) return std::nullopt;  // Too little to gain.
  DiscountMeetings(names);
  const auto overflow = census_.FindOverflow(max_frames, totals_[kRootStack]);
  if (!overflow) return std::nullopt;

  // Of a class that is left out, enough is kept for the layout to find that it does not fit.
  std::size_t wanted = overflow->visible ? SIZE_MAX : overflow->room + 1;
  std::int64_t least = LeastWidthIn(overflow->width_class);
  const std::int64_t least_above = LeastWidthIn(overflow->width_class + 1);
  WideStacks wide{.parts = std::move(marks_)};  // Each mark is read, and then replaced.
  std::uint32_t* const parts = &wide.parts[kRootStack];
  parts[0] = WideStacks::kWhole;
  wide.nodes.reserve(2 * max_frames);
  wide.nodes.Add({});
  for (std::uint32_t i = 1, size = nodes.size(); i < size; ++i) {
    const auto [parent, frame] = nodes[StackId{i}];
    const std::int64_t total = totals_[StackId{i}];
    const std::uint32_t mark = parts[i];
    const std::uint32_t of_parent = parts[Index(parent)];
    parts[i] = of_parent & ~WideStacks::kWhole;
    const bool meets_kept = (mark & kMayMeet & of_parent) != 0;
    if (total < least && !meets_kept) continue;
    parts[i] = Index(wide.nodes.Add({StackId{parts[i]}, frame})) | WideStacks::kWhole;
    wanted -= static_cast<int>(total >= least) & static_cast<int>(total < least_above) &
              static_cast<int>(IsExact(mark));
    if (wanted == 0) least = least_above;
  }
  return wide;
}

}  // namespace fg
