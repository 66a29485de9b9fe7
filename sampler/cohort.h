#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sampler/sample.h"

namespace fg {

/// A moment at which a thread was looked at.
struct Look {
  /// Its name and stack are stale: the next two fields own them, and View joins the three.
  UnwoundSample sample;
  std::string thread_name;
  std::vector<CodeLocation> stack;
  bool is_blank = false;  ///< The thread was in the kernel, unseen. Only the weight is set.
  std::int64_t age = 0;   ///< The CPU time that the thread had used.

  static Look At(const UnwoundSample& seen) {
    return {seen, std::string(seen.thread_name), {seen.stack.begin(), seen.stack.end()}};
  }
  UnwoundSample View() const {
    UnwoundSample view = sample;
    view.thread_name = thread_name;
    view.stack = stack;
    return view;
  }
};

/// Short threads that are taken to be alike, so that the samples of some can speak for all.
///
/// A thread's first sample comes a whole period after its start, and its last some time before its
/// end. So their lives are cut into stages, and each stage's looks are weighed to add up to the
/// time that all the threads spent in it.
class Cohort {
 public:
  /// `length` is the thread's true CPU time. It may have had no looks.
  void AddThread(std::vector<Look> looks, std::int64_t length, std::int64_t end_time);
  /// Takes over the time of threads that had no looks.
  void Adopt(const Cohort& other) { total_ += other.total_; }

  bool has_looks() const { return !looks_.empty(); }
  const std::vector<Look>& looks() const { return looks_; }
  std::int64_t first_end_time() const { return first_end_time_; }

  /// With their final weights, in the order in which they were added.
  std::vector<Look> Weigh() &&;

 private:
  std::vector<Look> looks_;
  std::vector<double> progress_;  ///< For each look, the part of its thread's life that was over.
  std::int64_t total_ = 0;
  std::int64_t first_end_time_ = INT64_MAX;
};

}  // namespace fg
