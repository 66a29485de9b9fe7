#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sampler/unwind_queue.h"
#include "symbols/process/process_table.h"

namespace fg {

/// Follows mappings for the back ends that the kernel does not tell about them.
///
/// A sample waits here until /proc/PID/maps has been read after it, so that a library loaded just
/// before is known. Mappings that vanish are remembered until others take their place.
class PolledMaps {
 public:
  PolledMaps(ProcessTable& table, UnwindQueue& queue) : table_(table), queue_(queue) {}

  void Hold(RawSample sample);
  /// Passes on something else about process `pid`, after the samples that came before it.
  void Relay(int pid, Observation observation);

  /// Learns from the text of a maps file, and passes on the process's samples.
  void Observe(int pid, std::string_view maps, std::chrono::nanoseconds read_at);
  /// The same, reading the file through thread `tid`.
  void Refresh(int pid, int tid);
  /// Refreshes each process that has samples waiting, unless that took too long last time.
  void RefreshDue();

  bool Knows(int pid, std::uint64_t address);

  /// For a process that has ended or called exec.
  void Forget(int pid);
  std::vector<int> EndedProcesses() const;
  void Finish();

 private:
  struct Mapped {
    std::vector<Observation> held;
    int last_tid = 0;                          ///< Of the last sample.
    std::set<std::string, std::less<>> lines;  ///< Of executable mappings, at the last look.
    std::string landmark;  ///< The first of them with a file. It goes when the program does.
    std::chrono::nanoseconds next_refresh{};
  };

  void Release(int pid, Mapped& process);

  ProcessTable& table_;
  UnwindQueue& queue_;
  std::map<int, Mapped> processes_;
};

}  // namespace fg
