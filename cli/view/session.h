#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>

#include "base/descriptor.h"
#include "viewer/browser.h"

namespace fg {

class Terminal;

/// Joins a browser to the terminal. The browser works on a thread of its own, so that however long
/// a key takes, the screen answers at once, follows its window, and Ctrl-C ends it.
class ViewSession {
 public:
  using Event = std::function<void(viewer::Browser&)>;

  explicit ViewSession(viewer::Browser browser);

  /// Has the browser do something, after all that was posted before. Any thread may call this.
  void Post(Event event);

  /// Returns, with the terminal restored, when the user quits or the terminal goes away.
  void Run();

 private:
  void Work();
  void Converse(Terminal& terminal);
  void Wake() const;

  viewer::Browser browser_;
  Descriptor woken_;  ///< Readable when there is news from the browser.
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<Event> events_;
  std::optional<viewer::Grid> drawn_;  ///< And not yet shown.
  bool working_ = false;
  bool over_ = false;
  std::exception_ptr failure_;
};

}  // namespace fg
