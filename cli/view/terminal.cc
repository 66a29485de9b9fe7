#include "cli/view/terminal.h"

#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cwchar>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/errors.h"
#include "cli/console.h"

// Last, and without its macros: they have names such as `erase`, `move` and `timeout`.
#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

namespace fg {
namespace {

using viewer::Tone;

constexpr std::array kEndingSignals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                                    SIGXCPU, SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGABRT, SIGTRAP};
/// Any signal but these ends a process that has no handler for it.
constexpr std::array kHarmlessSignals{SIGCHLD, SIGCONT, SIGURG, SIGWINCH,
                                      SIGTSTP, SIGTTIN, SIGTTOU};

/// What a signal's handler needs to put the terminal back, since it may not call ncurses.
struct Restoration {
  termios modes{};
  std::array<char, 256> text{};
  std::size_t size = 0;
  std::array<std::optional<struct sigaction>, NSIG> replaced{};  ///< By signal.
};

Restoration restoration;

void RestoreAndEnd(int signal) {
  [[maybe_unused]] const ssize_t written =
      write(STDOUT_FILENO, restoration.text.data(), restoration.size);
  tcsetattr(STDOUT_FILENO, TCSANOW, &restoration.modes);
  raise(signal);
}

void CatchEndingSignals() {
  struct sigaction action {};
  action.sa_handler = RestoreAndEnd;
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction old {};
    if (sigaction(signal, nullptr, &old) != 0 || old.sa_handler == SIG_IGN) continue;
    const bool ends =
        std::ranges::count(kEndingSignals, signal) > 0 ||
        (old.sa_handler == SIG_DFL && std::ranges::count(kHarmlessSignals, signal) == 0);
    if (ends && sigaction(signal, &action, nullptr) == 0) restoration.replaced.at(signal) = old;
  }
}

/// Empty if the terminal lacks it.
std::string Capability(const char* name) {
  const char* text = tigetstr(name);
  std::string plain = text == nullptr ? "" : text;
  return plain.substr(0, plain.find("$<"));  // A delay, which only tputs knows.
}

/// A tone's colours among 256 and among 8.
struct Inks {
  short text;
  short fill;
  short pale_fill;
  short basic;
};

std::optional<Inks> InksOf(Tone tone) {
  switch (tone) {
    case Tone::kWarm:
      return Inks{172, 172, 172, COLOR_YELLOW};
    case Tone::kHot:
      return Inks{167, 167, 167, COLOR_RED};
    case Tone::kWorse:
      return Inks{166, 215, 215, COLOR_RED};
    case Tone::kBetter:
      return Inks{32, 117, 117, COLOR_CYAN};
    case Tone::kMatch:
      return Inks{213, 213, 213, COLOR_RED};
    case Tone::kOwn:
      return Inks{215, 215, 223, COLOR_YELLOW};
    case Tone::kLibrary:
      return Inks{117, 117, 153, COLOR_CYAN};
    case Tone::kKernel:
      return Inks{183, 183, 189, COLOR_MAGENTA};
    case Tone::kJit:
      return Inks{114, 114, 157, COLOR_GREEN};
    case Tone::kUnknown:
      return Inks{181, 144, 187, COLOR_WHITE};
    case Tone::kNeutral:
      return Inks{252, 252, 252, COLOR_WHITE};
    default:
      return std::nullopt;
  }
}

/// Among 256 colours, those from 16 on are a cube whose levels are 0, 95, 135, 175, 215 and 255.
short NearestInCube(std::uint32_t rgb) {
  int index = 0;
  for (const int shift : {16, 8, 0}) {
    const auto level = static_cast<int>(rgb >> shift & 0xFFU);
    index = index * 6 + (level < 48 ? 0 : std::max((level - 35) / 40, 1));
  }
  return static_cast<short>(16 + index);
}

