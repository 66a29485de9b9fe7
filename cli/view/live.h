#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "model/profile.h"
#include "sampler/record_options.h"

namespace fg {

/// Samples a running process, and gives a profile of its last few seconds about once a second.
///
/// The recorder is a child in a session of its own. So it has its signals and children to itself,
/// and Ctrl-Z cannot stop it while it holds the watched process still.
class LiveRecording {
 public:
  struct News {
    std::optional<Profile> profile;  ///< Absent if there was no sample in that time.
    std::optional<std::string> end;  ///< Why no more will come.
  };

  /// Call this before any thread is started. Throws Error if the process cannot be recorded.
  LiveRecording(const RecordOptions& options, std::chrono::nanoseconds window);
  LiveRecording(const LiveRecording&) = delete;
  LiveRecording& operator=(const LiveRecording&) = delete;
  ~LiveRecording();

  /// Waits for it.
  News Next();

  /// Asks the recorder to let go of the process. Next then soon tells of the end.
  void Stop() const;

 private:
  pid_t recorder_ = 0;
  Descriptor messages_;
  std::vector<std::string> notes_;  ///< The recorder's, which every profile gets.
};

}  // namespace fg
