#include "model/names/fit_distinct.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/escape.h"
#include "model/names.h"

namespace fg {
namespace {

constexpr std::size_t kExcerptBytes = 24;

std::size_t CommonBytes(std::string_view a, std::string_view b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

std::string WithEnding(std::string_view name, const std::string& ending, std::size_t characters) {
  const std::size_t room = characters - std::min(characters, CountCharacters(ending));
  return FitLabel(name, room) + ending;
}

}  // namespace

std::string_view ExcerptAt(std::string_view name, std::size_t at) {
  const std::size_t before = name.substr(0, at).find_last_of("<>, :");
  std::size_t start = before == std::string_view::npos ? 0 : before + 1;
  if (at - start > kExcerptBytes / 2) start = TruncateUtf8(name, at - kExcerptBytes / 2).size();
  const std::size_t end = name.find_first_of("<>,", at + 1);
  return TruncateUtf8(name.substr(start, end - start), kExcerptBytes);
}

std::vector<std::string> FitDistinct(const std::vector<std::string>& names,
                                     std::size_t max_characters) {
  std::map<std::string, std::set<std::string_view>> lookalikes;
  for (const std::string& name : names) lookalikes[FitLabel(name, max_characters)].insert(name);

  std::map<std::string_view, std::string> fitted;
  std::set<std::string> taken;
  for (const auto& [label, group] : lookalikes) taken.insert(label);
  for (const auto& [label, group] : lookalikes) {
    int number = 0;
    for (auto name = group.begin(); name != group.end(); ++name) {
      std::string& text = fitted[*name] = label;
      if (group.size() == 1 || label == *name) continue;
      // In sorted order, the most similar name is a neighbour.
      const auto next = std::next(name);
      const std::size_t at =
          std::max(name == group.begin() ? 0 : CommonBytes(*name, *std::prev(name)),
                   next == group.end() ? 0 : CommonBytes(*name, *next));
      const std::string_view word = TruncateUtf8(ExcerptAt(*name, at), max_characters / 3);
      text = WithEnding(*name, fmt::format(" […{}…]", word), max_characters);
      while (!taken.insert(text).second)
        text = WithEnding(*name, fmt::format(" #{}", ++number), max_characters);
    }
  }
  std::vector<std::string> labels;
  labels.reserve(names.size());
  for (const std::string& name : names) labels.push_back(fitted[name]);
  return labels;
}

}  // namespace fg
