#include "cli/reading.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.h"
#include "base/line_reader.h"
#include "base/text.h"
#include "cli/console.h"
#include "parsers/archives/archives.h"

namespace fg {
namespace {

namespace fs = std::filesystem;

/// Hidden files and folders are left out, as a shell's `*` leaves them.
void AddFolder(const std::string& folder, Arguments& paths) {
  Arguments found;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      found.push_back(entry->path().string());
    } else if (entry->is_symlink()) {
      PrintNote(
          fmt::format("{}: this link leads to no file, and is left out; name it as an input "
                      "if it is a folder of profiles",
                      entry->path().string()));
    }
  }
  if (found.empty()) throw Error(fmt::format("{}: the folder is empty", folder));
  std::sort(found.begin(), found.end());
  paths.insert(paths.end(), found.begin(), found.end());
}

void AddPath(const std::string& path, Arguments& paths) {
  std::error_code ignored;
  if (path != "-" && fs::is_directory(path, ignored)) {
    AddFolder(path, paths);
  } else {
    paths.push_back(path);
  }
}

void AddListed(const std::string& list, Arguments& paths) {
  const std::size_t before = paths.size();
  Input input = Input::Open(list);
  LineReader lines(input);
  for (std::string_view line; lines.Next(line);) {
    if (!Trim(line).empty()) AddPath(std::string(line), paths);
  }
  if (paths.size() == before) throw Error(fmt::format("{}: the list of inputs is empty", list));
}

}  // namespace

const std::string& CheckedDebugDir(const std::string& folder) {
  std::error_code ignored;
  if (fs::is_directory(folder, ignored)) return folder;
  throw Error(
      fmt::format("--debug-dir {}: there is no such folder; --binary takes one file", folder));
}

void AddReadFlags(Flags& flags, ReadOptions& options) {
  constexpr int kMostJobs = 1024;
  flags.Section("Input");
  flags.Value(
      "-f,--format", "FORMAT", "The input's format; by default it is detected",
      [&](const std::string& name) { options.format = FindParser(name, options.parsers).name; });
  Arguments names;
  for (const Parser& parser : options.parsers) {
    if (!parser.summary.empty()) names.emplace_back(parser.name);
  }
  flags.Suggest(names);
  flags.Value("--binary", "FILE", "The program, for formats that hold only addresses",
              options.parse.binary);
  flags.Value("--debug-dir", "DIR",
              "Look for debug files and unstripped programs in DIR; may be repeated",
              [&](const std::string& folder) {
                options.parse.debug_dirs.push_back(CheckedDebugDir(folder));
              });
  flags.Value("--symfs", "DIR",
              "Look for binaries under DIR, a copy of the recording machine's files",
              options.parse.symfs);
  flags.Value("--kallsyms", "FILE", "Kernel symbols for perf.data, as in /proc/kallsyms",
              options.parse.kallsyms);
  flags.Switch("--no-inline", "Do not look up inlined frames in debug information, which is faster",
               [&] { options.parse.inlines = false; });
  flags.Switch("--inline", "Look up inlined frames in perf.data's frame-pointer stacks too",
               options.parse.always_inline);
  flags.Value("--snapshot", "N", "The massif snapshot to read; by default the peak",
              options.parse.snapshot);
  flags.Switch("--strict", "Stop at a damaged record, instead of skipping and counting it",
               options.parse.strict);
  flags.Value("--label", "KEY=VALUE", "Give every sample this label; may be repeated",
              [&](const std::string& label) {
                std::string_view value = label;
                const std::string_view key = TakeUntil(value, '=');
                if (key.empty() || !Contains(label, "=")) {
                  throw UsageError(fmt::format(
                      "--label takes KEY=VALUE, as in service=shop, not {}", Excerpt(label)));
                }
                options.labels.emplace_back(key, value);
              });
  flags.Switch("--keep-going", "Of several inputs, count and leave out those that cannot be read",
               options.keep_going);
  flags.Integer("-j,--jobs", "N", "Threads to use; by default all cores", 0, kMostJobs,
                [&](int jobs) { options.parse.jobs = jobs; });
}

void AddSumFlags(Flags& flags, ReadOptions& options) {
  flags.Switch("--keep-builds-apart", "In a sum, give each build of a program its own functions",
               options.keep_builds_apart);
  flags.Switch("--no-times", "Leave out times and thread ids, so that a stored sum stays small",
               [&] { options.keep_times = false; });
}

Arguments ExpandInputs(const Arguments& inputs) {
  if (inputs.empty()) {
    if (isatty(STDIN_FILENO) != 0) {
      throw UsageError("no input: name a profile, or pipe one in. --help has examples");
    }
    return {"-"};
  }
  Arguments paths;
  for (const std::string& input : inputs) {
    if (input.starts_with('@') && access(input.c_str(), F_OK) != 0) {
      AddListed(input.substr(1), paths);
    } else {
      AddPath(input, paths);
    }
  }
  if (std::count(paths.begin(), paths.end(), "-") > 1) {
    throw UsageError("standard input can be read only once");
  }
  LeaveOutCompanions(paths);
  return paths;
}

Arguments OtherFilesRead(const Arguments& inputs, const ReadOptions& options) {
  Arguments paths = {options.parse.binary, options.parse.kallsyms};
  for (const std::string& input : inputs) {
    if (input.starts_with('@')) paths.push_back(input.substr(1));
  }
  return paths;
}

Profile ReadInputs(const Arguments& paths, ReadOptions options) {
  options.on_progress = TerminalProgress();
  Profile profile = ReadProfiles(paths, options);
  ClearProgress();
  return profile;
}

}  // namespace fg
