#include "parsers/json/indexed_stacks.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/common/places.h"

namespace fg {
namespace {

/// No table has so many frames that the largest id is in it.
FrameId IndexAsFrame(std::int64_t index) {
  return FrameId{static_cast<std::uint32_t>(std::min<std::int64_t>(index, INT32_MAX))};
}

}  // namespace

FrameId IndexedStacks::ParseIndex(std::string_view text, const JsonStream& json) {
  const std::int64_t index = json.Integer(text, "the index of a frame");
  if (index < 0) throw json.ErrorHere(fmt::format("{} is not the index of a frame", Excerpt(text)));
  return IndexAsFrame(index);
}

JsonScope IndexedStacks::IndexScope(const JsonStream& json) {
  return {.on_value = [this, &json](auto, auto text) { PushFrame(path_, ParseIndex(text, json)); },
          .on_naturals =
              [this](std::span<const std::int64_t> indexes) {
                for (const std::int64_t index : indexes) path_.push_back(IndexAsFrame(index));
                CheckStackDepth(path_.size());
              }};
}

StackId IndexedStacks::TakeRootFirst() {
  if (path_.empty()) return kRootStack;
  const std::string_view bytes(reinterpret_cast<const char*>(path_.data()),
                               path_.size() * sizeof(FrameId));
  const StackId stack = by_path_.Get(bytes, [&] { return tree_.Add(path_); });
  path_.clear();
  return stack;
}

StackId IndexedStacks::TakeLeafFirst() {
  std::ranges::reverse(path_);
  return TakeRootFirst();
}

Table<StackId, std::optional<StackId>> IndexedStacks::Resolve(std::span<const FrameId> frames,
                                                              ProfileBuilder& out) const {
  Table<StackId, std::optional<StackId>> stacks(tree_.nodes().size());
  for (const StackId id : stacks.ids()) {
    const StackNode& node = tree_.nodes()[id];
    const std::optional<StackId> parent = stacks[node.parent];
    if (id == kRootStack) {
      stacks[id] = kRootStack;
    } else if (parent && Index(node.frame) < frames.size()) {
      stacks[id] = out.AddStack(*parent, frames[Index(node.frame)]);
    }
  }
  return stacks;
}

}  // namespace fg
