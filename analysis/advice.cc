#include "analysis/advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/depth_first.h"
#include "base/parallel.h"
#include "base/text.h"
#include "model/builder.h"
#include "model/heap_metrics.h"
#include "model/metrics.h"
#include "model/names/word_lists.h"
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

/// What a managed runtime, or another system, needs before a profiler can name its code and walk
/// through it.
struct RuntimeCures {
  std::string_view names;
  std::string_view callers;  ///< Empty if the usual cures apply.
  bool is_linux = true;
};

RuntimeCures CuresFor(const Profile& profile) {
  const auto runs = [&](Language language, Words programs) {
    const auto is_runtime = [&](std::string_view path) { return IsAny(Basename(path), programs); };
    return std::ranges::any_of(profile.modules, is_runtime, &Module::path) ||
           std::ranges::any_of(profile.threads, is_runtime, &Thread::name) ||
           (language != Language::kUnknown &&
            std::ranges::count(profile.functions, language, &Function::language) > 0);
  };
  if (runs(Language::kUnknown, {"dyld", "libsystem_kernel.dylib", "kernel_task"})) {
    return {"macOS names only the code whose symbols or dSYM it finds when it writes the report",
            "macOS cuts deep stacks, and walks only code that has frame pointers", false};
  }
  if (runs(Language::kJava, {"java", "libjvm.so"})) {
    return {
        "Java names its compiled code with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, "
        "and its stacks need -XX:+PreserveFramePointer",
        "Run Java with -XX:+PreserveFramePointer"};
  }
  if (runs(Language::kJavaScript, {"node", "nodejs"}))
    return {"Run node with --perf-basic-prof, which names its JIT code"};
  if (runs(Language::kUnknown, {"dotnet", "libcoreclr.so"}))
    return {"Run .NET with DOTNET_PerfMapEnabled=1, which names its JIT code"};
  return {
      "If it is JIT code, have the runtime write /tmp/perf-PID.map; if the file holds only "
      "addresses, name the program with --binary"};
}

std::string CureForUnknown(const Profile& profile, const Module& module) {
  const RuntimeCures cures = CuresFor(profile);
  if (module.kind == ModuleKind::kUnknown || module.kind == ModuleKind::kJit || !cures.is_linux)
    return std::string(cures.names);
  if (module.kind == ModuleKind::kKernel)
    return "Kernel symbols need root, or kptr_restrict set to 0";
  if (module.unreadable) return fmt::format("Most is in {}, for the reason above", module.path);
  if (module.build_id.empty()) {
    return fmt::format(
        "Most is in {}: install its debug symbols, or use a build that is not stripped",
        module.path);
  }
  return fmt::format(
      "Most is in {}: install its debug symbols, or fetch them with `debuginfod-find debuginfo "
      "{}`, and read the recording again. If you built it, give fg-convert the unstripped file "
      "with `--binary FILE`, or its folder with `--debug-dir DIR`",
      module.path, module.build_id);
}

/// Cost by the module that has no name for it.
struct UnknownCosts {
  Table<ModuleId, std::int64_t> in_leaves;
  /// Of named leaves that no named code of the program calls, as when a stripped program spends
  /// its time in the C library.
  Table<ModuleId, std::int64_t> under_callers;
};

UnknownCosts FindUnknownCosts(const Profile& profile, MetricId metric) {
  enum class Naming : std::uint8_t { kPassOver, kNamed, kUnknown, kUnknownLibrary };
  Table<FrameId, Naming> namings;
  for (const Frame& frame : profile.frames) {
    const Function& function = profile.functions[frame.function];
    const Module& module = profile.modules[function.module];
    const bool is_program = function.module != kNoModule && module.kind != ModuleKind::kLibrary &&
                            module.kind != ModuleKind::kKernel;
    namings.Add(IsUnknownSymbol(function.name, module.path)
                    ? (is_program ? Naming::kUnknown : Naming::kUnknownLibrary)
                : is_program ? Naming::kNamed
                             : Naming::kPassOver);
  }
  const Table<StackId, StackNode>& nodes = profile.stacks().nodes;
  UnknownCosts costs{Table<ModuleId, std::int64_t>(profile.modules.size()),
                     Table<ModuleId, std::int64_t>(profile.modules.size())};
  if (std::ranges::all_of(namings, [](Naming naming) { return naming < Naming::kUnknown; }))
    return costs;
  Table<StackId, StackId> nearest;  // Each stack up to its innermost frame in a program.
  if (std::ranges::count(namings, Naming::kUnknown) > 0) {
    for (const StackNode& node : nodes) {
      const auto id = static_cast<StackId>(nearest.size());
      const bool stops = id == kRootStack || namings[node.frame] == Naming::kNamed ||
                         namings[node.frame] == Naming::kUnknown;
      nearest.Add(stops ? id : nearest[node.parent]);
    }
  }
  const auto module_of = [&](StackId stack) {
    return profile.functions[profile.LeafFunction(stack)].module;
  };
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric != metric) continue;
    const StackId caller = nearest.empty() ? kRootStack : nearest[sample.stack];
    if (namings[nodes[sample.stack].frame] >= Naming::kUnknown) {
      costs.in_leaves[module_of(sample.stack)] += sample.value;
    } else if (caller != kRootStack && namings[nodes[caller].frame] == Naming::kUnknown) {
      costs.under_callers[module_of(caller)] += sample.value;
    }
  }
  return costs;
}

