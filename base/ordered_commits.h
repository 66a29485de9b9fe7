#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>

namespace fg {

/// Lets threads prepare numbered pieces of work side by side and commit them in order, so that the
/// result, and the error reported, is what one thread would give.
class OrderedCommits {
 public:
  /// Runs `prepare`, waits until all lower tickets are through, and runs `commit`. If either
  /// throws, this call rethrows it, and calls with higher tickets return false with no commit.
  /// Tickets count from zero, and until then each one below the highest must be run.
  bool Run(std::size_t ticket, const std::function<void()>& prepare,
           const std::function<void()>& commit);

  bool HasTurn(std::size_t ticket) const { return turn_ == ticket; }

 private:
  void WaitFor(std::size_t ticket);
  void Pass(std::size_t turn);

  std::mutex mutex_;
  std::condition_variable turn_changed_;
  std::atomic<std::size_t> turn_ = 0;
  std::atomic<bool> failed_ = false;
};

}  // namespace fg
