#pragma once

#include <memory>

#include "model/profile.h"

namespace fg {

/// Adds up profiles of different runs, in which one function need not look the same.
///
/// - A module is known by its build id, else by its StableModuleName. A runtime's generated code is
///   one module.
/// - A function is one wherever its source file lay, and also where an input tells no file
///   or no arguments.
/// - Events that differ only in perf's modifiers are one metric, as are its two CPU clocks.
///
/// What one input tells apart stays apart. The first spelling of each is kept.
class ProfileSum {
 public:
  /// With `keep_builds_apart`, only a build id, or failing one the path, makes two modules one.
  explicit ProfileSum(bool keep_builds_apart = false);
  ~ProfileSum();

  /// Respells `profile`, and adds it. Throws Error as AddProfile does.
  void Add(Profile& profile);

  Profile Finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Leaves out what makes a sum grow with its runs: times, and the ids of processes and threads.
void ForgetTimesAndIds(Profile& profile);

}  // namespace fg
