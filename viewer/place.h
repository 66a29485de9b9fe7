#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "viewer/cell_flame.h"
#include "viewer/choice.h"
#include "viewer/sheet.h"
#include "viewer/subject.h"

namespace fg::viewer {

/// Those from kThreads on are laid over another, and leave no step to go back to.
enum class Page : std::uint8_t {
  kFunctions,
  kCalls,
  kFlame,
  kSource,
  kAssembly,
  kFindings,
  kThreads,
  kMetrics,
  kNotes,
  kHelp,
};

/// All that decides what is on screen, but for the profile itself. Going back restores one.
struct Place {
  Page page = Page::kFunctions;
  Choice choice;
  /// That the page is about, or that was selected when it was opened.
  std::optional<FunctionName> function;
  Order order = Order::kSelf;
  std::string search;
  Scroll scroll;
  FlamePlace flame;

  bool IsOverlay() const { return page >= Page::kThreads; }
  bool IsListing() const { return page == Page::kSource || page == Page::kAssembly; }
};

}  // namespace fg::viewer
