#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "base/output.h"
#include "model/profile.h"

namespace fg {

/// Writes an .fgs file piece by piece. After any call, what has been written is a file that reads.
/// Rows must come before the rows that refer to them.
class NativeWriter {
 public:
  explicit NativeWriter(Output& out);

  /// The rows that the shared tables, the notes and the activity have gained since the last call.
  void WriteTables(const Profile& profile);
  /// Replaces the one before; does nothing if they are equal.
  void WriteInfo(const ProfileInfo& info);

  /// Nodes get ids from 1 on, in the order written. Equal nodes may be written again.
  void WriteStackNodes(std::span<const StackNode> nodes);
  /// Samples that count both in the totals and in the timeline.
  void WriteTicks(std::span<const Moment> ticks);

  /// A whole body at once, instead of the two above.
  void WriteBody(const Stacks& stacks);
  void WriteBody(const Edges& edges);

  /// Marks the file as complete.
  void Finish();

 private:
  Output& out_;
  /// How many rows are written, or need not be.
  std::size_t modules_ = 1, files_ = 1, threads_ = 1;
  std::size_t functions_ = 0, frames_ = 0, metrics_ = 0, notes_ = 0;
  std::size_t processes_ = 0, lives_ = 0, states_ = 0, marks_ = 0, counters_ = 0;
  std::optional<ProfileInfo> info_;
};

}  // namespace fg
