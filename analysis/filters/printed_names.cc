#include "analysis/filters/printed_names.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/pattern.h"
#include "base/text.h"
#include "model/names.h"
#include "model/names/brief.h"
#include "model/names/familiar.h"
#include "model/names/namesakes.h"

namespace fg {
namespace {

constexpr std::string_view kCutMark = "…";

enum class NameFit : std::uint8_t { kNone, kPart, kWhole };

bool EndsScope(std::string_view head) {
  return head.empty() || head.ends_with("::") || Contains("./\\ ", head.substr(head.size() - 1));
}

NameFit FitOf(std::string_view spelling, std::string_view text) {
  if (spelling == text) return NameFit::kWhole;
  const bool lacks_start = ConsumePrefix(text, kCutMark);
  const bool lacks_end = ConsumeSuffix(text, kCutMark);
  for (std::size_t at = 0; (at = spelling.find(text, at)) != std::string_view::npos; ++at) {
    if ((lacks_start || EndsScope(spelling.substr(0, at))) &&
        (lacks_end || at + text.size() == spelling.size()))
      return NameFit::kPart;
  }
  return NameFit::kNone;
}

/// No spelling changes a word, so this rules out most functions at little cost.
std::string_view LongestWord(std::string_view text) {
  std::string_view longest;
  for (std::size_t start = 0, end = 0; end <= text.size(); ++end) {
    if (end < text.size() && (IsLetter(text[end]) || IsDigit(text[end]))) continue;
    if (end - start > longest.size()) longest = text.substr(start, end - start);
    start = end + 1;
  }
  return longest;
}

/// Those that fit best.
std::vector<FunctionId> FunctionsSpelled(const Profile& profile, std::string_view text) {
  const std::string_view word = LongestWord(text);
  const auto fit_of = [&](const std::string& name) {
    if (!Contains(name, word)) return NameFit::kNone;
    return std::max({FitOf(name, text), FitOf(StyleName(name, NameStyle::kNoArguments), text),
                     FitOf(StyleName(name, NameStyle::kShort), text),
                     FitOf(BriefSpelling(name), text)});
  };
  std::vector<FunctionId> found;
  if (text.empty()) return found;
  NameFit best = word.empty() ? NameFit::kWhole : NameFit::kPart;
  for (const FunctionId id : profile.functions.ids()) {
    const Function& function = profile.functions[id];
    NameFit fit = fit_of(function.name);
    if (const std::optional<std::string> familiar = FamiliarName(profile, function)) {
      const std::string in_full = FamiliarName(profile, function, true).value_or(*familiar);
      fit = std::max({fit, fit_of(*familiar), fit_of(in_full)});
    }
    if (fit > best) found.clear();
    best = std::max(best, fit);
    if (fit == best) found.push_back(id);
  }
  return found;
}

/// Takes off the last of what DistinctLabels adds to a name. Gives the module, file or excerpt that
/// it names, which is empty for a number or a caller.
std::optional<std::string_view> TakeDistinction(std::string_view& text) {
  const bool is_bracketed = text.ends_with(']') || text.ends_with(')');
  std::size_t at = text.rfind(text.ends_with("…]") ? " […" : text.ends_with(']') ? " [" : " (");
  if (!is_bracketed || at == std::string_view::npos) {
    at = text.rfind(" #");
    if (at == std::string_view::npos || !IsDigits(text.substr(at + 2))) at = text.rfind(" in ");
    if (at == std::string_view::npos) return std::nullopt;
    text = text.substr(0, at);
    return "";
  }
  const std::string_view inside = text.substr(at + 2, text.size() - at - 3);
  text = text.substr(0, at);
  return inside;
}

bool IsDistinguishedBy(const Profile& profile, const Function& function, std::string_view detail) {
  if (ConsumePrefix(detail, kCutMark) && ConsumeSuffix(detail, kCutMark))
    return Contains(function.name, detail);
  const std::string& file = profile.files[function.file];
  // With --lines, a label names a line of any file that the function has code from.
  return detail.empty() || Basename(profile.modules[function.module].path) == detail ||
         Basename(file) == detail || file == detail || WithoutLineSuffix(detail) != detail;
}

}  // namespace

FunctionSet FunctionsPrintedAs(const Profile& profile, std::string_view text) {
  std::vector<std::string_view> details;
  std::vector<FunctionId> found = FunctionsSpelled(profile, text);
  while (found.empty()) {
    const std::optional<std::string_view> detail = TakeDistinction(text);
    if (!detail) break;
    details.push_back(*detail);
    found = FunctionsSpelled(profile, text);
  }
  FunctionSet functions(profile.functions.size());
  for (const FunctionId id : found) {
    functions[id] = std::ranges::all_of(details, [&](std::string_view detail) {
      return IsDistinguishedBy(profile, profile.functions[id], detail);
    });
  }
  return functions;
}

bool HasPatternSyntax(std::string_view text) {
  return text.find_first_of("\\^$*+?()[]{}|") != std::string_view::npos;
}

void CheckFunctionPattern(const std::string& text, std::string_view flag) {
  const auto is_paired = [&](char open, char close) {
    return std::ranges::count(text, open) == std::ranges::count(text, close);
  };
  const bool may_be_name = Contains(text, kCutMark) ||
                           (is_paired('(', ')') && is_paired('[', ']') && !text.starts_with('*'));
  if (!may_be_name) static_cast<void>(Pattern(text, flag));
}

}  // namespace fg
