#include "cli/convert/job.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "cli/write_flags.h"

namespace fg {
namespace {

std::string ListFormats(ParserTable parsers, EmitterTable emitters) {
  std::string text = "Input formats (-f), plain, compressed (gzip, zstd, xz, bzip2) or in a zip or tar:\n";
  for (const Parser& parser : parsers) {
    if (!parser.summary.empty()) text += fmt::format("  {:<17}{}\n", parser.name, parser.summary);
  }
  text += "\nOutput types (-t), and the extensions that choose them:\n";
  for (const Emitter& emitter : emitters) {
    text += fmt::format("  {:<17}{:<22}{}\n", emitter.name, emitter.extensions, emitter.summary);
  }
  return text +
         "\nAn INPUT is a file, a folder of profiles, @FILE for a list of paths, or - for "
         "standard\n"
         "input. Several are summed. Exit status: 0 done, 1 bad input or failure, 2 wrong usage.";
}

CommandInfo Describe(const ReadOptions& read, const WriteRequest& write) {
  return {.name = "fg-convert",
          .summary = "turn a profile into a flame graph, a call graph, a table or another format",
          .usage = "[INPUT...] [-f FORMAT] [-t TYPE] [-o FILE]... [options]",
          .examples = {{"perf script | fg-convert -o out.svg", "Draw a flame graph."},
                       {"fg-convert perf.data", "Print the costliest functions."},
                       {"fg-convert callgrind.out.1234 -n20 -t graph -o graph.svg",
                        "Draw the call graph of the functions that cost 20% or more."},
                       {"fg-convert cpu.pprof --focus parse -o report.html",
                        "Write a report on the samples that pass through parse."}},
          .epilogue = ListFormats(read.parsers, write.emitters)};
}

/// The flags that say how to read and filter, but for the metric, which a report lets one pick.
Arguments ViewFlagsOf(const Flags& flags) {
  constexpr std::array<std::string_view, 4> kSections{"Input", "Selecting", "Hiding and pruning",
                                                      "Grouping and naming"};
  Arguments words;
  for (std::size_t i = 0; i < flags.given().size(); ++i) {
    const FlagSpec& flag = *flags.given()[i];
    const std::string name = LastName(flag.names);
    if (std::ranges::count(kSections, flag.section) == 0 || name == "--jobs" ||
        Contains(flag.names, "--event"))
      continue;
    words.push_back(name);
    if (!flag.placeholder.empty()) words.push_back(flags.given_values()[i]);
  }
  return words;
}

}  // namespace

std::optional<ConvertJob> ConvertJob::Parse(const Arguments& arguments, ParserTable parsers,
                                            EmitterTable emitters) {
  ReadOptions read{.parsers = parsers};
  WriteRequest write;
  write.emitters = emitters;
  Arguments inputs;
  Flags flags(Describe(read, write));
  flags.Operands(inputs);
  AddReadFlags(flags, read);
  AddSumFlags(flags, read);
  AddWriteFlags(flags, write);
  if (!flags.Parse(arguments)) return std::nullopt;

  if (!read.keep_times && DetailFor(write.transforms).timeline) {
    throw UsageError("--from and --to need the times that --no-times leaves out");
  }
  read.lists_code = write.type == "list" || write.type == "disasm" || write.emit.flame.source;
  write.transforms.inlined_frames &= read.parse.inlines;
  write.emit.listing.binary = read.parse.binary;
  write.emit.listing.symfs = read.parse.symfs;
  if (std::ranges::count(inputs, "-") == 0) write.emit.inputs = inputs;
  write.emit.view_flags = ViewFlagsOf(flags);
  Arguments paths = ExpandInputs(inputs);
  Arguments all_read = OtherFilesRead(inputs, read);
  all_read.insert(all_read.end(), paths.begin(), paths.end());
  WritePlan plan(std::move(write), all_read);
  plan.NoteUnusedFlags(flags);
  if (read.keep_builds_apart && paths.size() == 1)
    PrintNote("--keep-builds-apart has no effect on a single input");
  return ConvertJob(std::move(paths), std::move(read), std::move(plan));
}

ConvertJob::ConvertJob(Arguments paths, ReadOptions read, WritePlan plan)
    : paths_(std::move(paths)), read_(std::move(read)), plan_(std::move(plan)) {
  read_.parse.detail = plan_.detail();
}

Profile ConvertJob::Read() const { return ReadInputs(paths_, read_); }

}  // namespace fg
