#include "cli/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <new>
#include <string>
#include <utility>

#include "base/descriptor.h"
#include "base/errors.h"
#include "base/escape.h"
#include "base/text.h"
#include "cli/progress_line.h"

namespace fg {
namespace {

struct Console {
  std::string command = "fgkit";
  bool quiet = false;
  ProgressLine progress;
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
  std::string text = TheConsole().command + ":";
  for (const std::string_view line : Split(message, '\n')) {
    text += fmt::format("{}{}\n", text.ends_with('\n') ? "  " : " ", Printable(line));
  }
  TheConsole().progress.Interject(text);
}

bool WantsProgress() {
  return !TheConsole().quiet && isatty(STDERR_FILENO) != 0 && Environment("TERM") != "dumb";
}

}  // namespace

int RunCommand(std::string_view name, int argc, char** argv,
               const std::function<int(const Arguments&)>& body) {
  TheConsole().command = name;
  const struct Tidy {
    ~Tidy() { ClearProgress(); }
  } tidy;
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

bool NotesAreSilenced() { return TheConsole().quiet; }

void ShowProgress(std::string doing) {
  if (WantsProgress()) TheConsole().progress.Show(TheConsole().command + ": " + std::move(doing));
}

ProgressHandler TerminalProgress() {
  if (!WantsProgress()) return {};
  ShowProgress("reading");
  return [](std::uint64_t done, std::uint64_t size) { TheConsole().progress.Advance(done, size); };
}

void ClearProgress() { TheConsole().progress.End(); }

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
