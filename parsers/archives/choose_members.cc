#include "parsers/archives/choose_members.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <utility>

#include "base/text.h"

namespace fg {
namespace {

struct JudgedMember {
  std::string path;
  const Parser* parser = nullptr;  ///< Null for an empty file too.
  Confidence confidence = Confidence::kNo;
};

/// The one before that of the compression.
std::string ExtensionOf(std::string_view path) {
  for (const char* packing : {".gz", ".zst", ".xz", ".bz2"}) ConsumeSuffix(path, packing);
  return ToLower(std::filesystem::path(path).extension().string());
}

bool IsNamedAsProse(const std::string& path) {
  constexpr std::array<std::string_view, 5> kExtensions = {".log", ".md", ".yml", ".yaml", ".cfg"};
  return std::ranges::count(kExtensions, ExtensionOf(path)) > 0 ||
         ToLower(Basename(path)).starts_with("readme");
}

bool IsNamedAfter(const Parser& parser, const std::string& path) {
  const std::string name = ToLower(Basename(path));
  const std::vector<std::string_view> aliases = SplitWords(parser.aliases);
  return Contains(name, parser.name) ||
         std::ranges::any_of(aliases, [&](auto alias) { return Contains(name, alias); });
}

JudgedMember Judge(const std::string& path, const ReadOptions& options) {
  // macOS keeps the attributes of NAME in ._NAME.
  if (Basename(path).starts_with("._")) return {path};
  const Parser* const named =
      options.format.empty() ? nullptr : &FindParser(options.format, options.parsers);
  try {
    Input input = Input::Open(path);
    const std::string_view head = input.Peek(kSniffBytes);
    if (Trim(head).empty()) return {path, nullptr, Confidence::kPossible};
    const Parser* parser = DetectParser(head, options.parsers);
    if (parser == nullptr || parser->summary.empty()) return {path};
    const Confidence confidence = parser->sniff(head);
    // `-f perf` is fair for perf.data.
    if (named != nullptr && !parser->name.starts_with(named->name)) {
      if (named->sniff(head) < std::min(confidence, Confidence::kLikely)) return {path};
      parser = named;
    }
    return {path, parser, confidence};
  } catch (const Error&) {
    return {path, nullptr, Confidence::kCertain};  // Reading it will tell of the fault.
  }
}

}  // namespace

std::vector<std::string> TakeNonProfiles(std::vector<std::string>& paths,
                                         const ReadOptions& options) {
  std::vector<JudgedMember> members;
  std::set<std::string> sure_extensions;
  for (const std::string& path : std::exchange(paths, {})) {
    JudgedMember& member = members.emplace_back(Judge(path, options));
    if (member.confidence == Confidence::kPossible && member.parser != nullptr &&
        IsNamedAfter(*member.parser, path)) {
      member.confidence = Confidence::kLikely;
    }
    if (member.confidence >= Confidence::kLikely) sure_extensions.insert(ExtensionOf(path));
  }
  const auto is_profile = [&](const JudgedMember& member) {
    if (member.confidence != Confidence::kPossible) return member.confidence != Confidence::kNo;
    if (IsNamedAsProse(member.path)) return false;
    return sure_extensions.empty() ? member.parser != nullptr
                                   : sure_extensions.contains(ExtensionOf(member.path));
  };
  std::vector<std::string> others;
  for (const JudgedMember& member : members) {
    (is_profile(member) ? paths : others).push_back(member.path);
  }
  return others;
}

}  // namespace fg
