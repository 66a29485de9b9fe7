#include "parsers/joined_files.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "base/archive/members.h"
#include "base/text.h"
#include "model/names.h"
#include "model/names/module_name.h"
#include "model/schemas/two_columns.h"
#include "parsers/folded.h"
#include "parsers/perf_script/header_line.h"
#include "parsers/perf_script/perf_script.h"

namespace fg {
namespace {

/// Whether `text` is folded stacks that mean the same among the lines of other files. Lines with
/// two weights do not.
bool IsPlainFolded(std::string_view text) {
  if (SniffFolded(text.substr(0, kSniffBytes)) < Confidence::kLikely) return false;
  std::string_view line = TakeLine(text);
  return Contains(line, ";") && ParseDouble(TakeLastWord(line)) && !ParseDouble(TakeLastWord(line));
}

/// Whether `text` starts with a timed sample that has a call chain, and ends with a whole line.
bool IsPlainPerfScript(std::string_view text) {
  return text.ends_with('\n') && !text.starts_with('#') &&
         perf_script::SplitAtTime(TakeLine(text)) && text.starts_with('\t');
}

/// Whether a sum might have found that two of these events, modules or functions are one.
bool NeedsMatching(const Profile& profile) {
  std::set<std::string> names;
  const auto has_other_spellings = [&](const Module& module) {
    return module.kind == ModuleKind::kJit || !names.emplace(StableModuleName(module.path)).second;
  };
  const auto has_signature = [](const Function& function) {
    return function.module != kNoModule &&
           StyleName(Demangle(function.name), NameStyle::kNoArguments) != function.name;
  };
  return profile.metrics.size() > 1 || std::ranges::any_of(profile.modules, has_other_spellings) ||
         std::ranges::any_of(profile.functions, has_signature);
}

}  // namespace

bool CanBeJoined(const Parser& parser) {
  return parser.parse == kFoldedParser.parse || parser.parse == kPerfScriptParser.parse;
}

std::optional<Profile> ReadJoined(std::span<const std::string> paths, const Parser& parser,
                                  ReadOptions options) {
  constexpr std::size_t kMostBytes = 32 << 20;  // Files may be compressed.
  const auto is_plain = parser.parse == kFoldedParser.parse ? IsPlainFolded : IsPlainPerfScript;
  std::string text;
  std::vector<char> block(kSniffBytes);
  try {
    for (const std::string& path : paths) {
      Input input = Input::Open(path);
      if (IsArchive(input)) return std::nullopt;
      const std::size_t start = text.size();
      while (const std::size_t size = input.Read(block)) {
        if (text.append(block.data(), size).size() > kMostBytes) return std::nullopt;
      }
      if (!is_plain(std::string_view(text).substr(start))) return std::nullopt;
      if (start == 0) text.reserve(std::min(text.size() * paths.size() * 5 / 4, kMostBytes));
      text.push_back('\n');
    }
    options.format = parser.name;
    Input input = Input::FromBytes(std::move(text));
    Profile profile = ReadProfile(input, options);
    if (!profile.notes.empty() || HasTwoColumns(profile) || NeedsMatching(profile)) return {};
    profile.info.inputs = std::ssize(paths);
    return profile;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace fg
