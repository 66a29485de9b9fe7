#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/thread_pool.h"

namespace fg {
namespace {

thread_local int usual_jobs = 0;

}  // namespace

UsualJobs::UsualJobs(int jobs) : earlier_(std::exchange(usual_jobs, jobs)) {}

UsualJobs::~UsualJobs() { usual_jobs = earlier_; }

int ResolveJobs(int jobs) {
  if (jobs > 0) return jobs;
  if (usual_jobs > 0) return usual_jobs;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void RunWorkers(int threads, const std::function<void(int)>& work) {
  if (threads <= 1) return work(0);
  std::vector<std::exception_ptr> failures(threads);
  const int jobs = ResolveJobs(0);
  ShareWithPool(threads, std::max(threads, jobs), [&](int worker) {
    const UsualJobs as_for_caller(jobs);
    try {
      work(worker);
    } catch (...) {
      failures[worker] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void ParallelFor(std::size_t count, int jobs, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::size_t first_failed = count;
  std::exception_ptr failure;
  RunWorkers(static_cast<int>(std::min<std::size_t>(ResolveJobs(jobs), count)), [&](int) {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        task(index);
      } catch (...) {
        next = count;
        const std::lock_guard lock(mutex);
        if (index < first_failed) {
          first_failed = index;
          failure = std::current_exception();
        }
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

void SideBySide(bool worth_a_thread, const std::function<void()>& first,
                const std::function<void()>& second) {
  ParallelFor(2, worth_a_thread ? 0 : 1, [&](std::size_t task) { task == 0 ? first() : second(); });
}

}  // namespace fg
