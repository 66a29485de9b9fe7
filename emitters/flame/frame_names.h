#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/view.h"
#include "emitters/flame/flame_tree.h"
#include "model/row_index.h"

namespace fg {

/// The text on a function's frames.
std::string FrameLabel(const View& view, FunctionId function);

/// Gives a profile's frames and threads their entries in a FlameTree's names.
class FrameNames {
 public:
  /// Frames that look the same share an entry; with `by_function`, only those of one function do.
  FrameNames(const View& view, bool by_function, std::vector<FlameName>& names);

  std::uint32_t Of(FrameId frame) const { return of_frame_[frame]; }

  /// Whether several frames have this entry.
  bool IsShared(std::uint32_t name) const { return name < shared_.size() && shared_[name]; }

  /// The entry of a frame that is not code, such as a process.
  std::uint32_t OfHeading(const std::string& text);

  /// One of the functions that have this entry, if it is code.
  std::optional<FunctionId> FunctionOf(std::uint32_t name) const { return functions_[name]; }

 private:
  std::uint32_t Intern(FlameName name, std::optional<FunctionId> function);

  const View& view_;
  bool by_function_;
  std::vector<FlameName>& names_;
  RowIndex index_;
  Table<FrameId, std::uint32_t> of_frame_;
  std::vector<bool> shared_;
  std::vector<std::optional<FunctionId>> functions_;
};

}  // namespace fg
