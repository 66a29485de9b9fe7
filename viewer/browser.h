// The terminal browser as a machine: keys go in, and grids come out. docs/viewer.md is the guide.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/explain/explain.h"
#include "emitters/emit_options.h"
#include "viewer/grid.h"
#include "viewer/keys.h"
#include "viewer/place.h"
#include "viewer/subject.h"

namespace fg::viewer {

struct BrowserOptions {
  std::string name;                 ///< Of the input, for the title's line.
  EmitOptions emit;                 ///< For listings, findings and what is saved.
  std::string save_as = "fg-view";  ///< The start of the paths of saved files.
  bool live = false;
};

class Browser {
 public:
  /// An empty `source` stands for a profile that has no samples yet.
  Browser(Source source, BrowserOptions options, Size size = {});

  /// What cannot be done leaves the screen as it was, with a message.
  void Press(Key key);
  void Resize(Size size);

  /// Shows a newer profile of the same program in the same place, unless the user has paused.
  void Update(Source source);

  /// Tells the user why no newer profile will come.
  void End(std::string reason) {
    message_ = std::move(reason);
    has_ended_ = true;
  }

  Grid Draw() const;
  bool has_quit() const { return has_quit_; }

 private:
  /// A subject, and what has been worked out from it.
  struct Opened {
    Choice choice;
    std::shared_ptr<Subject> subject;
    std::optional<explain::Explanation> explanation;
  };

  enum class Cursor : std::uint8_t { kKeep, kSeek };

  // browser.cc
  std::shared_ptr<Opened> Open(const Choice& choice);
  Sheet MakeSheet(const Place& place, Opened& opened) const;
  /// Makes `place` the current one. If it throws, nothing has changed.
  void Show(Place place, Cursor cursor);
  /// Likewise, and leaves a step to go back to.
  void GoTo(Place place, Cursor cursor = Cursor::kSeek);
  void GoTo(Page page);
  void Choose(const Choice& choice);
  void Back();
  /// Shows the current place again; failing that, the table.
  void Refresh();
  void Settle();
  std::optional<FunctionName> Selected() const;
  Size BodySize() const;

  // browser_keys.cc
  void Type(Key key);
  bool PressInSheet(Key key);
  bool PressForPage(Key key);
  void PressAnywhere(Key key);
  void OpenRow();
  void Annotate();
  void FindRow(int from, int step);
  void FindNextCostliest();
  void NextMetric();
  void Save(bool as_html);

  // browser_screen.cc
  void DrawHeading(Grid& grid) const;
  void DrawStatus(Grid& grid) const;

  Source source_;
  BrowserOptions options_;
  Size size_;
  Place place_;
  std::vector<Place> history_;
  std::deque<std::shared_ptr<Opened>> recent_;
  std::shared_ptr<Opened> opened_;  ///< Null while there are no samples.
  Sheet sheet_;
  std::string matches_;                 ///< What the search found in the flame graph.
  std::optional<Place> before_typing_;  ///< While a search is being typed.
  std::optional<Source> while_paused_;  ///< The newest that was held back.
  std::string message_;
  bool paused_ = false;
  bool has_ended_ = false;
  bool has_quit_ = false;
};

}  // namespace fg::viewer
