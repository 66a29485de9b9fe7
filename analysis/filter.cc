#include "fgkit/filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/advice.h"
#include "analysis/filters/body_filters.h"
#include "analysis/filters/idle.h"
#include "analysis/filters/match.h"
#include "analysis/filters/owners.h"
#include "analysis/filters/rename.h"
#include "analysis/filters/samples.h"
#include "analysis/own_code.h"
#include "analysis/pools.h"
#include "base/errors.h"
#include "base/text.h"
#include "model/metrics.h"

namespace fg {
namespace {

using Patterns = Transforms::Patterns;

bool SelectsSamples(const Transforms& t) {
  return t.from || t.to ||
         std::ranges::any_of(
             std::initializer_list<const Patterns*>{&t.processes, &t.threads, &t.tag_focus,
                                                    &t.tag_ignore, &t.focus, &t.ignore,
                                                    &t.show_from, &t.roots, &t.leaves},
             [](const Patterns* patterns) { return !patterns->empty(); });
}

std::string Describe(const std::optional<TimeBound>& bound, std::string_view absent) {
  if (!bound) return std::string(absent);
  if (bound->kind == TimeBound::Kind::kShare) return fmt::format("{}%", bound->percent);
  return fmt::format("{}{} s", bound->kind == TimeBound::Kind::kClock ? "@" : "",
                     static_cast<double>(bound->nanoseconds) / 1e9);
}

/// What a reader of the picture needs to know of the transforms.
std::vector<std::string> Describe(const Transforms& t) {
  std::vector<std::string> phrases;
  const std::pair<std::string_view, const Patterns&> lists[] = {
      {"process", t.processes}, {"thread", t.threads},
      {"label", t.tag_focus},   {"not label", t.tag_ignore},
      {"focus", t.focus},       {"ignoring", t.ignore},
      {"from", t.show_from},    {"root", t.roots},
      {"leaf", t.leaves},       {"cut below", t.prune_from},
      {"hiding", t.hide},       {"showing only", t.show},
      {"path", t.paths}};
  for (const auto& [word, patterns] : lists) {
    if (!patterns.empty()) phrases.push_back(fmt::format("{}: {}", word, Join(patterns, " or ")));
  }
  if (t.from || t.to) {
    phrases.push_back(
        fmt::format("time: {} to {}", Describe(t.from, "start"), Describe(t.to, "end")));
  }
  if (t.depth) phrases.push_back(fmt::format("depth: {}", *t.depth));
  if (t.my_code) phrases.emplace_back("own code only");
  if (!t.inlined_frames) phrases.emplace_back("inlined frames hidden");
  if (t.recursion != RecursionFolding::kNone) phrases.emplace_back("recursion folded");
  return phrases;
}

/// Finds the functions that the transforms name, and has the body filtered by them.
class Transformer {
 public:
  Transformer(Profile& profile, BodyFilters& body, const Transforms& transforms)
      : profile_(profile), body_(body), transforms_(transforms) {}

  void Select() {
    SelectTime(profile_, transforms_);
    SelectThreads(profile_, transforms_);
    if (const auto focus = Find(transforms_.focus, "--focus", Need::kMatch))
      body_.Through(*focus, true);
    if (const auto ignored = Find(transforms_.ignore, "--ignore", Need::kNothing)) {
      body_.Through(*ignored, false);
    }
    if (const auto roots = Find(transforms_.show_from, "--show-from", Need::kMatch))
      body_.Reroot(*roots);
    SelectRootsAndLeaves();
    if (const auto leaves = Find(transforms_.prune_from, "--prune-from", Need::kNothing)) {
      body_.CutBelow(*leaves);
    }
  }

  void HideFrames() {
    if (!transforms_.inlined_frames) body_.HideInlined();
    if (const auto hidden = Find(transforms_.hide, "--hide", Need::kNothing)) Hide(*hidden);
    if (const auto shown = Find(transforms_.show, "--show", Need::kMatch)) Hide(Complement(*shown));
    if (!transforms_.paths.empty()) Hide(Complement(MatchPaths(profile_, transforms_.paths)));
    if (transforms_.my_code) KeepOwnCode();
  }

 private:
  enum class Need : std::uint8_t { kNothing, kMatch };

  std::optional<FunctionSet> Checked(FunctionSet matches, const Patterns& patterns,
                                     std::string_view flag, Need need) {
    if (!IsEmpty(matches)) return matches;
    if (need == Need::kMatch && transforms_.allow_no_match) return matches;
    if (need == Need::kMatch) throw Error(NoMatchMessage(profile_, patterns, flag));
    if (!transforms_.allow_no_match)
      Report(profile_, {DiagnosticCode::kNoMatch, NoMatchMessage(profile_, patterns, flag)});
    return std::nullopt;
  }

