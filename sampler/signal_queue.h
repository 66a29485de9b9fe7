#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>

#include "base/descriptor.h"

namespace fg {

/// While it lives, the signals that would end this thread, or those that it starts, wait here
/// instead. So does SIGCHLD.
class SignalQueue {
 public:
  struct Signal {
    int number = 0;
    /// The terminal sent it to the whole process group, so a child has its own.
    bool from_terminal = false;
  };

  /// `extra` holds more signals to catch, or zeros.
  SignalQueue(std::initializer_list<int> extra = {});
  SignalQueue(const SignalQueue&) = delete;
  SignalQueue& operator=(const SignalQueue&) = delete;
  ~SignalQueue();

  /// Readable when Take has a signal.
  int descriptor() const { return descriptor_.get(); }
  std::optional<Signal> Take();

  /// Puts back the mask and handlers from before. Safe between fork and exec.
  void RestoreOriginalState() const;

 private:
  sigset_t original_mask_{};
  struct sigaction original_child_action_ {};
  Descriptor descriptor_;
};

}  // namespace fg
