#include "fgkit/filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/advice.h"
#include "analysis/estimates/call_site_costs.h"
#include "analysis/filters/edges.h"
#include "analysis/filters/match.h"
#include "analysis/filters/rename.h"
#include "analysis/filters/samples.h"
#include "analysis/filters/stacks.h"
#include "analysis/timeline.h"
#include "base/errors.h"
#include "base/text.h"
#include "model/metrics.h"
#include "model/names/code_kind.h"

namespace fg {
namespace {

using Patterns = Transforms::Patterns;

constexpr std::string_view kHidden = "[hidden]";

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

/// Applies transforms to either kind of body.
class Transformer {
 public:
  Transformer(Profile& profile, const Transforms& transforms)
      : profile_(profile), transforms_(transforms) {}

  void Select() {
    SelectTime(profile_, transforms_);
    SelectThreads(profile_, transforms_);
    if (const auto focus = Find(transforms_.focus, "--focus", Need::kMatch)) Through(*focus, true);
    if (const auto ignored = Find(transforms_.ignore, "--ignore", Need::kNothing)) {
      Through(*ignored, false);
    }
    if (const auto roots = Find(transforms_.show_from, "--show-from", Need::kMatch)) Reroot(*roots);
    SelectRootsAndLeaves();
    if (const auto leaves = Find(transforms_.prune_from, "--prune-from", Need::kNothing)) {
      if (profile_.has_stacks()) {
        CutStacksBelow(profile_, *leaves);
      } else {
        SelectEdges(profile_, *leaves, Selection::kNotBelow);
      }
    }
  }

  void HideFrames() {
    if (!transforms_.inlined_frames && profile_.has_stacks()) HideInlinedFrames(profile_);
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

  void Through(const FunctionSet& functions, bool wanted) {
    if (profile_.has_stacks()) return SelectStacks(profile_, functions, wanted);
    SelectEdges(profile_, functions, wanted ? Selection::kThrough : Selection::kNotThrough);
  }

  void Reroot(const FunctionSet& roots) {
    if (profile_.has_stacks()) return RerootStacks(profile_, roots);
    SelectEdges(profile_, roots, Selection::kBelow);
  }

  void Hide(const FunctionSet& hidden, std::string_view placeholder = kHidden) {
    if (profile_.has_stacks()) return HideInStacks(profile_, hidden, placeholder);
    HideInEdges(profile_, hidden, placeholder);
  }

  void KeepNear(const FunctionSet& start, Direction direction, std::uint32_t depth) {
    if (CutEdgesAtDepth(profile_, start, direction, depth)) return;
    Hide(Complement(FunctionsNear(profile_, start, direction, depth)));
  }

  void SelectRootsAndLeaves() {
    const std::optional<std::uint32_t> depth = transforms_.depth;
    const std::optional<FunctionSet> roots = FindGlobs(transforms_.roots, "--root");
    if (roots) Reroot(*roots);
    if (depth && (roots || transforms_.leaves.empty())) {
      if (profile_.has_stacks()) {
        KeepOuterFrames(profile_.stacks(), *depth);
      } else {
        KeepNear(roots ? *roots : RootFunctions(profile_), Direction::kToCallees, *depth);
      }
    }
    const std::optional<FunctionSet> leaves = FindGlobs(transforms_.leaves, "--leaf");
    if (!leaves) return;
    if (!profile_.has_stacks()) {
      SelectEdges(profile_, *leaves, Selection::kAbove);
      if (depth) KeepNear(*leaves, Direction::kToCallers, *depth);
      return;
    }
    SelectStacks(profile_, *leaves, true);
    CutStacksBelow(profile_, *leaves);
    if (!depth) return;
    KeepInnerFrames(profile_.stacks(), *depth);
    profile_.info.thread_roots = false;
  }

  void KeepOwnCode() {
    constexpr std::string_view kOtherCode = "[other code]";
    FunctionSet own;
    for (const FunctionId id : profile_.functions.ids()) own.Add(IsOwnFunction(profile_, id));
    if (IsEmpty(own) && !transforms_.allow_no_match) {
      throw Error(
          "--my-code finds only library, runtime and kernel code; "
          "name your own with --show or --path instead");
    }
    if (profile_.has_stacks()) return KeepOwnFrames(profile_, own, kOtherCode);
    Hide(Complement(own), kOtherCode);
  }

  Profile& profile_;
  const Transforms& transforms_;
};

bool HasNothing(const Profile& profile, MetricId metric) {
  if (!profile.has_stacks()) return profile.edges().nodes.empty();
  return std::ranges::none_of(profile.stacks().samples,
                              [metric](const Sample& sample) { return sample.metric == metric; });
}

void NoteMissingDetail(Profile& profile, Grouping grouping) {
  if (grouping != Grouping::kLine) return;
  const auto has_line = [](const Frame& frame) { return frame.line != 0; };
  if (std::none_of(profile.frames.begin(), profile.frames.end(), has_line) ||
      (!profile.has_stacks() && profile.edges().frame_costs.empty())) {
    Report(profile, {DiagnosticCode::kMissingDetail,
                     "the profile records no source lines, so its frames are shown as they are"});
  }
}

void Regroup(Profile& profile, const Transforms& transforms, View::History& history) {
  NoteMissingDetail(profile, transforms.grouping);
  Regroup(profile, transforms.grouping);
  history.hosts = SeparateInlinedOperators(profile);

  // Calls within a file or a module are not recursion worth seeing.
  const RecursionFolding folding =
      std::max(transforms.recursion,
               IsCoarse(transforms.grouping) ? RecursionFolding::kDirect : RecursionFolding::kNone);
  if (profile.has_stacks()) {
    FoldRecursion(profile, folding);
  } else {
    history.recursion = folding;
  }
  SplitSamples(profile, transforms);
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
  const bool selects = SelectsSamples(transforms);
  if (selects && !transforms.relative) {
    for (const MetricId id : profile.metrics.ids()) history.wholes.Add(TotalOf(profile, id));
  }

  if (selects && profile.has_stacks() && !profile.stacks().timeline.empty()) {
    for (const MetricId id : profile.metrics.ids()) {
      history.sample_gaps.Add(UsualSampleGap(profile, id));
    }
  }

  if (!profile.has_stacks()) EstimateCallSiteCosts(profile);
  if (transforms.demangle) TidyNames(profile);
  Transformer transformer(profile, transforms);
  transformer.Select();
  if (selects && HasNothing(profile, metric) && !transforms.allow_no_match) {
    throw Error(fmt::format("no sample of {} is left by these filters: {}",
                            profile.metrics[metric].name, Join(history.phrases, "; ")));
  }
  transformer.HideFrames();
  Regroup(profile, transforms, history);
  const bool reshaped = !history.phrases.empty() || transforms.grouping != Grouping::kAsRecorded;
  if (reshaped && profile.has_stacks()) DropUnusedStacks(profile.stacks());

  return WithMetric({.profile = std::make_shared<const Profile>(std::move(profile)),
                     .thresholds = {.node = transforms.node_threshold.value_or(0),
                                    .edge = transforms.edge_threshold.value_or(0)},
                     .node_count = transforms.node_count,
                     .name_style = transforms.name_style,
                     .history = std::make_shared<const View::History>(std::move(history))},
                    metric);
}

}  // namespace fg
