#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "analysis/explain/finders.h"
#include "base/pattern.h"
#include "base/text.h"
#include "model/metrics.h"
#include "model/units.h"

namespace fg::explain {
namespace {

/// A build that misleads. Either its binary or its frames may betray it.
struct BuildFlaw {
  std::string_view rule;
  Build build;
  std::string_view frames;  ///< Count only if they are not inlined.
  double least = 0;         ///< The share of the cost that must be in those.
  std::string_view summary;
  std::string_view advice;
};

constexpr std::array kBuildFlaws = std::to_array<BuildFlaw>({
    {"profile-sanitized", Build::kSanitized,
     R"(__(a|t|m|ub|hwa|l)san(_|::).*|__sanitizer(_|::).*|\[lib(a|t|ub|hwa)san\..*)", 0.002,
     "The program was built with a sanitizer, which makes memory accesses and allocations several "
     "times dearer.",
     "Profile a build without -fsanitize."},
    {"profile-unoptimised", Build::kUnoptimised,
     R"(std::(move|forward|addressof|__addressof|min|max|__niter_base|__to_address|)"
     R"((vector|array|span)::(operator\[\]|size|begin|end|data)|__wrap_iter::.*|)"
     R"(unique_ptr::(get|operator->))|__gnu_cxx::(__normal_iterator::.*|operator[!=]=))",
     kLeastShare, "The program was built without optimisation, so its costs are not a release's.",
     "Profile a build with -O2 -g (CMake: -DCMAKE_BUILD_TYPE=RelWithDebInfo)."},
});

/// What a reader or the recorder has said, in its own words.
struct Flaw {
  std::string_view rule;
  DiagnosticCode code;
  std::string_view advice;
};

constexpr std::array kFlaws = std::to_array<Flaw>({
    {.rule = "profile-missing-symbols",
     .code = DiagnosticCode::kMissingSymbols,
     .advice = "Build with -g and do not strip, or install the debug symbols; --binary and --symfs "
               "say where the files are."},
    {.rule = "profile-cut-stacks",
     .code = DiagnosticCode::kCutStacks,
     .advice = "Copy more of each stack, with fg-record --stack-size or perf record --call-graph "
               "dwarf,65528."},
    {.rule = "profile-lost-callers",
     .code = DiagnosticCode::kLostCallers,
     .advice = "Build with -fno-omit-frame-pointer, or record with fg-record or perf record "
               "--call-graph dwarf."},
    {.rule = "profile-unsampled-time",
     .code = DiagnosticCode::kUnsampledTime,
     .advice = "Record with fg-record --backend timer or --backend ptrace, which charge the "
               "kernel's time to its callers."},
});

std::string AsSentence(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] += 'A' - 'a';
  return text.ends_with('.') ? text : text + ".";
}

/// What each function costs, in the three ways that tell of its build.
struct BuildCosts {
  BuildCosts(const Claims& claims, MetricId metric);

  Table<FunctionId, double> real;   ///< As the innermost frame that is not inlined.
  Table<FunctionId, double> own;    ///< As the user's innermost frame.
  Table<FunctionId, double> plain;  ///< The part of `own` in its module, and not inlined.
};

BuildCosts::BuildCosts(const Claims& claims, MetricId metric)
    : real(claims.profile().functions.size()), own(real.size()), plain(real.size()) {
  const Profile& profile = claims.profile();
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric != metric) continue;
    const auto value = static_cast<double>(sample.value);
    StackId stack = sample.stack;
    while (claims.FrameOf(stack).inlined && claims.Parent(stack) != kRootStack)
      stack = claims.Parent(stack);
    real[profile.LeafFunction(stack)] += value;
    if (claims.Own(sample.stack) == kRootStack) continue;
    const Frame& leaf = claims.FrameOf(sample.stack);
    const Frame& users = claims.FrameOf(claims.Own(sample.stack));
    own[users.function] += value;
    if (!users.inlined && !leaf.inlined &&
        profile.functions[leaf.function].module == profile.functions[users.function].module) {
      plain[users.function] += value;
    }
  }
}

/// The share of the cost whose innermost real frame matches.
double ShareIn(const Claims& claims, const Scale& scale, const BuildCosts& costs,
               const BuildFlaw& flaw) {
  const Pattern pattern(std::string(flaw.frames), flaw.rule);
  double cost = 0;
  for (const FunctionId id : costs.real.ids()) {
    // A format without modules does not say what was inlined either.
    if (flaw.build == Build::kUnoptimised && claims.profile().functions[id].module == kNoModule)
      continue;
    if (costs.real[id] != 0 && pattern.MatchesWhole(claims.Subject(id))) cost += costs.real[id];
  }
  return scale.ShareOf(cost);
}

