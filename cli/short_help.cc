#include "cli/short_help.h"

#include <algorithm>

namespace fg {

const ShortHelp* FindShortHelp(std::string_view command) {
  static const std::vector<ShortHelp> kPages = {
      {.command = "fg-convert",
       .examples = {{"perf script | fg-convert -o out.svg", "Draw a flame graph."},
                    {"fg-convert perf.data", "Print the costliest functions."},
                    {"fg-convert app.fgs -t explain", "Tell what is slow, why, and what helps."},
                    {"fg-convert callgrind.out.1234 -n20 -t graph -o graph.svg",
                     "Draw the call graph of the functions that cost 20% or more."},
                    {"fg-convert cpu.pprof --focus parse -o report.html",
                     "Write a report on the samples that pass through parse."}},
       .common_flags = "--output --type --format --binary --event --focus --ignore --my-code "
                       "--thread --from --to --node-thres --strip --list --title --quiet",
       .closing = "An INPUT is a file, a folder of profiles, @FILE for a list of paths, or - for "
                  "standard input. Several are summed."},
      {.command = "fg-diff",
       .examples = {{"fg-diff old.fgs new.fgs", "Rank the functions by how much they changed."},
                    {"fg-diff old.perf new.perf -o diff.svg", "Draw a differential flame graph."},
                    {"fg-diff --before old/*.fgs --after new/*.fgs",
                     "Judge the noise from several runs a side."},
                    {"fg-diff --run 'old/app input' 'new/app input'",
                     "Record two commands in turn, until it is clear whether they differ."},
                    {"fg-diff old/ new/ --fail-over 5 -o comment.md",
                     "Write a table for a pull request, and fail on a regression of 5%."}},
       .common_flags = "--before --after --run --budget --output --type --normalize --per "
                       "--fail-over --event --focus --my-code --quiet",
       .closing = "Each file is one run, in any format that fg-convert reads; a folder or @FILE "
                  "stands for several. fg-convert --help lists the formats."},
      {.command = "fg-record",
       .examples = {{"fg-record -o out.svg -- ./app args", "Draw a flame graph of one run."},
                    {"fg-record -p 1234 --duration 10 -o app.fgs",
                     "Record a service for ten seconds, for fg-convert and fg-diff."},
                    {"fg-record --waits -o slow.html -- ./app",
                     "Show where threads block, and who held the lock."},
                    {"fg-record --heap -o mem.html -- ./app",
                     "Show what uses the memory, and what leaks."},
                    {"fg-record -p 1234 --every 60s --max-disk 1G --label service=api -o profiles/",
                     "Write a file a minute for as long as it runs, and keep the newest."}},
       .common_flags = "--output --type --frequency --waits --heap --pid --duration --every "
                       "--max-disk --label --backend --doctor --quiet",
       .closing = "Without -o or -t, the recording goes to profile.fgs. The exit status is the "
                  "command's."},
      {.command = "fg-view",
       .examples = {{"fg-view perf.data", "Browse functions, callers, flame graph and source."},
                    {"perf script | fg-view", "Any input that fg-convert reads will do."},
                    {"fg-view app.fgs --my-code", "Fold the libraries into your own functions."},
                    {"fg-view --diff old.fgs new.fgs", "Browse what changed."},
                    {"fg-view -p 1234", "Watch what a process is doing now, like top."}},
       .common_flags = "--diff --pid --window --format --binary --event --focus --ignore --my-code "
                       "--thread --source-path",
       .closing = "Several files are summed. In the browser, ? shows the keys and q quits."},
  };
  const auto page = std::ranges::find(kPages, command, &ShortHelp::command);
  return page == kPages.end() ? nullptr : &*page;
}

}  // namespace fg
