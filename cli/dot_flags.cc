#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/errors.h"
#include "base/pattern.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/write_flags.h"

namespace fg {
namespace {

template <typename Value>
Arguments KeysOf(const std::map<std::string, Value>& values) {
  Arguments keys;
  for (const auto& [key, value] : values) keys.push_back(key);
  return keys;
}

/// -c is gprof2dot's colormap and inferno's palette. The two share no name.
void AddColormapFlag(Flags& flags, DotOptions& dot) {
  const std::map<std::string, Colormap> colormaps = {{"color", Colormap::kColor},
                                                     {"pink", Colormap::kPink},
                                                     {"gray", Colormap::kGray},
                                                     {"bw", Colormap::kBw},
                                                     {"print", Colormap::kPrint}};
  Arguments choices = KeysOf(colormaps);
  std::function<void(const std::string&)> set_palette;
  for (const FlagSpec& spec : flags.specs()) {
    if (!spec.names.starts_with("--colors")) continue;
    choices.insert(choices.end(), spec.choices.begin(), spec.choices.end());
    set_palette = spec.apply;
  }
  flags.Choice("-c,--colormap", "NAME", "color, pink, gray, bw or print", choices,
               [=, &dot](const std::string& name) {
                 if (!colormaps.contains(name)) return set_palette(name);
                 dot.colormap = colormaps.at(name);
               });
}

/// --total is gprof2dot's method and flamegraph.pl's scale.
void SetTotal(const std::string& value, EmitOptions& emit) {
  if (value == "callstacks") return;
  if (value == "callratios") {
    return PrintNote(
        "--total callratios changes nothing: totals are counted from stacks wherever there are "
        "stacks, and shared out by calls only where there are none");
  }
  const std::optional<double> total = ParseDouble(value);
  if (!total || *total < 0) {
    throw UsageError(
        fmt::format("--total takes a number, callstacks or callratios, not {}", Excerpt(value)));
  }
  emit.flame.total = total;
}

void SetTimeFormat(const std::string& format, DotOptions& dot) {
  const Pattern one_number(R"(([^%]|%%)*%[-+ #0]*\d{0,2}(\.\d{1,2})?[eEfFgG]([^%]|%%)*)",
                           "--time-format");
  if (!one_number.MatchesWhole(format)) {
    throw UsageError(fmt::format(
        "--time-format takes a printf format with one %f, %g or %e, such as '%.3f s', not {}",
        Excerpt(format)));
  }
  dot.time_format = format;
}

}  // namespace

void AddDotFlags(Flags& flags, WriteRequest& request) {
  DotOptions& dot = request.emit.dot;
  flags.Section("Call graphs (dot, graph)");
  AddColormapFlag(flags, dot);
  flags.Number("--skew", "S", "Below 1, spread the colours over small shares; above, over large", 0,
               1e9, [&](double skew) { dot.skew = skew == 0 ? 1 : skew; });
  flags.Switch("--color-nodes-by-selftime", "Colour by self cost instead of total cost",
               dot.color_by_self);
  flags.Switch("--colour-nodes-by-selftime", "", dot.color_by_self);
  flags.Switch("-w,--wrap", "Wrap long names", dot.wrap);
  flags.Switch("--chains",
               "Draw a chain of functions that only pass cost on as one box, as graph does",
               [&] { dot.join_chains = true; });
  flags.Switch("--no-chains", "Give every function a box, as dot does",
               [&] { dot.join_chains = false; });
  flags.Switch("--show-samples", "Give each function's own samples", dot.show_samples);

  const std::map<std::string, NodeMeasure> measures = {
      {"total-time-percentage", NodeMeasure::kTotalShare},
      {"self-time-percentage", NodeMeasure::kSelfShare},
      {"total-time", NodeMeasure::kTotal},
      {"self-time", NodeMeasure::kSelf}};
  flags.Choice("--node-label", "MEASURE",
               "Show only total-time, self-time, or either with -percentage; may be repeated",
               KeysOf(measures), [measures, &dot](const std::string& name) {
                 dot.measures.push_back(measures.at(name));
               });
  flags.Value("--time-format", "FORMAT", "A printf format for values; times are in seconds",
              [&](const std::string& format) { SetTimeFormat(format, dot); });
  flags.Value("--total", "N", "The value that fills a flame graph's width, for a common scale",
              [&](const std::string& value) { SetTotal(value, request.emit); });
  flags.Value(
      "--list-functions", "GLOB", "List the functions that match, instead of drawing them",
      [&](const std::string& glob) {
        if (glob.starts_with('%')) {
          throw UsageError(
              "--list-functions with % is not supported: `fg-convert -t json` gives every field");
        }
        dot.list_functions = glob;
        if (request.type.empty()) request.type = "dot";
      });
}

}  // namespace fg
