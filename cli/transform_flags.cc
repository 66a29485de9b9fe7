#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>
#include <map>

#include "analysis/filters/printed_names.h"
#include "analysis/filters/samples.h"
#include "base/errors.h"
#include "base/text.h"
#include "cli/write_flags.h"

namespace fg {
namespace {

/// "1.5", "200ms", "25%" or "@812.3".
TimeBound ParseTimeBound(const std::string& value, std::string_view flag) {
  std::string_view text = value;
  if (ConsumeSuffix(text, "%")) {
    const std::optional<double> percent = ParseDouble(text);
    if (percent && *percent >= 0 && *percent <= 100) {
      return {.kind = TimeBound::Kind::kShare, .percent = *percent};
    }
  } else {
    const auto kind =
        ConsumePrefix(text, "@") ? TimeBound::Kind::kClock : TimeBound::Kind::kSinceStart;
    int decimals = 9;
    for (const auto& [unit, digits] : {std::pair("ns", 0), {"us", 3}, {"ms", 6}, {"s", 9}}) {
      if (!ConsumeSuffix(text, unit)) continue;
      decimals = digits;
      break;
    }
    const std::optional<std::int64_t> nanoseconds = ParseFixed(text, decimals);
    if (nanoseconds && *nanoseconds >= 0) return {.kind = kind, .nanoseconds = *nanoseconds};
  }
  throw UsageError(fmt::format("{} takes a time such as 1.5, 200ms, 25% or @812.3, not {}", flag,
                               Excerpt(value)));
}

/// Checks each expression at once, so that a slip shows before the input is read.
void AddExpressions(Flags& flags, const std::string& names, std::string help,
                    Transforms::Patterns& target) {
  flags.Value(names, "REGEX", std::move(help), [names, &target](const std::string& expression) {
    CheckFunctionPattern(expression, names);
    target.push_back(expression);
  });
}

template <typename Value>
void AddChoice(Flags& flags, const std::string& names, const std::string& help,
               const std::vector<std::pair<std::string, Value>>& values, Value& target) {
  Arguments choices;
  for (const auto& [name, value] : values) choices.push_back(name);
  flags.Choice(names, "WHAT", help, std::move(choices),
               [by_name = std::map(values.begin(), values.end()),
                &target](const std::string& name) { target = by_name.at(name); });
}

void AddFunctionFilters(Flags& flags, Transforms& transforms) {
  AddExpressions(flags, "--focus", "Keep the samples that pass through a matching function",
                 transforms.focus);
  AddExpressions(flags, "--ignore", "Drop the samples that do", transforms.ignore);
  flags.Value("-z,--root", "GLOB", "Keep the matching functions and what runs under them",
              transforms.roots);
  flags.Value("-l,--leaf", "GLOB", "Keep the matching functions and what leads to them",
              transforms.leaves);
  flags.Integer("--depth", "N", "Keep N calls below the roots, or above the leaves", -1, INT_MAX,
                [&](int depth) {
                  transforms.depth.reset();
                  if (depth >= 0) transforms.depth = static_cast<std::uint32_t>(depth);
                });
  AddExpressions(flags, "--show-from", "As --root, by regular expression", transforms.show_from);
  AddExpressions(flags, "--show_from", "", transforms.show_from);
  AddExpressions(flags, "--prune-from", "Count what a matching function calls as its own cost",
                 transforms.prune_from);
  AddExpressions(flags, "--prune_from", "", transforms.prune_from);
}

void AddSampleFilters(Flags& flags, Transforms& transforms) {
  AddExpressions(flags, "--process", "Keep the processes with a matching name, or these ids: 12,13",
                 transforms.processes);
  AddExpressions(flags, "--thread", "Keep the threads with a matching name, or these ids",
                 transforms.threads);
  const auto add_tags = [&](const std::string& name, std::string help, Transforms::Patterns& to) {
    flags.Value(name, "[KEY=]VALUE", std::move(help), [name, &to](const std::string& filter) {
      CheckTagFilter(filter, name);
      to.push_back(filter);
    });
  };
  add_tags("--tagfocus", "Keep the samples with a label that matches, or is in LOW:HIGH",
           transforms.tag_focus);
  add_tags("--tagignore", "Drop those samples", transforms.tag_ignore);
  flags.Switch("--idle", "Keep the time of threads that were parked for work", transforms.idle);
  flags.Value("--from", "TIME", "Start at 1.5 (seconds), 200ms, 25%, or @812.3 on the clock",
              [&](const std::string& text) { transforms.from = ParseTimeBound(text, "--from"); });
  flags.Value("--to", "TIME", "End before this time",
              [&](const std::string& text) { transforms.to = ParseTimeBound(text, "--to"); });
  flags.Switch("--relative", "Give percentages of what the filters leave", transforms.relative);
  flags.Switch("--relative_percentages", "", transforms.relative);
}

void AddHidingFlags(Flags& flags, Transforms& transforms, bool short_p) {
  flags.Switch("--my-code", "Fold library, runtime and kernel frames into your own",
               transforms.my_code);
  AddExpressions(flags, "--hide", "Fold the matching functions into their callers",
                 transforms.hide);
  AddExpressions(flags, "--show", "Fold all other functions into their callers", transforms.show);
  flags.Value(short_p ? "-p,--path" : "--path", "PATH",
              "Show only functions from source files or modules under PATH", transforms.paths);
  flags.Switch("--noinlines,--no-inlines", "Fold inlined frames into the function that holds them",
               [&] { transforms.inlined_frames = false; });
  flags.Switch("--fold-recursion", "Show a function that calls itself once",
               [&] { transforms.recursion = RecursionFolding::kDirect; });
  flags.Switch("--fold-cycles", "Show each function once a stack, however it recurses",
               [&] { transforms.recursion = RecursionFolding::kAll; });
}

void AddPruningFlags(Flags& flags, Transforms& transforms, bool short_e) {
  flags.Number("-n,--node-thres", "PERCENT",
               "Prune functions under this inclusive share (0.5 in call graphs, else 0)", 0, 100,
               [&](double percent) { transforms.node_threshold = percent; });
  flags.Number(short_e ? "-e,--edge-thres" : "--edge-thres", "PERCENT",
               "Prune calls under this share (0.1 in call graphs, else 0)", 0, 100,
               [&](double percent) { transforms.edge_threshold = percent; });
  flags.Number("--nodefraction", "FRACTION", "", 0, 1,
               [&](double fraction) { transforms.node_threshold = fraction * 100; });
  flags.Number("--edgefraction", "FRACTION", "", 0, 1,
               [&](double fraction) { transforms.edge_threshold = fraction * 100; });
  flags.Integer("--nodecount", "N", "Keep at most N functions; 0 for all (80 with -t graph)", 0,
                INT_MAX,
                [&](int count) { transforms.node_count = static_cast<std::size_t>(count); });
}

/// In the order of Grouping.
constexpr std::array kGroupings{"",       "function", "line",    "file",
                                "module", "thread",   "process", "label:"};

void ParseGrouping(std::string_view what, Transforms& transforms) {
  if (what == "label" || what == "label:")
    throw UsageError("--group-by label:KEY needs the label's key");
  if (ConsumePrefix(what, "label:")) {
    transforms.group_label = what;
    what = "label:";
  }
  const auto found = std::find(kGroupings.begin() + 1, kGroupings.end(), what);
  if (found == kGroupings.end()) {
    throw UnknownChoice("value for --group-by:", what, {kGroupings.begin() + 1, kGroupings.end()});
  }
  transforms.grouping = static_cast<Grouping>(found - kGroupings.begin());
}

void AddGroupingFlags(Flags& flags, Transforms& transforms, bool with_pid) {
  flags.Value("--group-by", "WHAT",
              "Make each function, line, file, module, thread, process or label:KEY one node",
              [&](const std::string& what) { ParseGrouping(what, transforms); });
  flags.Suggest({kGroupings.begin() + 1, kGroupings.end()});
  for (const char* name : {"function", "line", "file", "module"}) {
    flags.Switch(fmt::format("--{}s", name), fmt::format("Short for --group-by {}", name),
                 [&transforms, name] { ParseGrouping(name, transforms); });
  }
  flags.Switch("--srcline", "", [&transforms] { transforms.grouping = Grouping::kLine; });
  AddChoice<ThreadSplit>(flags, "--split",
                         "Give each process, thread or name a root frame, or none",
                         {{"process", ThreadSplit::kProcess},
                          {"thread", ThreadSplit::kThread},
                          {"name", ThreadSplit::kName},
                          {"none", ThreadSplit::kNone}},
                         transforms.split);
  if (with_pid) {
    flags.Switch("--pid", "As --split process, but by each thread's name too",
                 [&] { transforms.split = std::max(transforms.split, ThreadSplit::kNameAndPid); });
  }
  flags.Switch("--tid", "Short for --split thread",
               [&] { transforms.split = ThreadSplit::kThread; });
  const auto keys_into = [](std::vector<std::string>& keys) {
    return [&keys](const std::string& list) {
      for (const std::string_view key : Split(list, ',')) keys.emplace_back(key);
    };
  };
  flags.Value("--tagroot", "KEY", "Give each value of this label a root frame",
              keys_into(transforms.tag_roots));
  flags.Value("--tagleaf", "KEY", "Give each value of this label a leaf frame",
              keys_into(transforms.tag_leaves));
}

void AddNameFlags(Flags& flags, Transforms& transforms) {
  flags.Switch("-s,--strip", "Leave out arguments and template arguments",
               [&] { transforms.name_style = NameStyle::kShort; });
  flags.Switch("--full-names", "Never shorten a name",
               [&] { transforms.name_style = NameStyle::kFull; });
  flags.Switch("--no-demangle", "Keep names exactly as recorded",
               [&] { transforms.demangle = false; });
  // For the drop-ins, whose output scripts read.
  flags.Switch("--recorded-spelling", "", [&] { transforms.familiar_names = false; });
}

}  // namespace

void AddTransformFlags(Flags& flags, Transforms& transforms, bool short_e_and_p) {
  flags.Section("Selecting");
  flags.Value("--event", "NAME", "The event or metric to show", transforms.event);
  flags.Value("--sample_index,--event-filter", "NAME", "", transforms.event);
  AddFunctionFilters(flags, transforms);
  AddSampleFilters(flags, transforms);
  flags.Section("Hiding and pruning");
  AddHidingFlags(flags, transforms, short_e_and_p);
  AddPruningFlags(flags, transforms, short_e_and_p);
  flags.Section("Grouping and naming");
  AddGroupingFlags(flags, transforms, short_e_and_p);
  AddNameFlags(flags, transforms);
}

}  // namespace fg
