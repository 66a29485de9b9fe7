#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/atomic_file.h"
#include "base/errors.h"
#include "base/escape.h"
#include "base/text.h"
#include "emitters/flame/flame.h"
#include "viewer/browser.h"
#include "viewer/search.h"

namespace fg::viewer {
namespace {

std::string UnusedPath(const std::string& start, std::string_view extension) {
  std::string path = fmt::format("{}{}", start, extension);
  std::error_code ignored;
  for (int i = 2; std::filesystem::exists(std::filesystem::symlink_status(path, ignored)); ++i) {
    path = fmt::format("{}-{}{}", start, i, extension);
  }
  return path;
}

}  // namespace

void Browser::Press(Key key) {
  message_.clear();
  try {
    if (before_typing_) {
      Type(key);
    } else if (!opened_ || !PressForPage(key)) {
      PressAnywhere(key);
    }
    Settle();
    if (while_paused_) Update(*std::exchange(while_paused_, std::nullopt));
  } catch (const Error& error) {
    message_ = error.what();
  }
}

/// The page follows each letter.
void Browser::Type(Key key) {
  Place place = place_;
  if (key == kEnter || key == kUp || key == kDown) {
    if (place.search != before_typing_->search && !place.IsOverlay()) {
      history_.push_back(*before_typing_);
    }
    before_typing_.reset();
    return;
  }
  if (key == kEscape || (key == kBackspace && place.search.empty())) {
    return Show(*std::exchange(before_typing_, std::nullopt), Cursor::kKeep);
  }
  if (key == kBackspace) {
    place.search.resize(TruncateUtf8(place.search, place.search.size() - 1).size());
  } else if (key == Control('u')) {
    place.search.clear();
  } else if (key >= ' ' && key < kUp) {
    AppendUtf8(key, place.search);
  }
  if (place.page == Page::kFunctions) {
    place.function.reset();
    Show(std::move(place), Cursor::kSeek);
  } else if (place.page == Page::kFlame) {
    Show(std::move(place), Cursor::kKeep);
  } else {
    place_.search = std::move(place.search);
    place_.scroll = before_typing_->scroll;
    FindRow(place_.scroll.row, 1);
  }
}

bool Browser::PressForPage(Key key) {
  if (place_.page != Page::kFlame) return PressInSheet(key);
  Place place = place_;
  if (!opened_->subject->Flame().Press(key, BodySize(), place.search, place.flame)) return false;
  if (place.flame.zoom != place_.flame.zoom) place.flame.top = 0;
  if (key == kEnter && place.flame.zoom != place_.flame.zoom) history_.push_back(place_);
  place_ = std::move(place);
  return true;
}

bool Browser::PressInSheet(Key key) {
  constexpr int kSideways = 16;
  Scroll& scroll = place_.scroll;
  if (const std::optional<int> rows = RowsMoved(key, BodySize().rows)) {
    scroll.row += *rows;
    if (std::abs(*rows) > 1 || place_.page >= Page::kNotes) scroll.top += *rows;
  } else if (place_.IsListing() && (key == kRight || (key == kLeft && scroll.left > 0))) {
    scroll.left += key == kRight ? kSideways : -kSideways;
  } else if (place_.IsListing() && key == 'H') {
    FindNextCostliest();
  } else if (key == kEnter || key == kRight) {
    OpenRow();
  } else if (key == 'n' || key == 'N') {
    const int step = key == 'n' ? 1 : -1;
    FindRow(scroll.row + step, step);
  } else {
    return false;
  }
  return true;
}

void Browser::PressAnywhere(Key key) {
  Choice choice = place_.choice;
  switch (key) {
    case 'q':
    case 'Q':
      if (place_.IsOverlay()) return Back();
      has_quit_ = true;
      return;
    case kEscape:
    case kBackspace:
    case kLeft:
      return Back();
    case '?':
    case 'h':
      return place_.page == Page::kHelp ? Back() : GoTo(Page::kHelp);
    case 'p':
      paused_ = options_.live && !paused_;
      return;
    default:
      if (!opened_) return;
  }
  switch (key) {
    case '1':
      return GoTo(Page::kFunctions);
    case '2':
    case 'c':
      return GoTo(Page::kCalls);
    case '3':
    case 'F':
      return GoTo(Page::kFlame);
    case '4':
      return GoTo(Page::kSource);
    case 'a':
      return Annotate();
    case '5':
    case 'A':
      return GoTo(Page::kAssembly);
    case '6':
    case 'x':
      return GoTo(Page::kFindings);
    case 't':
      return GoTo(Page::kThreads);
    case 'm':
      return GoTo(Page::kMetrics);
    case 'i':
      return GoTo(Page::kNotes);
    case kTab:
      return NextMetric();
    case 'z':
      if (!Selected() && !choice.focus) throw Error("select a function first");
      choice.focus = Selected() == choice.focus ? std::nullopt : Selected();
      return Choose(choice);
    case 'M':
      choice.my_code = !choice.my_code;
      return Choose(choice);
    case 'o': {
      if (place_.page != Page::kFunctions) return;
      Place place = place_;
      place.order = static_cast<Order>((static_cast<int>(place.order) + 1) % 3);
      place.function.reset();
      return Show(std::move(place), Cursor::kSeek);
    }
    case '/':
      before_typing_ = place_;
      if (!place_.search.empty()) Type(Control('u'));
      return;
    case 's':
    case 'S':
      return Save(key == 'S');
    default:
      return;
  }
}

void Browser::OpenRow() {
  if (sheet_.size == 0) return;
  const Sheet::Row row = sheet_.row(place_.scroll.row);
  if (row.choice) return Choose(*row.choice);
  if (place_.IsOverlay()) return Back();
  if (place_.page == Page::kCalls && row.function == place_.function) return Annotate();
  if (row.function) GoTo(Page::kCalls);
}

/// As in perf report, a function without source shows its instructions.
void Browser::Annotate() {
  if (place_.page == Page::kSource) return GoTo(Page::kAssembly);
  try {
    GoTo(Page::kSource);
  } catch (const Error& no_source) {
    message_ = no_source.what();
    try {
      GoTo(Page::kAssembly);
    } catch (const Error&) {
      return;  // The first reason is the one to tell.
    }
  }
}

void Browser::FindRow(int from, int step) {
  if (place_.search.empty()) return;
  const auto find = [&](const Search& search) {
    for (int i = 0; i < sheet_.size; ++i) {
      const int row = (from + i * step + 2 * sheet_.size) % sheet_.size;
      if (place_.page == Page::kFunctions || search.FoundIn(Join(sheet_.row(row).cells, " "))) {
        return std::optional(row);
      }
    }
    return std::optional<int>();
  };
  const std::optional<int> row = find(
      Search::Best(place_.search, [&](const Search& search) { return find(search).has_value(); }));
  place_.scroll.row = row.value_or(place_.scroll.row);
  if (!row) message_ = "no match";
}

void Browser::FindNextCostliest() {
  std::vector<std::pair<double, int>> costly;
  for (int i = 0; i < sheet_.size; ++i) {
    if (const double cost = sheet_.row(i).cost; cost > 0) costly.emplace_back(-cost, i);
  }
  if (costly.empty()) return;
  std::ranges::sort(costly);
  const auto at = std::ranges::find(costly, place_.scroll.row, &std::pair<double, int>::second);
  place_.scroll.row = (costly.end() - at > 1 ? *(at + 1) : costly.front()).second;
  place_.scroll.top = place_.scroll.row - BodySize().rows / 2;
}

void Browser::NextMetric() {
  const Sheet metrics = opened_->subject->Metrics();
  if (metrics.size < 2) throw Error("this profile has one metric");
  Choose(*metrics.row((metrics.start + 1) % metrics.size).choice);
}

/// A page about one function saves the stacks through it: as a call graph, or as a report.
void Browser::Save(bool as_html) {
  const Place& place = place_.IsOverlay() ? history_.back() : place_;
  const bool is_about_one = place.page == Page::kCalls || place.IsListing();
  Choice choice = place.choice;
  if (is_about_one && !choice.focus) choice.focus = place.function;
  const std::shared_ptr<Subject> subject = Open(choice)->subject;

  EmitOptions options = options_.emit;
  options.extension = as_html ? ".html" : ".svg";
  options.flame.source = as_html && place.IsListing();
  Output out;
  if (as_html || is_about_one) {
    subject->Write(as_html ? "html" : "graph", options, out);
  } else {
    const bool is_flame = place.page == Page::kFlame;
    if (is_flame) options.flame.order = FlameOrder::kWeight;
    WriteFlame(subject->Flame().Zoomed(is_flame ? place.flame : FlamePlace()), options, out);
  }
  const std::string path = UnusedPath(options_.save_as, options.extension);
  AtomicFile file(path);
  file.Write(out.Take());
  file.Commit();
  message_ = "saved " + path;
}

}  // namespace fg::viewer
