#include "base/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "base/spin.h"

namespace fg {
namespace {

/// Linux may queue a new thread behind its parent and leave another core idle for milliseconds.
/// Narrowing its cores moves it at once; it is then free to go anywhere again.
void MoveToAnotherCore(std::thread& thread) {
  cpu_set_t allowed;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(here, &others);
  if (pthread_setaffinity_np(thread.native_handle(), sizeof others, &others) == 0) {
    pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
  }
}

class ThreadPool {
 public:
  /// Never destroyed, since its threads may outlive main.
  static ThreadPool& Get() {
    static ThreadPool* const pool = new ThreadPool;
    // A child has none of the threads.
    [[maybe_unused]] static const int kWatched =
        pthread_atfork(nullptr, nullptr, [] { new (pool) ThreadPool; });
    return *pool;
  }

  void Share(int threads, int most_threads, const std::function<void(int)>& work) {
    Offer offer{.work = work, .threads = threads, .within = current};
    pthread_sigmask(SIG_SETMASK, nullptr, &offer.blocked);
    Lock lock = LockSoon(mutex_);
    offer.older = std::exchange(newest_, &offer);
    StartThreads(threads - 1, most_threads - 1);
    ++offers_;
    Announce(lock);
    for (int i = 1; i < threads; ++i) offered_.notify_one();
    current = &offer;
    work(0);
    current = offer.within;

    lock = LockSoon(mutex_);
    Offer** link = &newest_;
    while (*link != &offer) link = &(*link)->older;
    *link = offer.older;
    // Any other work might wait for something that this thread holds.
    while (offer.running != 0) {
      if (TakeUp(&offer, lock)) continue;
      const std::uint64_t seen = news_;
      if (!SpinForNews(kShortWait, lock)) announced_.wait(lock, [&] { return news_ != seen; });
    }
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Offer {
    const std::function<void(int)>& work;
    int threads = 0;
    const Offer* within = nullptr;  ///< The offer whose work made this one.
    Offer* older = nullptr;
    sigset_t blocked{};
    int taken = 1;
    int running = 0;

    bool IsPartOf(const Offer* whole) const {
      return within == whole || (within != nullptr && within->IsPartOf(whole));
    }
  };

  /// The steps of a job follow each other this closely. Waking a thread for each would take as long
  /// as the step, so a few stay awake. The others sleep, which is still cheaper than starting
  /// again.
  static constexpr std::chrono::microseconds kLingering{2000};
  static constexpr int kMostLingering = 3;
  static constexpr std::chrono::milliseconds kSleeping{20};

  static inline thread_local const Offer* current = nullptr;

  void Announce(Lock& lock) {
    ++news_;
    lock.unlock();
    announced_.notify_all();
  }

  bool SpinForNews(std::chrono::microseconds patience, Lock& lock) {
    const std::uint64_t seen = news_;
    lock.unlock();
    SpinUntil([&] { return news_ != seen; }, patience);
    lock = LockSoon(mutex_);
    return news_ != seen;
  }

  void StartThreads(int wanted, int most) {
    try {
      for (; idle_ < wanted && threads_ < most; ++idle_, ++threads_) {
        std::thread thread([this] { Serve(); });
        MoveToAnotherCore(thread);
        thread.detach();
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the caller works alone.
    }
  }

  /// Does a share of some offer that is part of `whole`, or of any if that is null.
  bool TakeUp(const Offer* whole, Lock& lock) {
    Offer* offer = newest_;
    while (offer != nullptr && (offer->taken == offer->threads || !offer->IsPartOf(whole))) {
      offer = offer->older;
    }
    if (offer == nullptr) return false;
    const int worker = offer->taken++;
    ++offer->running;
    idle_ -= whole == nullptr ? 1 : 0;
    lock.unlock();
    if (whole == nullptr) pthread_sigmask(SIG_SETMASK, &offer->blocked, nullptr);
    const Offer* const outer = std::exchange(current, offer);
    offer->work(worker);
    current = outer;
    lock = LockSoon(mutex_);
    idle_ += whole == nullptr ? 1 : 0;
    --offer->running;
    Announce(lock);
    lock = LockSoon(mutex_);
    return true;
  }

  /// False if no work has come for a while.
  bool Linger(Lock& lock) {
    const std::uint64_t seen = offers_;
    if (lingering_ == kMostLingering)
      return offered_.wait_for(lock, kSleeping, [&] { return offers_ != seen; });
    ++lingering_;
    const bool has_news = SpinForNews(kLingering, lock);
    --lingering_;
    return has_news;
  }

  void Serve() {
    Lock lock = LockSoon(mutex_);
    while (TakeUp(nullptr, lock) || Linger(lock)) {
    }
    --idle_;
    --threads_;
  }

  std::mutex mutex_;
  std::condition_variable announced_;
  std::atomic<std::uint64_t> news_ = 0;  ///< Counts offers and finished shares.
  std::condition_variable offered_;
  std::uint64_t offers_ = 0;
  Offer* newest_ = nullptr;
  int threads_ = 0;
  int idle_ = 0;
  int lingering_ = 0;
};

}  // namespace

void ShareWithPool(int threads, int most_threads, const std::function<void(int)>& work) noexcept {
  threads > 1 ? ThreadPool::Get().Share(threads, most_threads, work) : work(0);
}

}  // namespace fg