  /// Nothing if there is nothing to do.
  std::optional<FunctionSet> Find(const Patterns& expressions, std::string_view flag, Need need) {
    if (expressions.empty()) return std::nullopt;
    return Checked(MatchExpressions(profile_, expressions, flag), expressions, flag, need);
  }

  std::optional<FunctionSet> FindGlobs(const Patterns& globs, std::string_view flag) {
    if (globs.empty()) return std::nullopt;
    return Checked(MatchGlobs(profile_, globs), globs, flag, Need::kMatch);
  }

  void Hide(const FunctionSet& hidden) { body_.Hide(hidden, kHiddenPlaceholder); }

  void SelectRootsAndLeaves() {
    const std::optional<std::uint32_t> depth = transforms_.depth;
    const std::optional<FunctionSet> roots = FindGlobs(transforms_.roots, "--root");
    if (roots) body_.Reroot(*roots);
    if (depth && (roots || transforms_.leaves.empty())) body_.KeepOuter(roots, *depth);
    if (const auto leaves = FindGlobs(transforms_.leaves, "--leaf"))
      body_.KeepLeaves(*leaves, depth);
  }

  void KeepOwnCode() {
    const FunctionSet own = OwnFunctions(profile_);
    if (IsEmpty(own) && !transforms_.allow_no_match) {
      throw Error(
          "--my-code finds only library, runtime and kernel code; "
          "name your own with --show or --path instead");
    }
    body_.KeepOwn(own, "[other code]");
  }

  Profile& profile_;
  BodyFilters& body_;
  const Transforms& transforms_;
};

void Regroup(Profile& profile, BodyFilters& body, const Transforms& transforms,
             View::History& history) {
  if (transforms.grouping == Grouping::kLine && !body.HasLines()) {
    Report(profile, {DiagnosticCode::kMissingDetail,
                     "the profile records no source lines, so its frames are shown as they are"});
  }
  if (transforms.grouping >= Grouping::kThread) return GroupByOwner(profile, transforms);
  Regroup(profile, transforms.grouping);
  history.hosts = SeparateInlinedOperators(profile);
  // Calls within a file or a module are not recursion worth seeing.
  const auto least =
      IsCoarse(transforms.grouping) ? RecursionFolding::kDirect : RecursionFolding::kNone;
  body.Fold(std::max(transforms.recursion, least), history);
}

}  // namespace

Detail DetailFor(const Transforms& transforms) {
  return {
      .timeline = transforms.from || transforms.to,
      .lines = transforms.grouping == Grouping::kLine || transforms.grouping == Grouping::kFile};
}

View MakeView(Profile profile, const Transforms& transforms) {
  const MetricId metric = FindMetric(profile, transforms.event);
  View::History history{.phrases = Describe(transforms),
                        .node_threshold_given = transforms.node_threshold.has_value(),
                        .edge_threshold_given = transforms.edge_threshold.has_value()};
  if (transforms.advise) history.advice = AdviseOn(profile, transforms.event);
  // What was said of the options of this reading is not to be stored with the profile.
  for (const Diagnostic& diagnostic : profile.diagnostics) {
    if (diagnostic.code != DiagnosticCode::kUnusedOption) continue;
    history.advice.push_back(diagnostic);
    std::erase(profile.notes, diagnostic.message);
  }
  LeaveOutIdleTime(profile, metric, transforms, history);
  const bool selects = SelectsSamples(transforms);
  if (selects && !transforms.relative) {
    for (const MetricId id : profile.metrics.ids()) history.wholes.Add(TotalOf(profile, id));
  }

  const std::unique_ptr<BodyFilters> body = BodyFilters::For(profile);
  body->Begin(history, selects);
  if (transforms.demangle) TidyNames(profile);
  FindUnplacedLibraryCode(profile);
  Transformer transformer(profile, *body, transforms);
  transformer.Select();
  if (selects && body->HasNothing(metric) && !transforms.allow_no_match) {
    throw Error(fmt::format("no sample of {} is left by these filters: {}",
                            profile.metrics[metric].name, Join(history.phrases, "; ")));
  }
  transformer.HideFrames();
  Regroup(profile, *body, transforms, history);
  SplitSamples(profile, transforms);
  if (transforms.merge_pools && profile.info.thread_roots) history.pools = FindPools(profile);
  const bool reshaped = !history.phrases.empty() || transforms.grouping != Grouping::kAsRecorded;
  if (reshaped) body->Compact();

  return WithMetric({.profile = std::make_shared<const Profile>(std::move(profile)),
                     .thresholds = {.node = transforms.node_threshold.value_or(0),
                                    .edge = transforms.edge_threshold.value_or(0)},
                     .node_count = transforms.node_count,
                     .name_style = transforms.name_style,
                     .history = std::make_shared<const View::History>(std::move(history)),
                     .familiar_names = transforms.demangle && transforms.familiar_names},
                    metric);
}

}  // namespace fg
