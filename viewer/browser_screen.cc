#include <fmt/format.h>

#include <array>
#include <string_view>

#include "base/text.h"
#include "model/units.h"
#include "viewer/browser.h"

namespace fg::viewer {
namespace {

constexpr int kTabsRow = 2;

std::string_view Hints(const Place& place) {
  switch (place.page) {
    case Page::kFunctions:
      return "? keys  Enter callers  a source  / search  z focus  M my code  s save  q quit";
    case Page::kCalls:
      return "? keys  Enter follow  Esc back  a source  z focus  s save  q quit";
    case Page::kFlame:
      return "? keys  arrows move  Enter zoom  Esc back  c callers  / search  s save  q quit";
    case Page::kSource:
      return "? keys  H next costliest  a assembly  / search  Esc back  q quit";
    case Page::kAssembly:
      return "? keys  H next costliest  a source  / search  Esc back  q quit";
    case Page::kFindings:
      return "? keys  Enter focus on it  a source  Esc back  q quit";
    case Page::kThreads:
    case Page::kMetrics:
      return "Enter choose  / search  Esc back";
    default:
      return "Esc back";
  }
}

/// Writes `right` at the end of a row, and as much of `left` as then fits.
void WriteBoth(int row, std::string_view left, std::string_view right, Style style, Grid& grid) {
  const int room = grid.size().columns - 2 - Columns(right);
  grid.Write(row, 1, Clip(left, room - (right.empty() ? 0 : 2)), style);
  grid.Write(row, room + 1, right, style);
}

}  // namespace

Grid Browser::Draw() const {
  Grid grid(size_);
  DrawHeading(grid);
  if (place_.page == Page::kFlame && opened_) {
    opened_->subject->Flame().Draw(place_.flame, place_.search, kTabsRow + 1, BodySize().rows,
                                   grid);
  } else if (sheet_.size > 0) {
    DrawSheet(sheet_, place_.scroll, kTabsRow + 1, BodySize().rows, grid);
  } else {
    const char* why = !opened_                ? "No samples in the last few seconds."
                      : place_.search.empty() ? "Nothing has a cost here; Esc goes back."
                                              : "No function matches.";
    grid.Write(kTabsRow + 2, 1, why);
  }
  DrawStatus(grid);
  return grid;
}

void Browser::DrawHeading(Grid& grid) const {
  constexpr std::array<std::string_view, 6> kTabs{"Functions", "Callers",  "Flame",
                                                  "Source",    "Assembly", "Findings"};
  std::vector<std::string> title{"fg-view", opened_ ? opened_->subject->Title() : "",
                                 options_.name};
  std::erase(title, "");
  std::vector<std::string> state;
  const bool is_held = paused_ || place_.page > Page::kFlame;
  if (options_.live) state.emplace_back(has_ended_ ? "ended" : is_held ? "paused" : "live");
  if (const std::size_t notes = opened_ ? opened_->subject->Notes().size() : 0; notes > 0) {
    state.push_back("i: " + Plural(static_cast<std::int64_t>(notes), "note"));
  }
  grid.Fill(0, 0, size_.columns, {Tone::kBar});
  WriteBoth(0, Join(title, " · "), Join(state, " · "), {Tone::kBar}, grid);

  // What was chosen must stay in sight where the caption is too long, so it leads.
  std::vector<std::string> caption;
  if (opened_) {
    const std::string whole = opened_->subject->Caption();
    const Choice& choice = place_.choice;
    if (Columns(whole) > size_.columns - 2) {
      if (!choice.thread.empty()) caption.push_back("thread: " + choice.thread);
      if (choice.focus) caption.push_back("focus: " + FitLabel(choice.focus->name, 24));
      if (choice.my_code) caption.emplace_back("own code");
    }
    caption.push_back(whole);
  }
  WriteBoth(1, Join(caption, " · "), "", {}, grid);

  int column = 0;
  for (std::size_t i = 0; i < kTabs.size(); ++i) {
    const bool is_open = static_cast<std::size_t>(place_.page) == i;
    const std::string tab =
        fmt::format("{}{} {}{}", is_open ? '[' : ' ', i + 1, kTabs[i], is_open ? ']' : ' ');
    column = grid.Write(kTabsRow, column, tab, {is_open ? Tone::kStrong : Tone::kFaint});
  }
}

void Browser::DrawStatus(Grid& grid) const {
  const int last = size_.rows - 1;
  std::vector<std::string> counts{matches_, sheet_.note};
  if (!place_.search.empty() && !before_typing_)
    counts.insert(counts.begin(), Clip("/" + place_.search, size_.columns / 5));
  std::erase(counts, "");
  const std::string right = Join(counts, " · ");
  const int room = size_.columns - 4 - Columns(right);
  std::string selected;
  if (place_.page == Page::kFlame && opened_) {
    selected = opened_->subject->Flame().Describe(place_.flame, room);
  } else if (const auto function = Selected(); function && !place_.IsOverlay()) {
    selected = FitLabel(function->name, std::max(room, 1));
  }
  grid.Fill(last - 1, 0, size_.columns, {Tone::kBar});
  WriteBoth(last - 1, selected, right, {Tone::kBar}, grid);

  grid.Fill(last, 0, size_.columns, {});
  if (before_typing_) {
    const std::string typed = "/" + place_.search;
    const int end = grid.Write(last, std::min(size_.columns - 1 - Columns(typed), 0), typed);
    grid.Write(last, end, " ", {.cursor = true});
    grid.Write(last, end + 2, message_, {Tone::kFaint});
  } else if (message_.empty()) {
    grid.Write(last, 1, Hints(place_), {Tone::kFaint});
  } else {
    // A message says what to do at its end, so a long one takes more rows.
    const std::vector<std::string> lines = Wrap(message_, size_.columns - 2);
    int row = last + 1 - static_cast<int>(lines.size());
    for (const std::string& line : lines) {
      grid.Fill(row, 0, size_.columns, {});
      grid.Write(row++, 1, line, {Tone::kWarm});
    }
  }
}

}  // namespace fg::viewer
