#pragma once

#include <absl/container/flat_hash_map.h>

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "symbols/code_module.h"

namespace fg::perf_data {

/// Looks addresses up while the recording is still being read, so that their modules' tables are
/// ready when it ends. Thread-safe; a module has one thread in it at a time.
class EarlyLookups {
 public:
  /// `all` is every location so far, of which those not yet given are queued.
  void Add(std::span<const CodeLocation> all, SymbolDetail detail);

  /// Does what is queued now.
  void CatchUp();
  /// Does what is queued, and waits for more until Close is called.
  void Serve();
  void Close();

  /// For each location, the index of one that has the same frames at the detail that was asked for:
  /// the first in its symbol, or itself. Call it when no thread is working.
  std::vector<std::uint32_t> StandIns() const;

 private:
  using Place = std::pair<std::uint32_t, std::uint64_t>;  // Index and offset.

  struct Work {
    std::vector<Place> waiting;
    SymbolDetail detail = SymbolDetail::kNames;
    bool claimed = false;  // It is in the queue, or a thread is in it.

    // For that thread alone.
    absl::flat_hash_map<std::uint64_t, std::uint32_t> first_in_symbol;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> stand_ins;
  };

  static void LookUp(const CodeModule& module, std::span<const Place> places, SymbolDetail detail,
                     Work& work);
  void Drain(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint32_t count_ = 0;
  std::unordered_map<const CodeModule*, Work> work_;
  std::deque<const CodeModule*> queue_;
  bool closed_ = false;
};

}  // namespace fg::perf_data
