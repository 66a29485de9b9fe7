// Tries the system call that a back end depends on. If the kernel refuses, prints why and exits
// with 1.
//
//   try_call perf|timer|ptrace|ptrace-sibling

#include <linux/perf_event.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <map>
#include <string_view>

namespace {

// Each returns an errno, or zero.

int TryPerf() {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_CPU_CLOCK;
  attributes.sample_period = 1'000'000;
  attributes.exclude_kernel = 1;
  return syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0) < 0 ? errno : 0;
}

int TryTimer() {
  sigevent event{};
  event.sigev_notify = SIGEV_NONE;
  timer_t timer{};
  return timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0 ? errno : 0;
}

int TryPtrace(bool from_sibling) {
  const pid_t child = fork();
  if (child < 0) return errno;
  if (child == 0) _exit(pause());
  const auto seize = [child] {
    return ptrace(PTRACE_SEIZE, child, nullptr, nullptr) != 0 ? errno : 0;
  };
  int error = 0;
  if (from_sibling) {
    if (fork() == 0) _exit(seize());
    wait(&error);
    error = WEXITSTATUS(error);
  } else {
    error = seize();
  }
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  return error;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, int (*)()> calls = {
      {"perf", TryPerf},
      {"timer", TryTimer},
      {"ptrace", [] { return TryPtrace(false); }},
      {"ptrace-sibling", [] { return TryPtrace(true); }}};
  if (argc != 2 || !calls.contains(argv[1])) {
    std::fputs("usage: try_call perf|timer|ptrace|ptrace-sibling\n", stderr);
    return 2;
  }
  const int error = calls.at(argv[1])();
  if (error != 0) std::printf("the kernel refuses %s: %s\n", argv[1], std::strerror(error));
  return error != 0 ? 1 : 0;
}