/// The share of the cost that is in or under the user's code from such a build. An unoptimised
/// caller costs nothing, so there only the code itself counts.
double ShareBuilt(const Narrator& narrator, const Scale& scale, const BuildCosts& of_functions,
                  Build build) {
  const Profile& profile = narrator.profile();
  if (!narrator.options().was_built) return 0;
  std::map<std::pair<ModuleId, FileId>, double> costs;
  for (const FunctionId id : profile.functions.ids()) {
    const Function& function = profile.functions[id];
    const bool is_whole = build == Build::kSanitized;
    if (const double cost = is_whole ? of_functions.own[id] : of_functions.plain[id]; cost != 0)
      costs[{function.module, is_whole ? kNoFile : function.file}] += cost;
  }
  double share = 0;
  for (const auto& [code, cost] : costs) {
    const Module& module = profile.modules[code.first];
    if (module.kind == ModuleKind::kOwn && scale.ShareOf(cost) >= kLeastShare &&
        narrator.options().was_built(build, module, profile.files[code.second])) {
      share += scale.ShareOf(cost);
    }
  }
  return share;
}

/// The share of the cost that a diagnostic is about, where the stacks show it; else all.
double ShareAffected(const Narrator& narrator, const Scale& scale, DiagnosticCode code) {
  if (code != DiagnosticCode::kCutStacks && code != DiagnosticCode::kMissingSymbols) return 1;
  const Claims& claims = narrator.claims();
  const auto is_unnamed = [&](StackId stack) {
    return stack != kRootStack && claims.Subject(stack).starts_with('[');
  };
  const auto is_explained = [&](StackId stack) {
    const RuleIndex rule = claims.Of(stack).rule;
    return rule != kNoRule && !claims.rules()[rule].name.empty();
  };
  double cost = 0;
  for (const Sample& sample : narrator.profile().stacks().samples) {
    if (sample.metric != scale.metric()) continue;
    // Unnamed code in a library is no loss if a rule knows its caller.
    const bool is_affected = code == DiagnosticCode::kCutStacks
                                 ? sample.cut
                                 : is_unnamed(claims.Own(sample.stack)) ||
                                       (is_unnamed(sample.stack) && !is_explained(sample.stack));
    if (is_affected) cost += static_cast<double>(sample.value);
  }
  return scale.ShareOf(cost);
}

}  // namespace

void JudgeProfile(const Narrator& narrator, std::vector<Finding>& out) {
  const View& view = narrator.view();
  const Scale scale(view, view.metric);
  const auto add = [&](std::string_view rule, double share, std::string summary,
                       std::string_view advice) {
    out.push_back({.rule = std::string(rule),
                   .metric = view.metric,
                   .share = std::clamp(share, 0.0, 1.0),
                   .summary = AsSentence(std::move(summary)),
                   .advice = std::string(advice),
                   .command = narrator.Command(view.metric, {"-t", "info"})});
  };
  const Metric& metric = narrator.profile().metrics[view.metric];
  if (!IsOfMemory(metric)) {
    const BuildCosts costs(narrator.claims(), view.metric);
    for (const BuildFlaw& flaw : kBuildFlaws) {
      constexpr double kLeastBuilt = 0.1;
      if (ShareIn(narrator.claims(), scale, costs, flaw) >= flaw.least ||
          ShareBuilt(narrator, scale, costs, flaw.build) >= kLeastBuilt) {
        add(flaw.rule, 1, std::string(flaw.summary), flaw.advice);
      }
    }
  }
  const std::vector<Diagnostic> diagnostics = DiagnosticsOf(view);
  for (const Flaw& flaw : kFlaws) {
    const auto told = std::ranges::find(diagnostics, flaw.code, &Diagnostic::code);
    if (told == diagnostics.end()) continue;
    const double share = ShareAffected(narrator, scale, flaw.code);
    if (share >= kLeastShare) add(flaw.rule, share, told->message, flaw.advice);
  }

  constexpr double kEnoughSamples = 100;
  // Waits are timed, however few they are.
  const bool is_timed =
      metric.kind == MetricKind::kWait ||
      (metric.kind == MetricKind::kWall &&
       scale.whole() * InUnits(1, metric) * NanosecondsPer(metric.unit).value_or(0) > 2e8);
  if (scale.samples() && *scale.samples() < kEnoughSamples && !is_timed && !IsOfMemory(metric)) {
    add("profile-few-samples", 1,
        fmt::format("{} cannot tell much: a share may be off by {:.0f} points",
                    Plural(std::llround(*scale.samples()), "sample"),
                    std::min(100.0, 100 / std::sqrt(*scale.samples()))),
        "Record for longer, or at a higher rate, such as -F 5000.");
  }
}

}  // namespace fg::explain
