#pragma once

#include <chrono>
#include <mutex>
#include <thread>

namespace fg {

inline constexpr std::chrono::microseconds kShortWait{400};

/// Asks `done` again and again for that long, and returns its last answer.
///
/// For a wait that is nearly always short, before going to sleep. Waking a thread takes as long as
/// such a wait, and in a virtual machine it tends to move the thread onto its waker's core.
template <typename Done>
bool SpinUntil(Done done, std::chrono::microseconds patience = kShortWait) {
  using Clock = std::chrono::steady_clock;
  if (done()) return true;
  for (const Clock::time_point end = Clock::now() + patience; Clock::now() < end;) {
    std::this_thread::yield();  // What we wait for may need this core.
    if (done()) return true;
  }
  return false;
}

/// For a mutex that is held only briefly.
inline std::unique_lock<std::mutex> LockSoon(std::mutex& mutex) {
  std::unique_lock lock(mutex, std::defer_lock);
  if (!SpinUntil([&] { return lock.try_lock(); })) lock.lock();
  return lock;
}

}  // namespace fg
