#include <unistd.h>

#include "base/errors.h"
#include "base/text.h"
#include "cli/compat/drop_in.h"
#include "cli/compat/translator.h"
#include "cli/console.h"
#include "cli/convert/job.h"
#include "cli/diff/command.h"
#include "fgkit/command.h"
#include "model/schemas/two_columns.h"

namespace fg {
namespace {

void AddLookFlags(Translator& translator) {
  for (const char* name :
       {"--title", "--subtitle", "--countname", "--nametype", "--notes", "--fonttype"}) {
    translator.Same(name, "TEXT");
  }
  for (const char* name :
       {"--width", "--height", "--minwidth", "--fontsize", "--fontwidth", "--total", "--factor"}) {
    translator.Same(name, "NUMBER");
  }
  translator.Same("--colors", "PALETTE");
  translator.Same("--bgcolors", "COLOR");
  for (const char* name : {"--hash", "--reverse", "--inverted", "--flamechart", "--negate"}) {
    translator.Same(name);
  }
  translator.flags().Switch(
      "--cp", "Keep colours from one graph to the next, as is always done", [] {
        if (access("palette.map", F_OK) == 0)
          PrintNote("--cp: palette.map is not read; a name always gets the same colour");
      });
  translator.flags().Value("--encoding", "NAME", "Only UTF-8", [](const std::string& name) {
    if (ToLower(name) != "utf-8" && ToLower(name) != "utf8") {
      throw UsageError(
          "--encoding is not supported for any but UTF-8: convert the input with iconv");
    }
  });
  translator.Refused("--random", "", "the same input always gives the same picture");
  translator.Refused("--nameattr", "FILE", "frames take no links or attributes of their own");
}

/// flamegraph.pl's own defaults, where they are not ours.
Arguments FlamegraphDefaults(const Arguments& given) {
  const auto has = [&](std::string_view flag) {
    return std::count(given.begin(), given.end(), flag) != 0;
  };
  const char* title = has("--flamechart") ? "Flame Chart"
                      : has("--inverted") ? "Icicle Graph"
                                          : "Flame Graph";
  return {"--svg",        "--type=flame",        "--title",        title,
          "--width=1200", "--height=16",         "--minwidth=0.1", "--fonttype=Verdana",
          "--colors=hot", "--countname=samples", "--theme=light"};
}

}  // namespace

int RunFlamegraph(const Arguments& arguments) {
  Translator translator(
      {.name = "flamegraph.pl",
       .summary = "fgkit, with flamegraph.pl's flags",
       .usage = "[options] [INPUT...] > OUT.svg",
       .examples = {{"flamegraph.pl stacks.folded > out.svg", "Draw a flame graph."}}});
  AddLookFlags(translator);
  if (!translator.Parse(arguments)) return 0;

  const Arguments defaults = FlamegraphDefaults(translator.FlagsAfter({}));
  const std::optional<ConvertJob> job = ConvertJob::Parse(translator.CommandLine(defaults));
  Profile profile = job->Read();
  if (HasTwoColumns(profile)) return RunDiffOfColumns(translator.FlagsAfter(defaults), profile);
  job->Write(std::move(profile));
  return 0;
}

int RunStackcollapsePerf(const Arguments& arguments) {
  Translator translator(
      {.name = "stackcollapse-perf.pl",
       .summary = "fgkit, with stackcollapse-perf.pl's flags",
       .usage = "[options] [INPUT...]",
       .examples = {{"perf script | stackcollapse-perf.pl > stacks.folded", "Fold stacks."}}});
  for (const char* name : {"--pid", "--tid", "--kernel", "--jit", "--all"}) translator.Same(name);
  translator.Renamed("--event-filter", "EVENT", "--event");
  translator.Renamed("--srcline", "", "--lines");
  translator.Refused("--addrs", "", "unknown symbols are joined by module");
  translator.Refused("--inline", "",
                     "use `perf script --inline`, or give perf.data itself as the input");
  translator.Refused("--context", "", "use `perf script -F +srcline` with --srcline");
  return translator.Parse(arguments)
             ? RunConvert(translator.CommandLine({"-f", "perf", "-t", "folded"}))
             : 0;
}

int RunDifffolded(const Arguments& arguments) {
  Translator translator(
      {.name = "difffolded.pl",
       .summary = "fgkit, with difffolded.pl's flags",
       .usage = "[-n] [-s] BEFORE AFTER",
       .examples = {{"difffolded.pl old.folded new.folded | flamegraph.pl > diff.svg",
                     "Draw the difference."}}});
  translator.Renamed("-n", "", "--normalize");
  translator.Renamed("-s", "", "--strip-hex");
  return translator.Parse(arguments)
             ? RunDiff(translator.CommandLine({"-t", "folded", "--exact-names"}))
             : 0;
}

}  // namespace fg
