#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <utility>

#include "model/builder.h"
#include "symbols/process/process_table.h"

namespace fg::perf_data {

/// Keeps each thread's row in the profile, its life, and its states. Feed it in time order.
class ThreadHistory {
 public:
  using Task = std::pair<std::int32_t, std::int32_t>;  ///< Process and thread.

  ThreadHistory(ProcessTable& processes, ProfileBuilder& out) : processes_(processes), out_(out) {}

  /// The row for the name that the thread has now.
  ThreadId RowOf(Task task);

  void Begin(Task task, std::int64_t time);
  void End(Task task, std::int64_t time);
  /// A context switch, which puts the thread in `state`.
  void Switch(Task task, std::int64_t time, ThreadState state);
  /// Shows that the thread is on a CPU, for a first switch to count from.
  void SeenRunning(Task task, std::int64_t time);

  /// Gives a life to each thread that has a row, under the last of its names to have one.
  void Finish(std::int64_t end_time);

 private:
  struct Entry {
    ThreadLife life;
    std::optional<ThreadState> state;
    std::int64_t since = 0;
    bool switched = false;  // Without that, nothing says how long `state` lasted.
  };

  void EndState(Entry& entry, std::int64_t time);
  void Retire(Entry& entry, std::int64_t time);

  ProcessTable& processes_;
  ProfileBuilder& out_;
  absl::flat_hash_map<Task, Entry> entries_;
};

}  // namespace fg::perf_data
