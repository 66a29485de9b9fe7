#include "cli/convert/job.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/convert/parts.h"
#include "cli/reading.h"
#include "cli/write_flags.h"

namespace fg {
namespace {

std::string ListFormats(ParserTable parsers, EmitterTable emitters) {
  std::string text =
      "Input formats (-f), plain, compressed (gzip, zstd, xz, bzip2) or in a zip or tar:\n";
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
/// WritePlan adds --keep-going where it had an effect.
Arguments ViewFlagsOf(const Flags& flags) {
  constexpr std::array<std::string_view, 4> kSections{"Input", "Selecting", "Hiding and pruning",
                                                      "Grouping and naming"};
  Arguments words;
  for (std::size_t i = 0; i < flags.given().size(); ++i) {
    const FlagSpec& flag = *flags.given()[i];
    const std::string name = LastName(flag.names);
    if (std::ranges::count(kSections, flag.section) == 0 || name == "--jobs" ||
        name == "--keep-going" || Contains(flag.names, "--event"))
      continue;
    words.push_back(name);
    if (!flag.placeholder.empty()) words.push_back(flags.given_values()[i]);
  }
  return words;
}

/// This run's place in a sum in stages.
struct Stage {
  std::string to_part;
  bool from_parts = false;
  Arguments part_labels;
  Arguments shown_inputs;  ///< What outputs name as the inputs, instead of the parts.
  bool prints_plan = false;
};

/// Those with no help are for fg-spark.
void AddStageFlags(Flags& flags, Stage& stage) {
  flags.Section("Sums on several machines");
  flags.Value("--to-part", "FILE",
              "Instead of the outputs, write what these inputs add to them as a part of a sum",
              stage.to_part);
  flags.Switch("--from-parts", "The inputs are parts, in the order of their own inputs",
               stage.from_parts);
  flags.Value("--part-by", "KEY", "", stage.part_labels);
  flags.Value("--shown-input", "NAME", "", stage.shown_inputs);
  flags.Switch("--print-plan", "", stage.prints_plan);
}

/// Prints the command line taken apart, in words that end with a zero byte: how many flags and
/// operands there are, each flag with its value, the operands, and the paths that they stand for.
void PrintPlan(const Flags& flags, const Arguments& inputs, const Arguments& paths) {
  Arguments words = {"", std::to_string(inputs.size())};
  for (std::size_t i = 0; i < flags.given().size(); ++i) {
    const FlagSpec& flag = *flags.given()[i];
    const std::string name = LastName(flag.names);
    if (name == "--print-plan") continue;
    words.push_back(flag.placeholder.empty() ? name : name + "=" + flags.given_values()[i]);
  }
  words.front() = std::to_string(words.size() - 2);
  words.insert(words.end(), inputs.begin(), inputs.end());
  words.insert(words.end(), paths.begin(), paths.end());
  PrintText(Join(words, std::string(1, '\0')) + '\0');
}

/// As WritePlan::detail, but the outputs may be on another machine.
Detail DetailByNames(const WriteRequest& write) {
  Detail detail = DetailFor(write);
  for (const std::string& output : write.outputs) {
    const Emitter* named = write.type.empty() ? EmitterForFile(output, write.emitters) : nullptr;
    if (named != nullptr && named->detail != nullptr) detail |= named->detail(write.emit);
  }
  return detail;
}

void MakePart(const Stage& stage, const Arguments& paths, const ReadOptions& read) {
  const UsualJobs jobs(read.parse.jobs);
  if (!stage.part_labels.empty())
    return WritePartsByLabel(paths, read, stage.part_labels, stage.to_part);
  FindDestinations({stage.to_part}, paths);
  WritePart(stage.from_parts ? PartOfParts(paths, read) : PartOfProfiles(paths, read),
            stage.to_part);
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
  Stage stage;
  AddStageFlags(flags, stage);
  if (!flags.Parse(arguments)) return std::nullopt;

  if (!read.keep_times && DetailFor(write.transforms).timeline) {
    throw UsageError("--from and --to need the times that --no-times leaves out");
  }
  read.lists_code = write.type == "list" || write.type == "disasm" || write.emit.flame.source;
  write.transforms.inlined_frames &= read.parse.inlines;
  write.emit.listing.binary = read.parse.binary;
  write.emit.listing.symfs = read.parse.symfs;
  if (std::ranges::count(inputs, "-") == 0) write.emit.inputs = inputs;
  if (!stage.shown_inputs.empty()) write.emit.inputs = stage.shown_inputs;
  write.emit.view_flags = ViewFlagsOf(flags);
  Arguments paths = ExpandInputs(inputs);
  if (stage.prints_plan || !stage.to_part.empty()) {
    read.parse.detail = DetailByNames(write);
    stage.prints_plan ? PrintPlan(flags, inputs, paths) : MakePart(stage, paths, read);
    return std::nullopt;
  }
  Arguments all_read = OtherFilesRead(inputs, read);
  all_read.insert(all_read.end(), paths.begin(), paths.end());
  WritePlan plan(std::move(write), all_read);
  plan.NoteUnusedFlags(flags);
  if (read.keep_builds_apart && paths.size() == 1 && !stage.from_parts)
    PrintNote("--keep-builds-apart has no effect on a single input");
  return ConvertJob(std::move(paths), std::move(read), std::move(plan), stage.from_parts);
}

ConvertJob::ConvertJob(Arguments paths, ReadOptions read, WritePlan plan, bool from_parts)
    : paths_(std::move(paths)),
      read_(std::move(read)),
      plan_(std::move(plan)),
      from_parts_(from_parts) {
  read_.parse.detail = plan_.detail();
  read_.parse.joins_threads = plan_.IgnoresThreadIds();
}

View ConvertJob::Write(Profile profile) const {
  const UsualJobs jobs(read_.parse.jobs);
  return plan_.Write(std::move(profile));
}

Profile ConvertJob::Read() const {
  const UsualJobs jobs(read_.parse.jobs);
  return from_parts_ ? ProfileOf(PartOfParts(paths_, read_), read_) : ReadInputs(paths_, read_);
}

}  // namespace fg
