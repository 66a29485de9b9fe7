#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/view.h"
#include "emitters/flame/flame_data.h"
#include "emitters/flame/frame_names.h"
#include "emitters/html/cells.h"
#include "emitters/html/function_list.h"
#include "emitters/html/page.h"
#include "emitters/html/report_threads.h"

namespace fg {

/// Every stack of a profile, once. From these and their cells the report's script sums whatever the
/// reader picks.
class ReportStacks {
 public:
  /// Keeps references to both. `metrics` are views of one profile, which has stacks.
  ReportStacks(std::span<const View> metrics, const EmitOptions& options);

  /// Writes `stacks`.
  void WriteShared(FunctionList& functions, ReportPage& page, DataWriter& json);

  /// Writes `scale` and `heading` of an open choice.
  void WriteChoice(const View& metric, ReportPage& page, DataWriter& json);

  /// The costs of a metric, at their times where all of them have one. `places` gives each stack's
  /// node in the tree of source lines, or is empty.
  CellSeries CellsOf(const View& metric, const ReportThreads& threads,
                     const Table<StackId, std::uint32_t>& places) const;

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
