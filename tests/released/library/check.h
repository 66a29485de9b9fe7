// Checks that need no test framework, and that NDEBUG leaves on.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace released {

inline void Check(bool holds, const char* claim, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: no longer true: %s\n", file, line, claim);
  std::exit(1);
}

template <typename Exception, typename Action>
bool Throws(Action action) {
  try {
    action();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

}  // namespace released

#define CHECK(...) released::Check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define CHECK_THROWS(Exception, ...) CHECK(released::Throws<Exception>([&] { __VA_ARGS__; }))
