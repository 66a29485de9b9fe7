#include "sampler/waits/watch/lock_watch.h"

#include <linux/futex.h>

#include <algorithm>
#include <array>
#include <span>

#include "sampler/waits/watch/allowance.h"

namespace fg::waits {
namespace {

/// A cycle must stand this long, since its threads are not all read at one moment.
constexpr Nanos kDeadlockAge = 200 * kMillisecond;

/// The arguments of futex(2).
struct FutexCall {
  explicit FutexCall(const BlockedCall& call)
      : address(call.arguments[0]),
        command(static_cast<int>(call.arguments[1]) & FUTEX_CMD_MASK),
        is_private((call.arguments[1] & FUTEX_PRIVATE_FLAG) != 0),
        expected(static_cast<std::uint32_t>(call.arguments[2])),
        has_time_limit(call.arguments[3] != 0) {}

  /// 2 is "locked, with waiters". Robust and priority-inheriting mutexes have other words.
  bool MayBeMutex() const {
    constexpr int kLockPi2 = 13;
    return command == FUTEX_LOCK_PI || command == kLockPi2 || expected == 2 ||
           (command == FUTEX_WAIT && (expected & FUTEX_WAITERS) != 0);
  }
  bool MayBeReadWriteLock() const { return command == FUTEX_WAIT_BITSET && expected == 3; }

  std::uint64_t address;
  int command;
  bool is_private;
  std::uint32_t expected;
  bool has_time_limit;
};

}  // namespace

std::int32_t LockWatch::ReadHolder(const ThreadMonitor& waiter, const BlockedCall& call) const {
  const FutexCall futex(call);
  if (!futex.MayBeMutex() && !futex.MayBeReadWriteLock()) return 0;
  std::array<std::int32_t, 5> words{};
  waiter.ReadMemory(futex.address, std::as_writable_bytes(std::span(words)));
  // A mutex has its owner two words on. A read-write lock has its writer four words after the futex
  // of its readers, and three after that of its writers, with zeros between.
  const std::int32_t tid = futex.MayBeMutex() ? words[2]
                           : words[2] != 0    ? 0
                           : words[3] != 0    ? words[3]
                                              : words[4];
  const ThreadMonitor* holder = tid > 0 ? find_(tid) : nullptr;
  return holder != nullptr && (!futex.is_private || holder->pid() == waiter.pid()) ? tid : 0;
}

ThreadState LockWatch::Add(const ThreadMonitor& thread, const BlockedCall& call, Nanos now) {
  Remove(thread.tid());
  const FutexCall futex(call);
  // The kernel clears a word with a thread's id when that ends, and pthread_join waits for it.
  const auto awaited = static_cast<std::int32_t>(futex.expected);
  const ThreadMonitor* joined = !futex.is_private && awaited > 3 ? find_(awaited) : nullptr;
  if (joined != nullptr && joined->pid() == thread.pid()) {
    waiters_[thread.tid()] = {.call = call, .since = now, .joins = awaited};
    return ThreadState::kChild;
  }
  const bool is_plain_lock = futex.command != FUTEX_WAIT_BITSET && futex.MayBeMutex();
  if (!is_plain_lock && ReadHolder(thread, call) == 0) return ThreadState::kCondition;
  const LockId id{thread.pid(), futex.address};
  waiters_[thread.tid()] = {.call = call, .since = now, .lock = id};
  Lock& lock = locks_[id];
  lock.waiters.insert(thread.tid());
  lock.next_look = 0;
  return ThreadState::kLock;
}

void LockWatch::Remove(std::int32_t tid) {
  const auto entry = waiters_.extract(tid);
  if (entry.empty() || !entry.mapped().lock) return;
  const auto lock = locks_.find(*entry.mapped().lock);
  lock->second.waiters.erase(tid);
  if (lock->second.waiters.empty()) locks_.erase(lock);
}

void LockWatch::Look(Nanos now, News& news) {
  // With very many locks, each is looked at less often.
  const Nanos rest = std::ssize(locks_) > 8 ? std::ssize(locks_) * 250 * kMicrosecond : 0;
  for (auto& [id, lock] : locks_) {
    if (now < lock.next_look) continue;
    lock.next_look = now + rest;
    const std::int32_t tid = *lock.waiters.begin();
    const ThreadMonitor* waiter = find_(tid);
    const std::int32_t holder = waiter != nullptr ? ReadHolder(*waiter, waiters_[tid].call) : 0;
    if (std::exchange(lock.holder, holder) != holder) lock.held_since = now;
    if (holder == 0) continue;
    news.sightings.push_back({.time = Now(),
                              .pid = id.first,
                              .futex = id.second,
                              .holder = holder,
                              .one_waiter = tid,
                              .waiters = static_cast<std::int32_t>(lock.waiters.size())});
  }
  if (now < next_search_ || locks_.empty()) return;
  next_search_ = now + kDeadlockAge / 4;
  FindDeadlocks(now, news);
}

std::int32_t LockWatch::BlockerOf(std::int32_t tid, Nanos now) const {
  const auto found = waiters_.find(tid);
  if (found == waiters_.end()) return 0;
  const Waiter& waiter = found->second;
  if (FutexCall(waiter.call).has_time_limit || now - waiter.since < kDeadlockAge) return 0;
  if (!waiter.lock) return waiter.joins;
  const Lock& lock = locks_.at(*waiter.lock);
  return now - lock.held_since < kDeadlockAge ? 0 : lock.holder;
}

void LockWatch::FindDeadlocks(Nanos now, News& news) {
  std::set<std::int32_t> visited;
  for (const auto& entry : waiters_) {
    std::vector<std::int32_t> path;
    std::int32_t tid = entry.first;
    for (; tid != 0 && visited.insert(tid).second; tid = BlockerOf(tid, now)) path.push_back(tid);
    path.erase(path.begin(), std::ranges::find(path, tid));
    if (path.empty() || waiters_[tid].is_reported) continue;
    const bool stands = std::ranges::all_of(path, [this](std::int32_t member) {
      ThreadMonitor* thread = find_(member);
      return thread != nullptr && thread->ReadBlockedCall() == waiters_[member].call;
    });
    if (!stands) continue;
    for (const std::int32_t member : path) waiters_[member].is_reported = true;
    news.deadlocks.push_back({now, std::move(path)});
  }
}

}  // namespace fg::waits
