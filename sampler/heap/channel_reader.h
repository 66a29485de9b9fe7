#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sampler/heap/channel.h"
#include "sampler/polled_maps.h"
#include "sampler/preload.h"
#include "sampler/record_options.h"

namespace fg {

/// The recorder's end of the heap's channel: it turns records into observations, in their order.
class HeapChannelReader {
 public:
  /// Throws Unavailable.
  HeapChannelReader(const RecordOptions& options, ModuleSet& modules, UnwindQueue& queue);

  Environment environment() const;
  void SetSampling(bool on);

  /// Never waits. Returns how soon to call it again.
  std::chrono::nanoseconds Collect();
  /// Passes on all that has happened so far, and then `event`.
  void Insert(HeapEvent event);
  void Finish();

  /// For a process that has ended, once its records are read.
  void Forget(int pid);
  /// Those that have started and are not forgotten.
  const std::set<int>& processes() const { return pids_; }

  /// How much of the channel a process may have touched, and so have among its resident pages.
  std::uint64_t bytes_used() const { return bytes_used_; }

  std::int64_t lost_allocations() const { return channel_->lost_allocations; }
  std::int64_t lost_frees() const { return lost_frees_; }
  /// The pids of programs that have an allocator of their own.
  const std::set<int>& unreplaced() const { return unreplaced_; }

  /// Reads all that is there, however much waits to be unwound. Returns its size.
  std::uint64_t Drain();

 private:
  void Read(const agent::HeapRecord& record, std::string_view payload);
  void ReadBlock(const agent::HeapRecord& record, std::string_view payload);
  /// Gives the held samples of a process the mappings that are known now.
  void Place(int pid);
  void Release();

  UnwindQueue& queue_;
  agent::HeapLayout layout_;  ///< Our own copy, since a faulty target can write over the channel.
  std::size_t most_waiting_;
  PreloadedLibrary library_;
  SharedMemory memory_;
  agent::HeapChannel* channel_;
  std::uint64_t position_ = 0;
  std::uint64_t bytes_used_ = 0;
  ProcessTable table_;
  PolledMaps maps_;
  /// By thread. One reading serves all that a Drain finds, as a later one would only be staler.
  std::map<std::int64_t, std::shared_ptr<const ScriptStack>> scripts_;

  /// A sample waits until its process's maps have been read after it, and all behind it wait too.
  std::vector<Observation> held_;
  std::size_t held_bytes_ = 0;
  std::map<int, std::vector<std::size_t>> unplaced_;  ///< By pid, places in `held_`.
  std::chrono::nanoseconds next_release_{};
  std::chrono::nanoseconds hurried_until_{};

  std::set<int> pids_;
  std::set<int> unreplaced_;
  std::int64_t lost_frees_ = 0;
  bool is_sampled_ = false;
};

}  // namespace fg
