#include "parsers/folded_stacks.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "base/limits.h"

namespace fg {
namespace {

std::size_t CommonBytes(std::string_view one, std::string_view other) {
  constexpr std::size_t kStride = 16;
  const std::size_t most = std::min(one.size(), other.size());
  std::size_t same = 0;
  while (same + kStride <= most && std::memcmp(&one[same], &other[same], kStride) == 0) {
    same += kStride;
  }
  while (same < most && one[same] == other[same]) ++same;
  return same;
}

}  // namespace

void FoldedStacks::Clear() {
  previous_ = {};
  steps_.resize(1);
  unshared_.clear();
  steps_taken_ = 0;
}

std::size_t FoldedStacks::Hash::operator()(std::string_view text) const {
  return XXH3_64bits(text.data(), text.size());
}

inline FoldedStacks::NameId FoldedStacks::NameOf(std::string_view text) {
  if (const auto known = ids_.find(text); known != ids_.end()) return known->second;
  char* const copy = static_cast<char*>(texts_.allocate(text.size() + 1, 1));
  text = {copy, text.copy(copy, text.size())};
  frames_.Add(kNoFrame);
  return ids_[text] = names_.Add(text);
}

void FoldedStacks::Split(std::string_view text) {
  ends_.erase(std::ranges::lower_bound(ends_, CommonBytes(text, previous_)), ends_.end());
  previous_ = text;
  const std::size_t shared = ends_.size();
  for (std::size_t start = ends_.empty() ? 0 : ends_.back() + 1;
       start < text.size() && ends_.size() <= kMaxStackDepth; start = ends_.back() + 1) {
    ends_.push_back(std::min(text.find(';', start), text.size()));
    unshared_.push_back(NameOf(text.substr(start, ends_.back() - start)));
  }
  steps_.push_back({shared, unshared_.size()});
}

inline FrameId FoldedStacks::FrameOf(NameId name, ProfileBuilder& out) {
  FrameId& frame = frames_[name];
  if (frame != kNoFrame) return frame;
  const std::string_view text = names_[name];
  const FunctionId function = out.AddFunction(text);
  if (!out.profile().functions[function].verbatim) {
    out.AddFunction({.name = std::string(text), .verbatim = true});
  }
  return frame = out.AddFrame({.function = function});
}

StackId FoldedStacks::InternNext(ProfileBuilder& out) {
  const std::size_t start = steps_[steps_taken_].end;
  const auto [shared, end] = steps_[++steps_taken_];
  CheckStackDepth(shared + end - start);
  stacks_.resize(shared);
  StackId stack = stacks_.empty() ? kRootStack : stacks_.back();
  for (std::size_t i = start; i < end; ++i) {
    stacks_.push_back(stack = out.AddStack(stack, FrameOf(unshared_[i], out)));
  }
  return stack;
}

StackId FoldedStacks::Add(std::string_view text, ProfileBuilder& out) {
  Split(text);
  const StackId stack = InternNext(out);
  Clear();
  previous_ = copy_of_previous_ = text;
  return stack;
}

}  // namespace fg
