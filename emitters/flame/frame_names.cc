#include "emitters/flame/frame_names.h"

#include <xxhash.h>

#include <array>
#include <tuple>
#include <utility>

#include "analysis/labels.h"
#include "base/parallel_rows.h"
#include "base/text.h"

namespace fg {
namespace {

/// Removes the suffix by which an off-wake profile tells the waker's frames.
bool TakeWakerSuffix(std::string& text) {
  std::string_view name = text;
  if (!ConsumeSuffix(name, "_[w]") || name.empty()) return false;
  text.resize(name.size());
  return true;
}

std::vector<FlameName> NamesOf(const View& view, const std::vector<FrameId>& frames) {
  const Profile& profile = *view.profile;
  std::vector<FlameName> names(frames.size());
  std::vector<std::string> texts = TextOfEachRow(frames.size(), [&](std::size_t row) {
    const Frame& frame = profile.frames[frames[row]];
    names[row].kind =
        frame.inlined ? KindOfFunction(profile, frame.function) : KindOfFrame(profile, frames[row]);
    return FunctionLabel(view, frame.function);
  });
  const auto paths = SharedModulePaths(profile);
  for (std::size_t row = 0; row < frames.size(); ++row) {
    const Frame& frame = profile.frames[frames[row]];
    const Function& function = profile.functions[frame.function];
    FlameName& name = names[row];
    name.text = std::move(texts[row]);
    name.module_path = paths[function.module];
    name.bottleneck = function.marked;
    name.inlined = frame.inlined;
    name.is_waker = TakeWakerSuffix(name.text);
  }
  return names;
}

auto Looks(const FlameName& name) {
  return std::tuple(std::string_view(name.text), name.module(), name.kind, name.is_code,
                    name.bottleneck, name.is_waker, name.inlined);
}

}  // namespace

std::string FrameLabel(const View& view, FunctionId function) {
  std::string label = FunctionLabel(view, function);
  TakeWakerSuffix(label);
  return label;
}

FrameNames::FrameNames(const View& view, bool by_function, std::vector<FlameName>& names)
    : view_(view),
      by_function_(by_function),
      names_(names),
      shared_(names.size()),
      functions_(names.size()) {
  const Profile& profile = *view.profile;
  names_.reserve(names_.size() + profile.functions.size());
  // A function has many frames where lines or addresses were kept, but only a few looks.
  Table<FunctionId, std::array<std::uint32_t, 5>> known(profile.functions.size());
  std::vector<FrameId> examples;  // One for each look. `known` counts them from 1.
  std::vector<std::uint32_t> look_of_frame;
  for (const FrameId id : profile.frames.ids()) {
    const Frame& frame = profile.frames[id];
    std::uint32_t& look =
        known[frame.function]
             [static_cast<std::size_t>(frame.inlined ? FrameMark::kInlined : frame.mark)];
    if (look == 0) {
      examples.push_back(id);
      look = examples.size();
    }
    look_of_frame.push_back(look - 1);
  }
  std::vector<FlameName> looks = NamesOf(view, examples);

  std::vector<std::uint32_t> name_of_look(looks.size());
  for (const FrameId id : profile.frames.ids()) {
    const std::uint32_t look = look_of_frame[Index(id)];
    std::uint32_t& name = name_of_look[look];
    if (name == 0) name = Intern(std::move(looks[look]), profile.frames[id].function);
    if (name < shared_.size()) shared_[name] = true;
    shared_.resize(names_.size());
    of_frame_.Add(name);
  }
}

std::uint32_t FrameNames::OfHeading(const std::string& text) {
  return Intern({.text = RootName(view_, text), .is_code = false}, std::nullopt);
}

std::uint32_t FrameNames::Intern(FlameName name, std::optional<FunctionId> function) {
  const std::uint64_t seed = by_function_ && function
                                 ? Index(*function)
                                 : XXH3_64bits(name.module().data(), name.module().size());
  const std::uint64_t hash = XXH3_64bits_withSeed(name.text.data(), name.text.size(), seed);
  const std::uint32_t row = index_.FindOrAdd(hash, names_.size(), [&](std::uint32_t other) {
    return Looks(names_[other]) == Looks(name) && (!by_function_ || functions_[other] == function);
  });
  if (row == names_.size()) {
    names_.push_back(std::move(name));
    functions_.push_back(function);
  }
  return row;
}

}  // namespace fg
