#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "sampler/thread_monitor.h"
#include "sampler/waits/news.h"

namespace fg::waits {

/// Follows the threads that are blocked on locks. It reads each lock's owner from where glibc keeps
/// it, and looks for cycles.
class LockWatch {
 public:
  /// Gives the monitor of a thread that is being recorded, else null.
  using FindThread = std::function<ThreadMonitor*(std::int32_t tid)>;
  explicit LockWatch(FindThread find) : find_(std::move(find)) {}

  /// Takes a thread that was found in a futex call, and says what the call's arguments show.
  ThreadState Add(const ThreadMonitor& thread, const BlockedCall& call, Nanos now);
  /// For a thread that has run since.
  void Remove(std::int32_t tid);

  bool empty() const { return locks_.empty(); }

  /// Adds a sighting of each lock's holder, and each deadlock once.
  void Look(Nanos now, News& news);

 private:
  using LockId = std::pair<std::int32_t, std::uint64_t>;  ///< The process, and the futex's address.
  struct Waiter {
    BlockedCall call;
    Nanos since = 0;
    std::optional<LockId> lock;
    std::int32_t joins = 0;
    bool is_reported = false;
  };
  struct Lock {
    std::set<std::int32_t> waiters;
    std::int32_t holder = 0;
    Nanos held_since = 0;
    Nanos next_look = 0;
  };

  std::int32_t ReadHolder(const ThreadMonitor& waiter, const BlockedCall& call) const;
  /// The thread without which `tid` can never go on; zero if there is none.
  std::int32_t BlockerOf(std::int32_t tid, Nanos now) const;
  void FindDeadlocks(Nanos now, News& news);

  FindThread find_;
  std::map<std::int32_t, Waiter> waiters_;
  std::map<LockId, Lock> locks_;
  Nanos next_search_ = 0;
};

}  // namespace fg::waits
