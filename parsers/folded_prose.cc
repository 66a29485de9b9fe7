#include "parsers/folded_prose.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace fg {
namespace {

bool EndsLikeLabel(std::string_view text) { return text.ends_with(':') || text.ends_with('='); }

/// Several words, or one with a capital, as in "Total"; and nothing that names of code have.
bool ReadsLikeProse(std::string_view text) {
  if (EndsLikeLabel(text)) return true;
  if (text.empty() || text.ends_with(')') || text.ends_with(']') || Contains(text, "::"))
    return false;
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  return Contains(text, " ") || (text.size() > 1 && text[0] >= 'A' && text[0] <= 'Z' &&
                                 std::all_of(text.begin() + 1, text.end(), is_small));
}

}  // namespace

void ProseFinder::Add(std::string_view line, std::string_view stack, Position at) {
  const std::string_view root = stack.substr(0, stack.find(';'));
  const bool has_callees = root.size() < stack.size();
  if (has_callees && !(EndsLikeLabel(stack) && Contains(stack, "; "))) {
    if (roots_.empty() || root != last_root_) last_root_ = *roots_.emplace(root).first;
  } else if (ReadsLikeProse(stack)) {
    Suspect& suspect = suspects_[std::string(stack)];
    if (suspect.count++ == 0) suspect = {at, std::string(Trim(line)), 1};
  }
}

void ProseFinder::Report(std::string_view input_name, ProfileBuilder& out) const {
  constexpr std::size_t kMostNamed = 4;
  std::vector<const Suspect*> strays;
  for (const auto& [stack, suspect] : suspects_) {
    // With two weights, the first is still on the end of the stack.
    std::string_view name = stack;
    const bool is_root =
        roots_.contains(stack) || (ParseDouble(TakeLastWord(name)) &&
                                   (roots_.contains(Trim(name)) || !ReadsLikeProse(Trim(name))));
    if (EndsLikeLabel(stack) || (!roots_.empty() && !is_root)) strays.push_back(&suspect);
  }
  std::ranges::sort(strays, {}, [](const Suspect* stray) { return stray->first.line; });
  std::int64_t unnamed = 0;
  for (std::size_t i = 0; i < strays.size(); ++i) {
    if (i >= kMostNamed) {
      unnamed += strays[i]->count;
      continue;
    }
    const ParseError doubt(
        input_name, strays[i]->first,
        fmt::format("{} is counted as a stack and its weight; if it is a message "
                    "of the program, remove it",
                    Excerpt(strays[i]->line)));
    out.Report(DiagnosticCode::kAmbiguousInput, doubt.what(), strays[i]->count, strays[i]->first);
  }
  if (unnamed > 0) {
    out.Report(DiagnosticCode::kAmbiguousInput,
               fmt::format("{}: {} more of the lines may be messages too", input_name, unnamed),
               unnamed, strays[kMostNamed]->first);
  }
}

}  // namespace fg
