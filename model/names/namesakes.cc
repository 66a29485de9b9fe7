#include "model/names/namesakes.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <tuple>
#include <utility>

#include "base/text.h"
#include "model/merge.h"

namespace fg {
namespace {

/// A function's name without the suffix, its file and its line.
using NamesakeKey = std::tuple<std::string, std::string, std::uint32_t>;
using NamesakeKeys = absl::flat_hash_set<NamesakeKey>;

bool MayBeNamesake(const Profile& profile, const Frame& frame) {
  return frame.line != 0 && profile.functions[frame.function].verbatim;
}

void CollectSuffixed(const Profile& profile, NamesakeKeys& suffixed) {
  for (const Frame& frame : profile.frames) {
    if (!MayBeNamesake(profile, frame)) continue;
    const Function& function = profile.functions[frame.function];
    if (std::string_view name = function.name; ConsumeSuffix(name, NameWithLine("", frame.line))) {
      suffixed.emplace(name, profile.files[function.file], frame.line);
    }
  }
}

void AddSuffixes(const NamesakeKeys& suffixed, Profile& profile) {
  const std::size_t functions = profile.functions.size();
  for (Frame& frame : profile.frames) {
    if (!MayBeNamesake(profile, frame)) continue;
    Function function = profile.functions[frame.function];
    if (!suffixed.contains({function.name, profile.files[function.file], frame.line})) continue;
    function.name = NameWithLine(function.name, frame.line);
    frame.function = profile.functions.Add(std::move(function));
  }
  if (profile.functions.size() == functions) return;
  Rebuild(profile);
}

}  // namespace

std::string NameWithLine(std::string_view name, std::uint32_t line) {
  return fmt::format("{}:{}", name, line);
}

std::string_view WithoutLineSuffix(std::string_view name) {
  for (int part = 0; part < 2; ++part) {
    const std::size_t colon = name.find_last_not_of("0123456789");
    if (colon == std::string_view::npos || colon == 0 || colon + 1 == name.size() ||
        name[colon] != ':')
      break;
    name = name.substr(0, colon);
  }
  return name;
}

void AgreeOnNamesakes(std::span<Profile> profiles) {
  NamesakeKeys suffixed;
  for (const Profile& profile : profiles) CollectSuffixed(profile, suffixed);
  if (suffixed.empty()) return;
  for (Profile& profile : profiles) {
    if (profile.has_stacks()) AddSuffixes(suffixed, profile);
  }
}

}  // namespace fg
