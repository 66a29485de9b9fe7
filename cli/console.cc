#include "cli/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <new>
#include <string>
#include <utility>

#include "base/descriptor.h"
#include "base/errors.h"
#include "base/escape.h"
#include "base/text.h"
#include "model/units.h"

namespace fg {
namespace {

using Clock = std::chrono::steady_clock;

struct Console {
  std::mutex mutex;
  std::string command = "fgkit";
  bool quiet = false;
  bool progress_shown = false;
};

Console& TheConsole() {
  static Console console;
  return console;
}

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void PrintMessage(std::string_view message) {
  ClearProgress();
  std::string text = TheConsole().command + ":";
  for (const std::string_view line : Split(message, '\n')) {
    text += fmt::format("{}{}\n", text.ends_with('\n') ? "  " : " ", Printable(line));
  }
  std::fputs(text.c_str(), stderr);
}

}  // namespace

int RunCommand(std::string_view name, int argc, char** argv,
               const std::function<int(const Arguments&)>& body) {
  TheConsole().command = name;
  try {
    return body(Arguments(argv + (argc > 0 ? 1 : 0), argv + argc));
  } catch (const UsageError& error) {
    PrintMessage(error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    PrintMessage("out of memory");
  } catch (const std::exception& error) {
    PrintMessage(error.what());
  }
  return 1;
}

void PrintText(std::string_view text) { WriteAll(STDOUT_FILENO, text, "<stdout>"); }

void PrintNote(std::string_view note) {
  if (!TheConsole().quiet) PrintMessage(note);
}

void SilenceNotes() { TheConsole().quiet = true; }

ProgressHandler TerminalProgress() {
  using namespace std::chrono_literals;
  if (TheConsole().quiet || isatty(STDERR_FILENO) == 0 || Environment("TERM") == "dumb") return {};
  return [due = Clock::now() + 500ms](std::uint64_t done, std::uint64_t size) mutable {
    Console& console = TheConsole();
    const std::lock_guard lock(console.mutex);
    if (Clock::now() < due) return;
    due = Clock::now() + 100ms;
    const std::string amount = size != 0 ? fmt::format("{:.0f}%", Percent(done, size))
                                         : FormatValue(done, {.unit = "bytes"});
    std::fputs(fmt::format("\r{}: reading, {}\x1b[K", console.command, amount).c_str(), stderr);
    console.progress_shown = true;
  };
}

void ClearProgress() {
  const std::lock_guard lock(TheConsole().mutex);
  if (std::exchange(TheConsole().progress_shown, false)) std::fputs("\r\x1b[K", stderr);
}

bool WantsColor(int fd) {
  return isatty(fd) != 0 && Environment("NO_COLOR").empty() && Environment("TERM") != "dumb";
}

int TerminalWidth(int fd) {
  constexpr int kUsualWidth = 80;
  if (isatty(fd) == 0) return 0;
  winsize size{};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : kUsualWidth;
}

}  // namespace fg
