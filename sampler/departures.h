#pragma once

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <unordered_map>
#include <utility>

namespace fg {

/// Tells which threads and processes can be forgotten. No back end hears of every end, as of a
/// process that is killed, so this asks the kernel.
class Departures {
 public:
  /// Starts a round of questions. Nothing more is to come of what had ended by `done_until`.
  void Begin(std::chrono::nanoseconds now, std::chrono::nanoseconds done_until) {
    earlier_ = std::exchange(gone_since_, {});
    now_ = now;
    done_until_ = done_until;
  }

  /// Whether it is gone, and has been in every round since one that began by `done_until`.
  bool HasLeft(std::int32_t id) {
    if (id <= 0 || kill(id, 0) == 0 || errno != ESRCH) return false;
    const auto known = earlier_.find(id);
    return (gone_since_[id] = known != earlier_.end() ? known->second : now_) <= done_until_;
  }

 private:
  std::unordered_map<std::int32_t, std::chrono::nanoseconds> gone_since_;
  std::unordered_map<std::int32_t, std::chrono::nanoseconds> earlier_;
  std::chrono::nanoseconds now_{};
  std::chrono::nanoseconds done_until_{};
};

}  // namespace fg
