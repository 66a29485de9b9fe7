#include "base/lone_committer.h"

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <map>
#include <mutex>
#include <utility>

#include "base/parallel.h"
#include "base/spin.h"

namespace fg {
namespace {

class LoneCommitter {
 public:
  LoneCommitter(std::size_t most_begun, const std::function<std::optional<Prepared>()>& next)
      : most_begun_(most_begun), next_(next) {}

  void Work(bool commits) {
    try {
      TakeSteps(commits);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failed_ = true;
      Announce();
      throw;
    }
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  void TakeSteps(bool commits) {
    Lock lock = LockSoon(mutex_);
    while (!failed_ && !(ended_ && (!commits || begun_ == 0))) {
      if (commits && !ready_.empty() && ready_.begin()->first == committed_) {
        Commit(lock);
      } else if (!ended_ && begun_ < most_begun_) {
        Prepare(lock);
      } else {
        const auto has_news = [this, seen = news_.load()] { return news_ != seen; };
        lock.unlock();
        SpinUntil(has_news);
        lock = LockSoon(mutex_);
        announced_.wait(lock, has_news);
      }
    }
  }

  void Commit(Lock& lock) {
    auto first = ready_.extract(ready_.begin());
    lock.unlock();
    std::exchange(first.mapped(), nullptr)();
    lock = LockSoon(mutex_);
    ++committed_;
    --begun_;
    Announce();
  }

  void Prepare(Lock& lock) {
    ++begun_;
    lock.unlock();
    std::optional<Prepared> prepared = next_();
    lock = LockSoon(mutex_);
    if (prepared) {
      ready_.emplace(prepared->ticket, std::move(prepared->commit));
    } else {
      --begun_;
      ended_ = true;
    }
    Announce();
  }

  void Announce() {
    ++news_;
    announced_.notify_all();
  }

  std::size_t most_begun_;
  const std::function<std::optional<Prepared>()>& next_;
  std::mutex mutex_;
  std::condition_variable announced_;
  std::atomic<std::uint64_t> news_ = 0;
  std::map<std::size_t, std::function<void()>> ready_;
  std::size_t begun_ = 0;  ///< And not yet committed.
  std::size_t committed_ = 0;
  bool ended_ = false;
  bool failed_ = false;
};

}  // namespace

Prepared::Prepared(std::size_t number, const std::function<std::function<void()>()>& prepare)
    : ticket(number) {
  try {
    commit = prepare();
  } catch (...) {
    commit = [failure = std::current_exception()] { std::rethrow_exception(failure); };
  }
}

void CommitOnOneThread(int threads, const std::function<std::optional<Prepared>()>& next) {
  LoneCommitter committer(threads + 1, next);
  RunWorkers(threads, [&](int worker) { committer.Work(/*commits=*/worker == 0); });
}

}  // namespace fg
