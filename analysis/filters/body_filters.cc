#include "analysis/filters/body_filters.h"

#include <algorithm>

#include "analysis/estimates/call_site_costs.h"
#include "analysis/filters/edges.h"
#include "analysis/filters/stacks.h"
#include "analysis/timeline.h"

namespace fg {
namespace {

bool AnyFrameHasLine(const Profile& profile) {
  return std::ranges::any_of(profile.frames, [](const Frame& frame) { return frame.line != 0; });
}

class StackFilters final : public BodyFilters {
 public:
  explicit StackFilters(Profile& profile) : profile_(profile) {}

  void Begin(View::History& history, bool selects) override {
    if (!selects || profile_.stacks().timeline.empty()) return;
    for (const MetricId id : profile_.metrics.ids())
      history.sample_gaps.Add(UsualSampleGap(profile_, id));
  }

  void Through(const FunctionSet& functions, bool wanted) override {
    SelectStacks(profile_, functions, wanted);
  }
  void Reroot(const FunctionSet& roots) override { RerootStacks(profile_, roots); }
  void CutBelow(const FunctionSet& leaves) override { CutStacksBelow(profile_, leaves); }

  void KeepOuter(const std::optional<FunctionSet>& /*roots*/, std::uint32_t depth) override {
    KeepOuterFrames(profile_.stacks(), depth);
  }

  void KeepLeaves(const FunctionSet& leaves, std::optional<std::uint32_t> depth) override {
    SelectStacks(profile_, leaves, true);
    CutStacksBelow(profile_, leaves);
    if (!depth) return;
    KeepInnerFrames(profile_.stacks(), *depth);
    profile_.info.thread_roots = false;
  }

  bool HasNothing(MetricId metric) const override {
    return std::ranges::count(profile_.stacks().samples, metric, &Sample::metric) == 0;
  }

  void Hide(const FunctionSet& hidden, std::string_view placeholder) override {
    HideInStacks(profile_, hidden, placeholder);
  }
  void KeepOwn(const FunctionSet& own, std::string_view placeholder) override {
    KeepOwnFrames(profile_, own, placeholder);
  }
  void HideInlined() override { HideInlinedFrames(profile_); }
  bool HasLines() const override { return AnyFrameHasLine(profile_); }
  void Fold(RecursionFolding folding, View::History& /*history*/) override {
    FoldRecursion(profile_, folding);
  }
  void Compact() override { DropUnusedStacks(profile_.stacks()); }

 private:
  Profile& profile_;
};

class EdgeFilters final : public BodyFilters {
 public:
  explicit EdgeFilters(Profile& profile) : profile_(profile) {}

  void Begin(View::History& /*history*/, bool /*selects*/) override {
    EstimateCallSiteCosts(profile_);
  }

  void Through(const FunctionSet& functions, bool wanted) override {
    SelectEdges(profile_, functions, wanted ? Selection::kThrough : Selection::kNotThrough);
  }

  void Reroot(const FunctionSet& roots) override {
    SelectEdges(profile_, roots, Selection::kBelow);
  }
  void CutBelow(const FunctionSet& leaves) override {
    SelectEdges(profile_, leaves, Selection::kNotBelow);
  }

  void KeepOuter(const std::optional<FunctionSet>& roots, std::uint32_t depth) override {
    KeepNear(roots ? *roots : RootFunctions(profile_), Direction::kToCallees, depth);
  }

  void KeepLeaves(const FunctionSet& leaves, std::optional<std::uint32_t> depth) override {
    SelectEdges(profile_, leaves, Selection::kAbove);
    if (depth) KeepNear(leaves, Direction::kToCallers, *depth);
  }

  bool HasNothing(MetricId /*metric*/) const override { return profile_.edges().nodes.empty(); }
  void Hide(const FunctionSet& hidden, std::string_view placeholder) override {
    HideInEdges(profile_, hidden, placeholder);
  }
  void KeepOwn(const FunctionSet& own, std::string_view placeholder) override {
    Hide(Complement(own), placeholder);
  }
  void HideInlined() override {}  // Calls are between whole functions.

  bool HasLines() const override {
    return AnyFrameHasLine(profile_) && !profile_.edges().frame_costs.empty();
  }

  void Fold(RecursionFolding folding, View::History& history) override {
    history.recursion = folding;
  }
  void Compact() override {}  // The filters of edges leave nothing unused.

 private:
  void KeepNear(const FunctionSet& start, Direction direction, std::uint32_t depth) {
    if (CutEdgesAtDepth(profile_, start, direction, depth)) return;
    Hide(Complement(FunctionsNear(profile_, start, direction, depth)), kHiddenPlaceholder);
  }

  Profile& profile_;
};

}  // namespace

std::unique_ptr<BodyFilters> BodyFilters::For(Profile& profile) {
  if (profile.has_stacks()) return std::make_unique<StackFilters>(profile);
  return std::make_unique<EdgeFilters>(profile);
}

}  // namespace fg
