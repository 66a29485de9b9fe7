#include "viewer/help.h"

#include <fmt/format.h>

#include <array>
#include <string_view>
#include <utility>

namespace fg::viewer {

Sheet HelpSheet() {
  static constexpr auto kKeys = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"1  2 or c  3 or F", "functions; callers and callees; flame graph"},
      {"4 or a  5 or A", "annotated source; assembly. `a` switches between them"},
      {"6 or x  i", "findings: what is slow, and why; notes on the input"},
      {"Enter  Esc Left", "open the row, or zoom into the frame; go back"},
      {"Up Down  j k", "move; with Left and Right in the flame graph"},
      {"Space b  d u  g G", "a page down, up; half a page; the start, the end"},
      {"/  n N", "search, by text or expression; next, previous match"},
      {"o", "sort by self cost, total cost or name"},
      {"z", "focus on the stacks through this function, or stop"},
      {"M", "show only my code, or all"},
      {"t", "choose a thread"},
      {"m  Tab", "choose a metric; the next metric"},
      {"+ - 0", "flame graph: zoom in, out a step, out fully"},
      {"H  Left Right", "listings: the next costliest line; scroll sideways"},
      {"s  S", "save what is on screen as SVG; as HTML"},
      {"p", "live: pause, or go on"},
      {"? h  q", "these keys; quit"},
  });
  std::vector<Sheet::Row> rows;
  rows.reserve(kKeys.size());
  for (const auto& [keys, meaning] : kKeys) {
    rows.push_back(Sheet::Text(fmt::format("{:<20}{}", keys, meaning)));
  }
  return Sheet::Of({{"Keys", Sheet::Content::kWords}}, std::move(rows));
}

Sheet TextSheet(const char* heading, const std::vector<std::string>& paragraphs, int columns) {
  std::vector<Sheet::Row> rows;
  for (const std::string& paragraph : paragraphs) {
    if (!rows.empty()) rows.push_back(Sheet::Text(""));
    for (std::string& line : Wrap(paragraph, columns - 2))
      rows.push_back(Sheet::Text(std::move(line)));
  }
  return Sheet::Of({{heading, Sheet::Content::kWords}}, std::move(rows));
}

}  // namespace fg::viewer