/// For a locale that lacks the character, as over ssh with LANG=C.
wchar_t Showable(char32_t character) {
  if (wcwidth(static_cast<wchar_t>(character)) > 0) return static_cast<wchar_t>(character);
  constexpr std::u32string_view kOurs = U"…·≈→▼±µ—×";
  const std::size_t at = kOurs.find(character);
  return at == std::u32string_view::npos ? L'?' : L"~-~>v~u-x"[at];
}

std::optional<viewer::Key> KeyOfFunctionKey(wint_t code) {
  switch (code) {
    case KEY_UP:
      return viewer::kUp;
    case KEY_DOWN:
      return viewer::kDown;
    case KEY_LEFT:
      return viewer::kLeft;
    case KEY_RIGHT:
      return viewer::kRight;
    case KEY_PPAGE:
      return viewer::kPageUp;
    case KEY_NPAGE:
      return viewer::kPageDown;
    case KEY_HOME:
      return viewer::kHome;
    case KEY_END:
      return viewer::kEnd;
    case KEY_ENTER:
      return viewer::kEnter;
    case KEY_BACKSPACE:
      return viewer::kBackspace;
    case KEY_F(1):
      return '?';
    default:
      return std::nullopt;
  }
}

/// Terminals send these whatever their entry in terminfo says, as when TERM is not quite right.
void DefineUsualKeys() {
  constexpr auto kKeys = std::to_array<std::pair<const char*, int>>({{"\x1b[A", KEY_UP},
                                                                     {"\x1b[B", KEY_DOWN},
                                                                     {"\x1b[C", KEY_RIGHT},
                                                                     {"\x1b[D", KEY_LEFT},
                                                                     {"\x1bOA", KEY_UP},
                                                                     {"\x1bOB", KEY_DOWN},
                                                                     {"\x1bOC", KEY_RIGHT},
                                                                     {"\x1bOD", KEY_LEFT},
                                                                     {"\x1b[H", KEY_HOME},
                                                                     {"\x1b[F", KEY_END},
                                                                     {"\x1b[1~", KEY_HOME},
                                                                     {"\x1b[4~", KEY_END}});
  for (const auto& [text, key] : kKeys) define_key(text, key);
}

}  // namespace

void Terminal::Check() {
  const char* name = std::getenv("TERM");
  if (isatty(STDOUT_FILENO) == 0 || (name != nullptr && std::string_view(name) == "dumb")) {
    throw UsageError(
        "a terminal is needed; for a pipe or a file, `fg-convert -t top` prints a table");
  }
}

Terminal::Terminal() {
  constexpr int kEscapeMilliseconds = 25;
  keys_ = isatty(STDIN_FILENO) != 0 ? stdin : std::fopen("/dev/tty", "re");
  if (keys_ == nullptr) ThrowSystemError("cannot read keys from /dev/tty");
  std::setlocale(LC_CTYPE, "");
  tcgetattr(STDOUT_FILENO, &restoration.modes);
  CatchEndingSignals();
  SCREEN* screen = nullptr;  // ncurses keeps it until the process ends.
  // A server often has no entry for a new terminal's name, and all of them speak xterm's language.
  for (const char* name : {static_cast<const char*>(nullptr), "xterm-256color", "xterm", "vt100"}) {
    if (screen == nullptr) screen = newterm(name, stdout, keys_);
  }
  if (screen == nullptr)
    throw Error("no description of the terminal was found; install ncurses-base");
  const std::string text =
      Capability("sgr0") + Capability("cnorm") + Capability("rmkx") + "\r\n" + Capability("rmcup");
  restoration.size = text.copy(restoration.text.data(), restoration.text.size());

  cbreak();
  noecho();
  nonl();
  curs_set(0);
  keypad(stdscr, true);
  nodelay(stdscr, true);
  typeahead(-1);
  if (std::getenv("ESCDELAY") == nullptr) set_escdelay(kEscapeMilliseconds);
  DefineUsualKeys();
  if (WantsColor(STDOUT_FILENO) && has_colors() && start_color() == OK &&
      use_default_colors() == OK) {
    colors_ = COLORS > 256 ? 8 : COLORS;  // Beyond 256, the numbers are not xterm's.
  }
}