void AdviseOnNames(const Profile& profile, MetricId metric, std::vector<Diagnostic>& advice) {
  if (std::ranges::count(profile.diagnostics, DiagnosticCode::kNoSymbolColumn, &Diagnostic::code) >
      0)
    return;
  const auto [in_leaves, under_callers] = FindUnknownCosts(profile, metric);
  std::int64_t in = 0;
  std::int64_t under = 0;
  ModuleId worst = kNoModule;
  for (const ModuleId module : in_leaves.ids()) {
    in += in_leaves[module];
    under += under_callers[module];
    if (in_leaves[module] + under_callers[module] > in_leaves[worst] + under_callers[worst])
      worst = module;
  }
  const std::int64_t total = TotalOf(profile, metric);
  if (Percent(in + under, total) < kLargePercent) return;
  // Every C++ program holds libstdc++'s reserve for exceptions, whose name would tell nothing.
  constexpr std::int64_t kMostInReserve = 80 << 10;
  if (IsHeapMetric(profile.metrics[metric]) && in + under <= kMostInReserve &&
      Basename(profile.modules[worst].path).starts_with("libstdc++")) {
    return;
  }
  advice.push_back({DiagnosticCode::kMissingSymbols,
                    fmt::format("{} of the cost is in {}code with no symbols. {}",
                                FormatPercent(in + under, total), under != 0 ? "or called by " : "",
                                CureForUnknown(profile, profile.modules[worst]))});
}

bool StartsAThread(std::string_view name) {
  return name == "main" || StartsWithAny(name, {"__libc_start", "start_thread", "_start", "__clone",
                                                "clone", "runtime."});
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
  if (std::ranges::count(roles, Role::kNowhere) == 0) return 0;
  std::vector<bool> astray(nodes.size());
  for (std::uint32_t i = 1, size = nodes.size(); i < size; ++i) {
    const auto [parent, frame] = nodes[StackId{i}];
    if (parent == kRootStack ? roles[frame] == Role::kNowhere
                             : astray[Index(parent)] && roles[frame] != Role::kStart) {
      astray[i] = true;
    }
  }
  std::int64_t cost = 0;
  for (const Sample& sample : profile.stacks().samples) {
    // A lone unknown frame has no callers to lose, and counts as code with no symbols.
    if (sample.metric == metric && astray[Index(sample.stack)] && !sample.cut &&
        nodes[sample.stack].parent != kRootStack) {
      cost += sample.value;
    }
  }
  return cost;
}

void AdviseOnCallers(const Profile& profile, MetricId metric, std::vector<Diagnostic>& advice) {
  const std::int64_t total = TotalOf(profile, metric);
  const auto cure = [&](std::string_view usual) {
    const std::string_view of_runtime = CuresFor(profile).callers;
    return fmt::format(". {}", of_runtime.empty() ? usual : of_runtime);
  };
  if (const std::int64_t cut = CutCostOf(profile, metric); Percent(cut, total) >= kLargePercent) {
    const bool is_native_sampler = profile.metrics[metric].sampled && profile.info.thread_roots;
    advice.push_back(
        {DiagnosticCode::kCutStacks,
         fmt::format("{} of the cost is in stacks that were cut before their root{}",
                     FormatPercent(cut, total),
                     is_native_sampler
                         ? cure("Copy more of the stack (perf record --call-graph dwarf,65528; "
                                "fg-record --stack-size), or build with frame pointers")
                         : "")});
  }
  const std::int64_t astray = profile.info.thread_roots ? AstrayCostOf(profile, metric) : 0;
  if (Percent(astray, total) >= kLargePercent) {
    advice.push_back({DiagnosticCode::kLostCallers,
                      fmt::format("{} of the cost is in stacks that lose their callers at "
                                  "[unknown], as in code with no frame pointers{}",
                                  FormatPercent(astray, total),
                                  cure("Build with -fno-omit-frame-pointer, or use perf record "
                                       "--call-graph dwarf or fg-record"))});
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
  if (profile.has_stacks()) {
    std::vector<Diagnostic> on_names;
    SideBySide(
        profile.stacks().nodes.size() >= kStacksWorthAThread,
        [&] { AdviseOnCallers(profile, metric, advice); },
        [&] { AdviseOnNames(profile, metric, on_names); });
    advice.insert(advice.end(), on_names.begin(), on_names.end());
  }
  // A recorder that has reported a loss knew its cause, and gave the cure that fits.
  std::erase_if(advice, [&](const Diagnostic& row) {
    return (row.code == DiagnosticCode::kLostSamples || row.code == DiagnosticCode::kCutStacks) &&
           std::ranges::count(profile.diagnostics, row.code, &Diagnostic::code) > 0;
  });
  return advice;
}

}  // namespace fg
