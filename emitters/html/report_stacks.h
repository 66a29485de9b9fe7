#pragma once

#include <span>
#include <vector>

#include "analysis/view.h"
#include "emitters/flame/flame_data.h"
#include "emitters/flame/frame_names.h"
#include "emitters/html/function_list.h"
#include "emitters/html/page.h"

namespace fg {

/// Every stack of a profile, once, with its cost by metric and thread. From these the report's
/// script sums the flame graph and the tables of whatever the reader picks.
class ReportStacks {
 public:
  /// Keeps references to both. `metrics` are views of one profile, which has stacks.
  ReportStacks(std::span<const View> metrics, const EmitOptions& options);

  /// Writes `stacks` and, if there are several, `threads`.
  void WriteShared(FunctionList& functions, ReportPage& page, DataWriter& json);

  /// Writes `cells`, `scale` and `heading` of an open choice.
  void WriteChoice(const View& metric, ReportPage& page, DataWriter& json);

 private:
  /// Gives the tree the values and caption of one metric.
  void Show(const View& metric);

  const Profile& profile_;
  const EmitOptions& options_;
  FlameTree tree_;
  FrameNames names_;
  std::vector<const Sample*> samples_;
  std::vector<std::uint32_t> nodes_;  ///< Where each sample ends.
  FlameLayout layout_;
  std::vector<std::uint32_t> frame_of_node_;
};

}  // namespace fg