Terminal::~Terminal() {
  endwin();
  for (int signal = 1; signal < NSIG; ++signal) {
    if (const auto old = std::exchange(restoration.replaced.at(signal), std::nullopt))
      sigaction(signal, &*old, nullptr);
  }
  if (keys_ != stdin) std::fclose(keys_);
}

viewer::Size Terminal::size() const { return {getmaxx(stdscr), getmaxy(stdscr)}; }

std::optional<viewer::Key> Terminal::ReadKey() {
  wint_t code = 0;
  for (int kind = 0; (kind = wget_wch(stdscr, &code)) != ERR;) {
    if (kind == KEY_CODE_YES) {
      if (const std::optional<viewer::Key> key = KeyOfFunctionKey(code)) return key;
    } else if (code == viewer::Control('l')) {
      clearok(curscr, true);
      wrefresh(stdscr);
    } else {
      return code == '\r' ? viewer::kEnter : code == '\b' ? viewer::kBackspace : code;
    }
  }
  return std::nullopt;
}

std::pair<unsigned, short> Terminal::Look(const viewer::Style& style) {
  // Among filled frames, reversed text would look like one more of them.
  if (style.cursor && style.filled && colors_ >= 8) {
    return {A_BOLD, colors_ == 256 ? Pair(231, 19) : Pair(COLOR_WHITE, COLOR_BLUE)};
  }
  if (style.cursor) return {A_REVERSE | A_BOLD, 0};
  if (style.tone == Tone::kBar) return {A_REVERSE, 0};
  const std::optional<Inks> inks = InksOf(style.tone);
  if (!inks || colors_ < 8) {
    const bool stands_out = style.tone == Tone::kStrong || style.tone == Tone::kHot ||
                            style.tone == Tone::kWorse || style.tone == Tone::kMatch;
    return {(stands_out ? A_BOLD : A_NORMAL) | (style.tone == Tone::kFaint ? A_DIM : A_NORMAL) |
                (style.tone == Tone::kMatch ? A_UNDERLINE : A_NORMAL),
            0};
  }
  std::pair<short, short> colors{colors_ < 256 ? inks->basic : inks->text, -1};
  if (style.filled && colors_ < 256) colors = {COLOR_BLACK, inks->basic};
  if (style.filled && colors_ == 256) colors = {16, style.pale ? inks->pale_fill : inks->fill};
  if (style.rgb && colors_ == 256) colors.second = NearestInCube(*style.rgb);
  return {style.tone == Tone::kHot ? A_BOLD : A_NORMAL, Pair(colors.first, colors.second)};
}

short Terminal::Pair(short text, short background) {
  const auto [entry, added] =
      pairs_.try_emplace({text, background}, static_cast<short>(pairs_.size() + 1));
  if (added) init_pair(entry->second, text, background);
  return entry->second;
}

void Terminal::Show(const viewer::Grid& grid) {
  werase(stdscr);
  for (int row = 0; row < std::min(grid.size().rows, size().rows); ++row) {
    for (int column = 0; column < std::min(grid.size().columns, size().columns); ++column) {
      const viewer::Cell& cell = grid.at(row, column);
      if (cell.character == 0) continue;
      const auto [attributes, pair] = Look(cell.style);
      const std::array<wchar_t, 2> text{Showable(cell.character), 0};
      cchar_t shown{};
      setcchar(&shown, text.data(), attributes, pair, nullptr);
      mvwadd_wch(stdscr, row, column, &shown);
    }
  }
  wrefresh(stdscr);
}

void LeaveSignalsToTheTerminal() {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : {SIGWINCH, SIGTSTP}) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

}  // namespace fg
