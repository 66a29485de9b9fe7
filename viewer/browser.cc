#include "viewer/browser.h"

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "emitters/explain/explain.h"
#include "viewer/findings.h"
#include "viewer/help.h"
#include "viewer/listings.h"

namespace fg::viewer {

Browser::Browser(Source source, BrowserOptions options, Size size)
    : source_(std::move(source)), options_(std::move(options)), size_(size) {
  Show({}, Cursor::kSeek);
}

void Browser::Resize(Size size) {
  const bool rewraps = size.columns != size_.columns &&
                       (place_.page == Page::kFindings || place_.page == Page::kNotes);
  size_ = size;
  rewraps ? Refresh() : Settle();
}

void Browser::Update(Source source) {
  // A list to choose from must not move under the cursor, and the others cost too much to renew.
  if (paused_ || place_.page > Page::kFlame) {
    while_paused_ = std::move(source);
    return;
  }
  while_paused_.reset();
  source_ = std::move(source);
  recent_.clear();
  Refresh();
}

void Browser::Refresh() {
  for (const Place& place : {place_, Place{.choice = place_.choice}, Place{}}) {
    try {
      return Show(place, Cursor::kKeep);
    } catch (const Error& error) {
      message_ = error.what();
    }
  }
}

std::shared_ptr<Browser::Opened> Browser::Open(const Choice& choice) {
  constexpr std::size_t kMostKept = 4;
  if (!source_) return nullptr;
  for (const std::shared_ptr<Opened>& opened : recent_) {
    if (opened->choice == choice) return opened;
  }
  recent_.push_front(std::make_shared<Opened>(Opened{choice, source_(choice)}));
  if (recent_.size() > kMostKept) recent_.pop_back();
  return recent_.front();
}

Sheet Browser::MakeSheet(const Place& place, Opened& opened) const {
  Subject& subject = *opened.subject;
  if (!place.function && (place.page == Page::kCalls || place.IsListing())) {
    throw Error("select a function first");
  }
  switch (place.page) {
    case Page::kFunctions:
      return subject.Functions(place.order, place.search, place.function);
    case Page::kCalls:
      return subject.CallersAndCallees(*place.function);
    case Page::kSource:
      return SourceSheet(subject.Detailed(), *place.function, options_.emit.listing);
    case Page::kAssembly:
      return AssemblySheet(subject.Detailed(), *place.function, options_.emit.listing);
    case Page::kFindings:
      if (!opened.explanation) {
        opened.explanation = ExplanationOf(subject.Detailed(), options_.emit);
      }
      return FindingsSheet(subject.Detailed(), *opened.explanation, place.choice, size_.columns);
    case Page::kThreads:
      return subject.Threads();
    case Page::kMetrics:
      return subject.Metrics();
    case Page::kNotes: {
      std::vector<std::string> notes = subject.Notes();
      notes.insert(notes.begin(), subject.Caption());
      return TextSheet("Notes", notes, size_.columns);
    }
    default:
      return {};
  }
}

void Browser::Show(Place place, Cursor cursor) {
  const std::shared_ptr<Opened> opened = Open(place.choice);
  Sheet sheet = place.page == Page::kHelp ? HelpSheet()
                : opened                  ? MakeSheet(place, *opened)
                                          : Sheet();
  std::string matches;
  if (place.page == Page::kFlame && opened) {
    const CellFlame& flame = opened->subject->Flame();
    if (cursor == Cursor::kSeek) flame.Seek(place.function, BodySize(), place.flame);
    if (!place.search.empty()) matches = flame.DescribeMatches(place.search);
  } else if (cursor == Cursor::kSeek) {
    const int height = BodySize().rows;
    place.scroll = {.row = sheet.start, .top = sheet.start < height ? 0 : sheet.start - height / 2};
  }
  sheet_ = std::move(sheet);
  opened_ = opened;
  matches_ = std::move(matches);
  place_ = std::move(place);
  Settle();
}

void Browser::GoTo(Place place, Cursor cursor) {
  constexpr std::size_t kMostSteps = 500;
  Place left = place_;
  Show(std::move(place), cursor);
  if (!left.IsOverlay()) history_.push_back(std::move(left));
  if (history_.size() > kMostSteps) history_.erase(history_.begin());
}

void Browser::GoTo(Page page) {
  if (page == place_.page && (page != Page::kCalls || Selected() == place_.function)) return;
  Place place = place_;
  place.page = page;
  place.function = Selected();
  // A search for a function goes along to the other page that can show all its matches.
  const auto shows_all = [](Page shown) {
    return shown == Page::kFunctions || shown == Page::kFlame;
  };
  if (!shows_all(page) || !shows_all(place_.page)) place.search.clear();
  GoTo(std::move(place));
}

void Browser::Choose(const Choice& choice) {
  Place place = place_.IsOverlay() ? history_.back() : place_;
  // A table of other costs starts at its top, unless it is about the selected function.
  const bool is_about_it = choice.focus != place.choice.focus || place.page != Page::kFunctions;
  if (place.page == Page::kFunctions || place.page == Page::kFlame) {
    place.function = is_about_it ? Selected() : std::nullopt;
  }
  place.choice = choice;
  if (place.page == Page::kFindings && !place_.IsOverlay() && choice.focus) {
    place.page = Page::kFunctions;
    place.function = choice.focus;
  }
  try {
    GoTo(place);
  } catch (const Error&) {
    if (place.page == Page::kFunctions) throw;
    GoTo({.choice = choice, .order = place.order});
  }
}

void Browser::Back() {
  if (history_.empty()) return;
  place_ = std::move(history_.back());
  history_.pop_back();
  Refresh();
}

void Browser::Settle() {
  if (place_.page == Page::kFlame && opened_) {
    opened_->subject->Flame().Settle(BodySize().rows, place_.flame);
  } else {
    place_.scroll.Settle(sheet_.size, BodySize().rows);
  }
}

std::optional<FunctionName> Browser::Selected() const {
  std::optional<FunctionName> selected;
  if (place_.page == Page::kFlame && opened_) {
    selected = opened_->subject->Flame().FunctionAt(place_.flame);
  } else if (sheet_.size > 0) {
    selected = sheet_.row(place_.scroll.row).function;
  }
  return selected ? selected : place_.function;
}

Size Browser::BodySize() const {
  constexpr int kOtherRows = 6;  // The title, caption, tabs and headings; the status and the hints.
  return {size_.columns, std::max(size_.rows - kOtherRows, 1)};
}

}  // namespace fg::viewer
