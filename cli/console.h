#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/input.h"
#include "cli/flags.h"

// All that the commands say to the user.
namespace fg {

/// Runs a command's body and returns its exit status. An exception becomes a message and status 1,
/// or 2 for a UsageError.
int RunCommand(std::string_view name, int argc, char** argv,
               const std::function<int(const Arguments&)>& body);

/// Writes to standard output.
void PrintText(std::string_view text);

/// Writes a line to standard error, after the command's name, with control characters spelled out.
void PrintNote(std::string_view note);

/// Makes PrintNote and progress silent. Errors are still printed.
void SilenceNotes();
bool NotesAreSilenced();

/// Says what the command is `doing`, as in "comparing", until the next call or ClearProgress. Once
/// the work has taken half a second, a line on standard error shows it, if that is a terminal.
/// A thread keeps the line up to date meanwhile.
void ShowProgress(std::string doing);

/// Shows "reading", and returns what tells how far that is; empty if nothing is shown.
ProgressHandler TerminalProgress();

/// Ends the showing of progress, and removes its line.
void ClearProgress();

/// Whether `fd` is a terminal, and neither NO_COLOR nor TERM speaks against colour.
bool WantsColor(int fd);

/// The columns of the terminal at `fd`; zero if it is none.
int TerminalWidth(int fd);

}  // namespace fg
