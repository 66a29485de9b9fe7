#include "analysis/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/builder.h"
#include "model/metrics.h"
#include "model/schemas/two_columns.h"
#include "model/units.h"

namespace fg {
namespace {

/// A smaller share of bad stacks does not change what a picture says.
constexpr double kLargePercent = 5;

std::string OtherMetrics(const Profile& profile, MetricId shown) {
  constexpr std::size_t kMostNamed = 20;
  std::vector<std::string> others;
  for (const MetricId id : profile.metrics.ids()) {
    const Metric& other = profile.metrics[id];
    if (id == shown) continue;
    others.push_back(other.name != profile.metrics[shown].name
                         ? other.name
                         : fmt::format("{} (the same in {})", Index(id), other.unit));
  }
  if (others.size() > kMostNamed) {
    others[kMostNamed] = fmt::format("and {} more", others.size() - kMostNamed);
    others.resize(kMostNamed + 1);
  }
  return fmt::format("showing {}; --event chooses another: {}", profile.metrics[shown].name,
                     Join(others, ", "));
}

std::string CureForUnknown(const Module& module) {
  if (module.kind == ModuleKind::kUnknown || module.kind == ModuleKind::kJit) {
    return "If it is JIT code, have the runtime write /tmp/perf-PID.map (node --perf-basic-prof); "
           "if the file holds only addresses, name the program with --binary";
  }
  if (module.kind == ModuleKind::kKernel)
    return "Kernel symbols need root, or kptr_restrict set to 0";
  if (module.unreadable) {
    return fmt::format("Most is in {}, for the reason above", module.path);
  }
  return fmt::format(
      "Most is in {}: install its debug symbols, or use a build that is not stripped", module.path);
}

/// The self cost in unknown symbols, by module.
Table<ModuleId, std::int64_t> UnknownCosts(const Profile& profile, MetricId metric) {
  Table<FrameId, bool> unknown(profile.frames.size());
  for (const FrameId frame : profile.frames.ids()) {
    const Function& function = profile.functions[profile.frames[frame].function];
    unknown[frame] = IsUnknownSymbol(function.name, profile.modules[function.module].path);
  }
  Table<ModuleId, std::int64_t> costs(profile.modules.size());
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric != metric || !unknown[profile.stacks().nodes[sample.stack].frame]) continue;
    costs[profile.functions[profile.LeafFunction(sample.stack)].module] += sample.value;
  }
  return costs;
}

bool StartsAThread(std::string_view name) {
  constexpr std::array<std::string_view, 6> kOpenings = {
      "__libc_start", "start_thread", "_start", "__clone", "clone", "runtime."};
  return name == "main" ||
         std::ranges::any_of(kOpenings, [&](auto opening) { return name.starts_with(opening); });
}

/// The cost in stacks whose root lies in no module, and that reach no thread's start below it: a
/// walk along frame pointers ends so in code that keeps none. A sound stack may have such a root
/// too, above the C library's start-up code.
std::int64_t AstrayCostOf(const Profile& profile, MetricId metric) {
  enum class Role : std::uint8_t { kPlain, kNowhere, kStart };
  Table<FrameId, Role> roles;
  for (const Frame& frame : profile.frames) {
    const Function& function = profile.functions[frame.function];
    const bool nowhere = function.module == kNoModule && IsUnknownSymbol(function.name, "");
    roles.Add(nowhere                        ? Role::kNowhere
              : StartsAThread(function.name) ? Role::kStart
                                             : Role::kPlain);
  }
  const Table<StackId, StackNode>& nodes = profile.stacks().nodes;
  Table<StackId, std::uint8_t> astray(nodes.size());
  for (const StackId id : nodes.ids()) {
    const auto [parent, frame] = nodes[id];
    if (id == kRootStack || (parent != kRootStack && astray[parent] == 0)) continue;
    const bool is_astray =
        parent == kRootStack ? roles[frame] == Role::kNowhere : roles[frame] != Role::kStart;
    astray[id] = is_astray ? 1 : 0;
  }
  std::int64_t cost = 0;
  for (const Sample& sample : profile.stacks().samples) {
    // A lone unknown frame has no callers to lose, and counts as code with no symbols.
    if (sample.metric == metric && astray[sample.stack] != 0 && !sample.cut &&
        nodes[sample.stack].parent != kRootStack) {
      cost += sample.value;
    }
  }
  return cost;
}

void AdviseOnStacks(const Profile& profile, MetricId metric, std::vector<Diagnostic>& advice) {
  const std::int64_t total = TotalOf(profile, metric);
  if (const std::int64_t cut = CutCostOf(profile, metric); Percent(cut, total) >= kLargePercent) {
    advice.push_back(
        {DiagnosticCode::kCutStacks,
         fmt::format(
             "{} of the cost is in stacks that were cut before their root{}",
             FormatPercent(cut, total),
             profile.metrics[metric].sampled && profile.info.thread_roots
                 ? ". Copy more of the stack (perf record --call-graph dwarf,65528; fg-record "
                   "--stack-size), or build with frame pointers"
                 : "")});
  }
  const std::int64_t astray = profile.info.thread_roots ? AstrayCostOf(profile, metric) : 0;
  if (Percent(astray, total) >= kLargePercent) {
    advice.push_back(
        {DiagnosticCode::kLostCallers,
         fmt::format(
             "{} of the cost is in stacks that lose their callers at [unknown], as in code with no "
             "frame pointers. Build with -fno-omit-frame-pointer, or use perf record --call-graph "
             "dwarf "
             "or fg-record",
             FormatPercent(astray, total))});
  }
  if (std::ranges::count(profile.diagnostics, DiagnosticCode::kNoSymbolColumn, &Diagnostic::code) >
      0)
    return;
  const Table<ModuleId, std::int64_t> costs = UnknownCosts(profile, metric);
  std::int64_t unknown = 0;
  ModuleId worst = kNoModule;
  for (const ModuleId module : costs.ids()) {
    unknown += costs[module];
    if (costs[module] > costs[worst]) worst = module;
  }
  if (Percent(unknown, total) >= kLargePercent) {
    advice.push_back(
        {DiagnosticCode::kMissingSymbols,
         fmt::format("{} of the cost is in code with no symbols. {}", FormatPercent(unknown, total),
                     CureForUnknown(profile.modules[worst]))});
  }
}

}  // namespace

std::vector<Diagnostic> AdviseOn(const Profile& profile, std::string_view event) {
  const MetricId metric = FindMetric(profile, event);
  std::vector<Diagnostic> advice;
  if (event.empty() && profile.metrics.size() > 1)
    advice.push_back({DiagnosticCode::kOtherMetrics, OtherMetrics(profile, metric)});
  if (event.empty() && HasTwoColumns(profile)) {
    advice.push_back({DiagnosticCode::kTwoColumns,
                      "every line has two weights, before and after; fg-diff compares them"});
  }
  if (profile.info.lost_samples > 0) {
    advice.push_back({DiagnosticCode::kLostSamples,
                      fmt::format("the profiler lost {}; a lower rate (-F) or a larger buffer "
                                  "(perf record -m) avoids that",
                                  Plural(profile.info.lost_samples, "sample")),
                      profile.info.lost_samples});
  }
  if (profile.has_stacks()) AdviseOnStacks(profile, metric, advice);
  return advice;
}

}  // namespace fg
