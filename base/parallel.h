#pragma once

#include <cstddef>
#include <functional>

namespace fg {

/// `jobs` if it is positive, else the UsualJobs, else the number of cores that this process may
/// use.
int ResolveJobs(int jobs);

/// While it lasts, zero jobs mean so many, on this thread and in all work that it shares out.
class UsualJobs {
 public:
  explicit UsualJobs(int jobs);
  UsualJobs(const UsualJobs&) = delete;
  UsualJobs& operator=(const UsualJobs&) = delete;
  ~UsualJobs();

 private:
  int earlier_;
};

/// Calls `work(0)` to `work(threads - 1)` side by side, the first on this thread, and rethrows the
/// first worker's exception. A worker for which no thread is free before the first returns is not
/// called, so workers must share the work out themselves.
void RunWorkers(int threads, const std::function<void(int worker)>& work);

/// Calls `task(0)` to `task(count - 1)`, in rising order, on up to `jobs` threads. After a failure
/// no more start, and the exception of the lowest index is rethrown.
void ParallelFor(std::size_t count, int jobs, const std::function<void(std::size_t)>& task);

/// Calls both, at once if that is worth a thread and one is free.
void SideBySide(bool worth_a_thread, const std::function<void()>& first,
                const std::function<void()>& second);

}  // namespace fg
