// Runs the cases of a file of planted problems. Each case has a line marked "planted: NAME", and a
// twin that does the same work without the problem.
//
// `PROGRAM NAME...` runs those cases, and `PROGRAM` all of them and their twins, `NAME.fixed`. Each
// gets a process of its own, whose id is printed with its name.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <ctime>
#include <initializer_list>

struct Case {
  const char* name;
  void (*planted)();
  void (*fixed)();
};

/// Keeps the compiler from dropping the work that made `value`.
#define KEEP(value) asm volatile("" : : "g"(&(value)) : "memory")

inline double CpuSeconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

/// Plain arithmetic, of about a nanosecond and a half a step.
__attribute__((noinline)) inline unsigned long Mix(unsigned long state, long steps) {
  for (long i = 0; i < steps; ++i) state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15 + 1;
  KEEP(state);
  return state;
}

/// Each case is called again and again until it has had `seconds` of CPU time.
inline int RunCases(int argc, char** argv, double seconds, std::initializer_list<Case> cases) {
  for (const Case& one : cases) {
    for (const bool fixed : {false, true}) {
      char name[64];
      std::snprintf(name, sizeof name, "%s%s", one.name, fixed ? ".fixed" : "");
      bool wanted = argc == 1;
      for (int i = 1; i < argc; ++i) wanted |= std::strcmp(argv[i], name) == 0;
      if (!wanted) continue;
      const pid_t child = fork();
      if (child == 0) {
        do {
          (fixed ? one.fixed : one.planted)();
        } while (CpuSeconds() < seconds);
        _exit(0);
      }
      int status = 0;
      if (waitpid(child, &status, 0) != child || status != 0) return 1;
      dprintf(STDOUT_FILENO, "%s %d\n", name, child);
    }
  }
  return 0;
}
