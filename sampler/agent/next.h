#pragma once

#include <dlfcn.h>

#include <atomic>

namespace fg::agent {

/// The function that one of ours hides. The first `get` is not safe in a signal handler.
template <typename Function>
class Next {
 public:
  explicit constexpr Next(const char* name) : name_(name) {}

  Function* get() {
    if (function_ == nullptr) function_ = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name_));
    return function_;
  }

 private:
  const char* name_;
  std::atomic<Function*> function_{nullptr};
};

}  // namespace fg::agent
