#include "emitters/title.h"

#include <fmt/format.h>

#include <set>

#include "base/escape.h"
#include "base/text.h"

namespace fg {
namespace {

/// Without the program's folder, and without the arguments that would not fit in a heading.
std::string BriefCommand(std::string_view command) {
  constexpr std::size_t kMostBytes = 56;
  std::string brief(TruncateUtf8(Basename(TakeWord(command)), kMostBytes));
  for (const std::string_view word : SplitWords(command)) {
    if (brief.size() + word.size() >= kMostBytes) return brief + " …";
    brief.append(" ").append(word);
  }
  return brief;
}

}  // namespace

std::string PictureTitle(std::string_view kind, std::string_view program, const Metric& metric) {
  constexpr std::size_t kMostBytes = 40;
  const std::string_view subject = program.empty() ? kind : program;
  const bool is_named = !metric.name.empty() && metric.name != "samples" && metric.name != "weight";
  if (!is_named) return std::string(subject);
  return fmt::format("{} — {}", subject, TruncateUtf8(metric.name, kMostBytes));
}

std::string ProgramOf(const Profile& profile) {
  if (!Trim(profile.info.command).empty()) return BriefCommand(profile.info.command);
  std::set<std::string_view> names;
  for (const Thread& thread : profile.threads) {
    if (!thread.name.empty() && names.size() < 2) names.insert(thread.name);
  }
  if (names.size() != 1) {
    names.clear();
    for (const Module& module : profile.modules) {
      if (module.kind == ModuleKind::kOwn && names.size() < 2) names.insert(Basename(module.path));
    }
  }
  return names.size() == 1 ? BriefCommand(*names.begin()) : "";
}

}  // namespace fg
