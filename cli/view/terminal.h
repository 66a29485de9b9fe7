#pragma once

#include <cstdio>
#include <map>
#include <optional>
#include <utility>

#include "viewer/grid.h"
#include "viewer/keys.h"

namespace fg {

/// The user's terminal, through ncurses. It is put back as it was when this is destroyed, while the
/// process is stopped, and before any signal ends the process. A process may have one.
class Terminal {
 public:
  /// Throws, and changes nothing, if there is no terminal that can show a page.
  static void Check();

  /// Keys come from standard input or, where that is a profile, from /dev/tty.
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  viewer::Size size() const;

  /// Readable when there may be a key.
  int descriptor() const { return fileno(keys_); }

  /// Never waits for a key. It also takes note of a new size.
  std::optional<viewer::Key> ReadKey();

  /// The grid may be of another size than the terminal.
  void Show(const viewer::Grid& grid);

 private:
  /// ncurses' attributes and colour pair.
  std::pair<unsigned, short> Look(const viewer::Style& style);
  short Pair(short text, short background);

  std::FILE* keys_ = nullptr;
  int colors_ = 0;  ///< How many may be used.
  std::map<std::pair<short, short>, short> pairs_;
};

/// Call this first in any other thread: the signals that concern the terminal are then handled by
/// the thread that draws on it.
void LeaveSignalsToTheTerminal();

}  // namespace fg
