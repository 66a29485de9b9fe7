#include <fmt/format.h>

#include "base/errors.h"
#include "cli/compat/drop_in.h"
#include "cli/compat/translator.h"
#include "cli/diff/command.h"
#include "fgkit/command.h"

namespace fg {
namespace {

void AddFormatFlag(Translator& translator) {
  translator.flags().Choice(
      "-f,--format", "FORMAT", "The input's format; by default it is detected",
      {"axe", "callgrind", "collapse", "dtrace", "hprof", "json", "perf", "prof", "pstats",
       "sleepy", "sysprof", "xperf"},
      [&](const std::string& format) {
        if (format == "hprof" || format == "sleepy" || format == "xperf") {
          throw UsageError(
              fmt::format("--format {} is not supported: fgkit does not read it", format));
        }
        translator.Add({"-f", format});
      });
}

void AddComparisonFlags(Translator& translator, bool& compare) {
  translator.flags().Switch("--compare", "Compare two profiles, as fg-diff --normalize", compare);
  translator.Renamed("--compare-tolerance", "PERCENT", "--min-share");
  translator.flags().Switch("--compare-color-by-difference",
                            "Colour by the change, which a comparison always does", [] {});
  for (const char* name : {"--compare-only-slower", "--compare-only-faster"}) {
    translator.Refused(name, "", "both directions are drawn, in two colours");
  }
}

}  // namespace

int RunGprof2dot(const Arguments& arguments) {
  Translator translator({.name = "gprof2dot",
                         .summary = "fgkit, with gprof2dot's flags",
                         .usage = "[options] [INPUT...]",
                         .examples = {{"gprof ./app | gprof2dot -n5 | dot -Tpng -o graph.png",
                                       "Draw the functions that cost 5% or more."}}});
  translator.Same("-o,--output", "FILE");
  AddFormatFlag(translator);
  translator.Same("-n,--node-thres", "PERCENT");
  translator.Same("-e,--edge-thres", "PERCENT");
  translator.Same("--total", "METHOD");
  translator.Same("-c,--colormap", "NAME");
  translator.Same("--skew", "S");
  translator.Same("--colour-nodes-by-selftime,--color-nodes-by-selftime");
  translator.Same("-s,--strip");
  translator.Same("-w,--wrap");
  translator.Same("--show-samples");
  translator.Same("--node-label", "MEASURE");
  translator.Same("--time-format", "FORMAT");
  translator.Same("-z,--root", "GLOB");
  translator.Same("-l,--leaf", "GLOB");
  translator.Same("--depth", "N");
  translator.Same("--list-functions", "GLOB");
  translator.Same("-p,--path", "PATH");
  bool compare = false;
  AddComparisonFlags(translator, compare);
  if (!translator.Parse(arguments)) return 0;

  if (compare) return RunDiff(translator.CommandLine({"-t", "dot", "--full-names", "--normalize"}));
  return RunConvert(translator.CommandLine({"-t", "dot", "--full-names"}));
}

}  // namespace fg
