#include "sampler/priority.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace fg {
namespace {

/// The first version of struct sched_attr, which glibc declares only from 2.41 on.
struct SchedulerAttributes {
  std::uint32_t size = sizeof(SchedulerAttributes);
  std::uint32_t policy = SCHED_OTHER;
  std::uint64_t flags = 0;
  std::int32_t nice = 0;
  std::uint32_t priority = 0;
  std::uint64_t slice = 0;
  std::uint64_t deadline = 0;
  std::uint64_t period = 0;
};

}  // namespace

void GetAheadOfTarget() {
  constexpr int kNiceSteps = 15;
  constexpr std::uint64_t kSliceNanoseconds = 300'000;
  if (sched_getscheduler(0) != SCHED_OTHER) return;
  // On Linux, these concern one thread.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - kNiceSteps);
  SchedulerAttributes attributes{.nice = getpriority(PRIO_PROCESS, 0), .slice = kSliceNanoseconds};
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace fg
