#include "cli/destination.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <filesystem>
#include <optional>
#include <set>

#include "base/atomic_file.h"
#include "base/errors.h"
#include "cli/console.h"
#include "fgkit/emitter.h"

namespace fg {
namespace {

using FileIdentity = std::pair<dev_t, ino_t>;

/// Of a regular file that exists; "-" stands for `standard_stream`.
std::optional<FileIdentity> IdentityOf(const std::string& path, int standard_stream) {
  struct stat status {};
  const int failed = path == "-" ? fstat(standard_stream, &status) : stat(path.c_str(), &status);
  if (failed != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

Destination StandardOutput() {
  std::error_code ignored;
  const bool is_file = IdentityOf("-", STDOUT_FILENO).has_value();
  return {.path = "-",
          .type_hint =
              is_file ? std::filesystem::read_symlink("/proc/self/fd/1", ignored).string() : "",
          .is_terminal = isatty(STDOUT_FILENO) != 0};
}

/// Finds out now, and not after a long read. Opening a named pipe would disturb its reader.
void RefuseUnwritable(const Destination& destination) {
  std::error_code ignored;
  if (destination.path == "-" || std::filesystem::is_fifo(destination.path, ignored)) return;
  const AtomicFile trial(destination.path);
}

}  // namespace

void RefuseOverwritingInput(const Destination& destination, const Arguments& inputs) {
  const std::optional<FileIdentity> written = IdentityOf(destination.path, STDOUT_FILENO);
  if (!written) return;
  for (const std::string& input : inputs) {
    if (IdentityOf(input, STDIN_FILENO) == written) {
      throw UsageError(
          fmt::format("{} is both an input and an output; choose another name for the output",
                      destination.type_hint));
    }
  }
}

std::vector<Destination> FindDestinations(const Arguments& outputs, const Arguments& inputs,
                                          bool are_folders) {
  std::vector<Destination> destinations;
  std::set<std::string> seen;
  for (const std::string& path : outputs.empty() ? Arguments{"-"} : outputs) {
    if (path.empty()) throw UsageError("-o needs the name of a file");
    if (!seen.insert(path).second) throw UsageError(fmt::format("-o {} is given twice", path));
    const bool is_stdout = path == "-" || path == "/dev/stdout";
    destinations.push_back(is_stdout ? StandardOutput() : Destination{path, path});
    RefuseOverwritingInput(destinations.back(), inputs);
    if (!are_folders) RefuseUnwritable(destinations.back());
  }
  return destinations;
}

EmitOptions OptionsFor(const Destination& destination, EmitOptions options) {
  if (options.extension.empty()) options.extension = ExtensionOf(destination.type_hint);
  if (destination.is_terminal) {
    options.terminal_width = TerminalWidth(STDOUT_FILENO);
    options.color = WantsColor(STDOUT_FILENO);
  }
  options.note = PrintNote;
  options.listing.on_source = [destination](const std::string& path) {
    RefuseOverwritingInput(destination, {path});
  };
  return options;
}

void WriteDestinations(std::span<const Destination> destinations,
                       const std::function<void(std::size_t, Output&)>& write) {
  // A size limit is an error to report, and a closed pipe must not cost the other outputs.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  bool reader_left = false;
  std::deque<AtomicFile> files;
  for (const Destination& destination : destinations) files.emplace_back(destination.path);
  for (std::size_t i = 0; i < files.size(); ++i) {
    try {
      const bool is_file = destinations[i].path != "-";
      ShowProgress(is_file ? "making " + destinations[i].path : "making the output");
      Output out([&](std::string_view bytes) {
        // The bytes, or a pager that reads them, may be about to use the terminal.
        if (!is_file) ClearProgress();
        files[i].Write(bytes);
      });
      write(i, out);
      out.Flush();
    } catch (const ClosedPipe&) {
      reader_left = true;
    }
  }
  for (AtomicFile& file : files) file.Commit();
  ClearProgress();
  if (reader_left) {
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
}

}  // namespace fg
