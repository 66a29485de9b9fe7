#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/view.h"
#include "emitters/flame/flame_data.h"

namespace fg {

/// The tracks of a report's timeline: one for each thread, whatever its labels and its names.
class ReportThreads {
 public:
  /// The view's profile has stacks, and must outlive this.
  explicit ReportThreads(const View& view);

  std::size_t size() const { return tracks_.size(); }

  /// size() for a thread that has no track.
  std::uint32_t TrackOf(ThreadId thread) const { return track_of_[thread]; }
  bool has_labels() const { return has_labels_; }

  /// Whether anything has a time. If so, the timeline runs from origin() to end() on that clock.
  bool has_clock() const { return origin_ < end_; }
  std::int64_t origin() const { return origin_; }
  std::int64_t end() const { return end_; }

  /// Writes `threads` and, if there is one, `clock`.
  void Write(DataWriter& json) const;

 private:
  void MeasureTime();
  void WriteTracks(DataWriter& json) const;
  void WriteLabels(DataWriter& json) const;

  const View& view_;
  const Profile& profile_;
  std::vector<ThreadId> tracks_;  ///< The last row of each.
  Table<ThreadId, std::uint32_t> track_of_;
  bool has_labels_ = false;
  std::int64_t first_sample_ = INT64_MAX;
  std::int64_t origin_ = INT64_MAX;
  std::int64_t end_ = INT64_MIN;
};

}  // namespace fg
