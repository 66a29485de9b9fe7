#pragma once

#include <optional>

namespace fg::viewer {

/// A character, or one of the keys below, which lie beyond Unicode.
using Key = char32_t;

inline constexpr Key kTab = '\t';
inline constexpr Key kEnter = '\n';
inline constexpr Key kEscape = 0x1b;
inline constexpr Key kBackspace = 0x7f;
inline constexpr Key kUp = 0x110000;
inline constexpr Key kDown = kUp + 1;
inline constexpr Key kLeft = kUp + 2;
inline constexpr Key kRight = kUp + 3;
inline constexpr Key kPageUp = kUp + 4;
inline constexpr Key kPageDown = kUp + 5;
inline constexpr Key kHome = kUp + 6;
inline constexpr Key kEnd = kUp + 7;

constexpr Key Control(char letter) { return static_cast<Key>(letter & 0x1f); }

/// How many rows a key moves the cursor down a page of `rows`, as in less; nothing if it does not.
constexpr std::optional<int> RowsMoved(Key key, int rows) {
  constexpr int kAll = 1 << 30;
  switch (key) {
    case kUp:
    case 'k':
    case Control('p'):
      return -1;
    case kDown:
    case 'j':
    case Control('n'):
      return 1;
    case kPageUp:
    case 'b':
    case Control('b'):
      return -rows;
    case kPageDown:
    case ' ':
    case 'f':
    case Control('f'):
      return rows;
    case 'u':
    case Control('u'):
      return -(rows + 1) / 2;
    case 'd':
    case Control('d'):
      return (rows + 1) / 2;
    case kHome:
    case 'g':
    case '<':
      return -kAll;
    case kEnd:
    case 'G':
    case '>':
      return kAll;
    default:
      return std::nullopt;
  }
}

}  // namespace fg::viewer
