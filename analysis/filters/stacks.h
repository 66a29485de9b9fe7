// Transforms of a body of stacks. Each treats the timeline as it does the totals.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "analysis/filters/match.h"
#include "analysis/view.h"
#include "model/profile.h"
#include "model/stack_tree.h"

namespace fg {

/// Adds a function that stands for no code, such as "[hidden]", or finds it, and gives its frame.
FrameId PlaceholderFrame(Profile& profile, std::string_view name);

void KeepSamples(Stacks& stacks, const std::function<bool(const Sample&)>& keep);

/// Changes every sample, and sums those that become alike.
void ChangeSamples(Stacks& stacks, const std::function<void(Sample&)>& change);

/// Builds a new tree. `step` is given each old node, callers first, with the new stack of its
/// parent, and returns the node's new stack.
using StackStep = std::function<StackId(StackId old, StackId parent, StackTree& tree)>;

/// Samples that are left with no frame go to a function called `placeholder`.
void RewriteStacks(Profile& profile, const StackStep& step,
                   std::string_view placeholder = "[hidden]");

/// Removes the nodes that no sample passes through.
void DropUnusedStacks(Stacks& stacks);

/// Keeps the samples that have, or do not have, one of `functions` on their stack.
void SelectStacks(Profile& profile, const FunctionSet& functions, bool wanted);

/// Keeps the samples that pass through one of `roots`, from its outermost frame on.
void RerootStacks(Profile& profile, const FunctionSet& roots);

/// Ends each stack at its innermost frame of one of `leaves`, if it has one.
void CutStacksBelow(Profile& profile, const FunctionSet& leaves);

/// Keeps `depth` frames besides the outermost, or the innermost, of each stack.
void KeepOuterFrames(Stacks& stacks, std::uint32_t depth);
void KeepInnerFrames(Stacks& stacks, std::uint32_t depth);

/// Takes frames out, so that their cost goes to the nearest caller that stays.
void HideInStacks(Profile& profile, const FunctionSet& hidden, std::string_view placeholder);
void HideInlinedFrames(Profile& profile);

/// Hides the frames that were restored for tail calls. Takes either kind of body.
void HideTailCallers(Profile& profile);

/// Each stack up to its innermost frame of `own` that the kernel did not call; else the root.
Table<StackId, StackId> InnermostOwnFrames(const Profile& profile, const FunctionSet& own);

/// Hides all but those frames.
void KeepOwnFrames(Profile& profile, const FunctionSet& own, std::string_view placeholder);

void FoldRecursion(Profile& profile, RecursionFolding folding);

}  // namespace fg
