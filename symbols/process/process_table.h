#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "symbols/code_module.h"
#include "symbols/process/address_space.h"

namespace fg {

/// Follows the mappings and thread names of many processes. Feed it events in
/// time order, from one thread.
class ProcessTable {
 public:
  explicit ProcessTable(ModuleSet& modules) : modules_(modules) {}

  /// In a live recording: how long ago the events that follow took place.
  void set_event_age(std::chrono::nanoseconds age) { event_age_ = age; }

  /// Anonymous regions become the process's JIT module, /tmp/perf-PID.map.
  void Map(std::int32_t pid, const MappedRegion& region);
  /// Replaces all of a process's mappings by the text of its /proc/PID/maps.
  void SetMaps(std::int32_t pid, std::string_view maps);
  /// A new thread, or if the pids differ, a new process with a copy of its
  /// parent's mappings.
  void Fork(std::int32_t parent_pid, std::int32_t parent_tid, std::int32_t pid, std::int32_t tid);
  /// Drops the process's mappings.
  void Exec(std::int32_t pid);
  /// A thread's last samples come after its exit, so it is forgotten (and its process, with the
  /// last thread) only once many more have exited.
  void Exit(std::int32_t pid, std::int32_t tid);
  void SetName(std::int32_t pid, std::int32_t tid, std::string_view name);

  bool HasMappings(std::int32_t pid) const;

  /// The thread's command name, else ":TID" as in perf.
  const std::string& Name(std::int32_t pid, std::int32_t tid);

  /// The mappings as they are now, never null. Later events leave the snapshot
  /// alone, so another thread can unwind with it.
  std::shared_ptr<const AddressSpace> Snapshot(std::int32_t pid);

  /// The kernel's code; until it is mapped, one module covers every address.
  /// If the region is one function, `function` is its name.
  void MapKernel(const MappedRegion& region, std::string_view function = {});
  std::shared_ptr<const AddressSpace> KernelSnapshot();

  // The rest is for a recording that goes on for weeks.

  /// Makes MappedModules possible. Call it before any Snapshot.
  void TrackSnapshots() { tracks_snapshots_ = true; }
  /// Drops the threads and processes whose ids `has_left`, whether or not Exit told of them.
  void Forget(const std::function<bool(std::int32_t)>& has_left);
  /// Those of the processes, and of the snapshots that are still held.
  ModulesInUse MappedModules();
  /// See ModuleSet::Retire.
  void RetireModules(const ModulesInUse& mapped);

 private:
  struct Space {
    std::shared_ptr<AddressSpace> mappings = std::make_shared<AddressSpace>();
    bool shared = false;   // Must be copied before it changes.
    bool tracked = false;  // It is among snapshots_.

    AddressSpace& Edit();
  };
  struct Task {
    std::string name;
    bool exited = false;
  };
  struct Process {
    Space space;
    std::unordered_map<std::int32_t, Task> threads;
    const CodeModule* dumping = nullptr;  // Has its jitdump file, maybe before any code is mapped.
  };

  const CodeModule* LiveModule(ModuleIdentity identity, const MappedRegion& region);

  ModuleSet& modules_;
  std::map<std::pair<std::string, std::uint64_t>, const CodeModule*> held_;  // By path and inode.
  std::unordered_map<std::int32_t, Process> processes_;
  std::deque<std::pair<std::int32_t, std::int32_t>> exits_;
  bool tracks_snapshots_ = false;
  std::vector<std::weak_ptr<const AddressSpace>> snapshots_;
  Space kernel_;
  std::chrono::nanoseconds event_age_{};
};

}  // namespace fg
