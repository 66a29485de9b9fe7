#include "sampler/polled_maps.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "base/text.h"
#include "sampler/clock.h"
#include "sampler/procfs.h"

namespace fg {
namespace {

constexpr std::chrono::nanoseconds kMinRefreshInterval = std::chrono::milliseconds(15);
constexpr std::chrono::nanoseconds kMaxRefreshInterval = std::chrono::milliseconds(500);
/// Reading a process's maps holds up its own mmap calls, so it gets this fraction of the time.
constexpr int kRestPerRead = 200;

}  // namespace

void PolledMaps::Hold(RawSample sample) {
  Mapped& process = processes_[sample.pid];
  process.last_tid = sample.tid;
  process.held.emplace_back(std::move(sample));
}

void PolledMaps::Relay(int pid, Observation observation) {
  const auto found = processes_.find(pid);
  if (found == processes_.end() || found->second.held.empty()) {
    queue_.Push(std::move(observation));
  } else {
    found->second.held.push_back(std::move(observation));
  }
}

void PolledMaps::Observe(int pid, std::string_view maps, std::chrono::nanoseconds read_at) {
  table_.set_event_age(MonotonicNow() - read_at);
  Mapped& process = processes_[pid];
  table_.SetName(pid, pid, "");  // Tells the table that this pid is in use again.
  std::set<std::string, std::less<>> lines;
  while (!maps.empty()) {
    const std::string_view line = TakeLine(maps);
    const std::optional<MappedRegion> region = ParseMapsLine(line);
    if (!region) continue;
    if (!process.lines.contains(line)) table_.Map(pid, *region);
    if (process.landmark.empty() && region->inode != 0) {
      process.landmark = line.substr(0, line.find('/'));  // The path may gain " (deleted)".
    }
    lines.emplace(line);
  }
  process.lines = std::move(lines);
  Release(pid, process);
}

void PolledMaps::Refresh(int pid, int tid) {
  const auto start = MonotonicNow();
  std::string maps = ReadProcFile(tid, "maps");
  if (maps.empty()) maps = ReadProcFile(pid, "maps");
  const auto end = MonotonicNow();

  Mapped& process = processes_[pid];
  process.next_refresh =
      end + std::clamp((end - start) * kRestPerRead, kMinRefreshInterval, kMaxRefreshInterval);
  if (Contains(maps, process.landmark)) {
    Observe(pid, maps, end);
  } else {
    Release(pid, process);
  }
}

void PolledMaps::RefreshDue() {
  const auto now = MonotonicNow();
  for (auto& [pid, process] : processes_) {
    if (!process.held.empty() && now >= process.next_refresh) Refresh(pid, process.last_tid);
  }
}

bool PolledMaps::Knows(int pid, std::uint64_t address) {
  return table_.Snapshot(pid)->Find(address) != nullptr;
}

void PolledMaps::Forget(int pid) {
  const auto found = processes_.find(pid);
  if (found == processes_.end()) return;
  Release(pid, found->second);
  processes_.erase(found);
  table_.Exec(pid);
  table_.Exit(pid, pid);
}

std::vector<int> PolledMaps::EndedProcesses() const {
  std::vector<int> ended;
  for (const auto& [pid, process] : processes_) {
    if (kill(pid, 0) != 0 && errno == ESRCH) ended.push_back(pid);
  }
  return ended;
}

void PolledMaps::Finish() {
  for (auto& [pid, process] : processes_) {
    if (!process.held.empty()) Refresh(pid, process.last_tid);
  }
}

void PolledMaps::Release(int pid, Mapped& process) {
  if (process.held.empty()) return;
  const std::shared_ptr<const AddressSpace> space = table_.Snapshot(pid);
  for (Observation& observation : process.held) {
    if (auto* sample = std::get_if<RawSample>(&observation)) sample->space = space;
    queue_.Push(std::move(observation));
  }
  process.held.clear();
}

}  // namespace fg
