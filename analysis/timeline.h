#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analysis/view.h"

namespace fg {

/// A stretch of time during which one function stayed at one depth of a thread's stack.
struct Slice {
  FrameId frame{};
  std::uint32_t depth = 0;  ///< Zero for the outermost frame.
  std::int64_t start = 0;
  std::int64_t end = 0;
};

/// What one thread did.
struct Track {
  struct Span {
    StackId stack{};
    std::int64_t start = 0;
    std::int64_t end = 0;
    std::int64_t value = 0;  ///< The sample's cost.
  };

  ThreadId thread = kNoThread;  ///< The thread's last row: it may have been renamed on the way.
  std::vector<Span> spans;      ///< In order, without overlap. A gap is idle time.
};

/// The median time between two samples of a thread, which is the sampling interval of an event that
/// is no clock. `profile` has stacks.
std::int64_t UsualSampleGap(const Profile& profile, MetricId metric);

/// One metric of a profile, laid out in time. Times are nanoseconds from origin().
///
/// A sample lasts until its thread's next one, unless that is more than one and a half sampling
/// intervals away: then it lasts one interval, and the thread is idle for the rest.
///
/// A profile with no times gets a synthetic timeline: each thread's stacks follow one another in
/// the order of the input if that was kept, else of their names, and "times" are the metric's
/// stored values.
class Timeline {
 public:
  /// The view's profile has stacks, and must outlive this. Samples of negative cost are left out.
  explicit Timeline(const View& view);

  bool synthetic() const { return synthetic_; }

  /// The time of the first sample, on the profiler's clock.
  std::int64_t origin() const { return origin_; }

  /// Where the last slice ends.
  std::int64_t end() const { return end_; }

  /// In the order of process and thread id.
  std::span<const Track> tracks() const { return tracks_; }

  /// A phrase for a caption that says what the horizontal axis is.
  std::string Describe() const;

  /// Merges neighbouring spans. Slices come by start, callers before their callees.
  void ForEachSlice(const Track& track, const std::function<void(const Slice&)>& visit) const;

 private:
  const Profile& profile_;
  bool synthetic_ = false;
  bool has_negative_costs_ = false;
  std::int64_t origin_ = 0;
  std::int64_t end_ = 0;
  std::vector<Track> tracks_;
};

}  // namespace fg
