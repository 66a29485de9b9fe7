// One metric of a view, as viewers want it: for each thread, its samples in order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/view.h"
#include "emitters/emit_options.h"
#include "emitters/json_writer.h"

namespace fg::viewers {

/// The samples of one thread, under all its names and labels.
struct Lane {
  ThreadId thread = kNoThread;  ///< Its last row.
  std::vector<Moment> moments;  ///< Their times count from Recording::origin.
  std::vector<const Mark*> marks;
};

class Recording {
 public:
  /// With `with_marks`, a thread that has only marks gets a lane too. There is at least one lane.
  Recording(const View& view, const EmitOptions& options, bool with_marks);

  const View& view() const { return view_; }
  const Profile& profile() const { return *view_.profile; }
  const Metric& metric() const { return profile().metrics[view_.metric]; }

  /// Without one, all times are zero, and a lane has the order of the input or of the call tree.
  bool has_clock() const { return has_clock_; }
  std::int64_t origin() const { return origin_; }

  /// In the order of process and thread id.
  std::span<const Lane> lanes() const { return lanes_; }
  std::size_t HeaviestLane() const;

  /// How many nanoseconds a stored value of 1 is; zero unless the metric is a time.
  double NanosecondsPerValue() const;

  const std::string& title() const { return title_; }
  /// Every viewer shows a thread's name, so that is where a made-up order is owned up to.
  std::string NameOf(const Lane& lane, bool with_id) const;

  /// Writes the member that model/viewer_fields.h describes, for the samples in `moments`, and
  /// leaves its object open for more columns.
  void OpenOwnFields(const Lane& lane, std::span<const Moment> moments, JsonWriter& json) const;

 private:
  View view_;
  std::string title_;
  bool has_clock_ = false;
  std::int64_t origin_ = 0;
  std::vector<Lane> lanes_;
};

void WriteNumbers(const char* name, std::span<const std::int64_t> numbers, JsonWriter& json);

/// One of our own columns, in its shortest form.
void WriteOwnColumn(const char* name, std::span<const Moment> moments,
                    std::int64_t (*field)(const Moment&), JsonWriter& json);

}  // namespace fg::viewers
