#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "analysis/filters/match.h"
#include "analysis/view.h"

namespace fg {

/// What filters do to a profile's body. Stacks give exact results, and edges estimates.
class BodyFilters {
 public:
  /// The one choice between the two. `profile` must outlive the result.
  static std::unique_ptr<BodyFilters> For(Profile& profile);
  virtual ~BodyFilters() = default;

  /// Comes before any change to names.
  virtual void Begin(View::History& history, bool selects) = 0;

  /// Keeps the cost that passes through `functions`, or all other cost.
  virtual void Through(const FunctionSet& functions, bool wanted) = 0;
  /// Keeps `roots` and what they call.
  virtual void Reroot(const FunctionSet& roots) = 0;
  /// Counts what `leaves` call as their own cost.
  virtual void CutBelow(const FunctionSet& leaves) = 0;
  /// Keeps `depth` calls below `roots`, or below the profile's own.
  virtual void KeepOuter(const std::optional<FunctionSet>& roots, std::uint32_t depth) = 0;
  /// Keeps `leaves` and what leads to them, up to `depth` calls away.
  virtual void KeepLeaves(const FunctionSet& leaves, std::optional<std::uint32_t> depth) = 0;
  virtual bool HasNothing(MetricId metric) const = 0;

  /// Cost that is left with no function goes to one called `placeholder`.
  virtual void Hide(const FunctionSet& hidden, std::string_view placeholder) = 0;
  virtual void KeepOwn(const FunctionSet& own, std::string_view placeholder) = 0;
  virtual void HideInlined() = 0;

  virtual bool HasLines() const = 0;
  virtual void Fold(RecursionFolding folding, View::History& history) = 0;
  /// Frees what the filters have left unused.
  virtual void Compact() = 0;
};

inline constexpr std::string_view kHiddenPlaceholder = "[hidden]";

}  // namespace fg
