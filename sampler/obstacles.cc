#include "sampler/obstacles.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "sampler/procfs.h"

namespace fg {
namespace {

constexpr int kKilled = -1;
constexpr int kHighestUsableParanoia = 2;

/// The errno of a call whose arguments are zero but for the first, or kKilled.
int ErrorInChild(long call, long argument) {
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    _exit(syscall(call, argument, 0, 0, 0, 0) < 0 ? errno : 0);
  }
  int status = 0;
  if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child) return 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : kKilled;
}

bool IsRefusal(int error) {
  return error == kKilled || error == EPERM || error == EACCES || error == ENOSYS;
}

Obstacle OtherUsersProcess() {
  return {"the process belongs to another user", "run fg-record as that user, or with sudo"};
}

std::string ErrorText(int error) { return std::generic_category().message(error); }

}  // namespace

Unavailable::Unavailable(Obstacle obstacle)
    : Error(obstacle.cure.empty() ? obstacle.cause : obstacle.cause + "; " + obstacle.cure),
      obstacle_(std::move(obstacle)) {}

Restrictions ReadRestrictions() {
  Restrictions found{.perf_event_paranoid = ReadSysctl("kernel/perf_event_paranoid"),
                     .ptrace_scope = ReadSysctl("kernel/yama/ptrace_scope")};
  if (ReadStatusField(getpid(), "Seccomp").value_or(0) == 0) return found;

  // The kernel itself finds fault with the arguments, before it checks permissions. The exception
  // is the level of paranoia that Debian and Ubuntu add.
  const int perf_error = ErrorInChild(SYS_perf_event_open, 0);
  const bool too_paranoid = found.perf_event_paranoid.value_or(0) > kHighestUsableParanoia;
  found.seccomp_refuses_perf = IsRefusal(perf_error) && !(perf_error == EACCES && too_paranoid);
  found.seccomp_refuses_ptrace = IsRefusal(ErrorInChild(SYS_ptrace, PTRACE_CONT));
  return found;
}

Obstacle ExplainPerfRefusal(int error, const Restrictions& restrictions, bool foreign) {
  if (restrictions.seccomp_refuses_perf) {
    return {"a seccomp filter refuses perf_event_open",
            "start the container with `docker run --cap-add PERFMON`, or give a systemd service "
            "`SystemCallFilter=perf_event_open`"};
  }
  if (error == ENOSYS || !restrictions.perf_event_paranoid) {
    return {"this kernel has no perf events", "use one built with CONFIG_PERF_EVENTS"};
  }
  if (error == EMFILE) {
    return {"it needs a file descriptor for each thread on each CPU", "raise `ulimit -Hn`"};
  }
  if (error != EACCES && error != EPERM) return {"perf_event_open failed: " + ErrorText(error), ""};
  if (foreign) return OtherUsersProcess();
  if (*restrictions.perf_event_paranoid > kHighestUsableParanoia) {
    return {fmt::format("kernel.perf_event_paranoid is {}", *restrictions.perf_event_paranoid),
            "run `sudo sysctl kernel.perf_event_paranoid=2`"};
  }
  return {"a security module, or the process itself, forbids perf events", "run it with sudo"};
}

Obstacle ExplainPtraceRefusal(int error, const Restrictions& restrictions, bool foreign) {
  if (restrictions.seccomp_refuses_ptrace) {
    return {"a seccomp filter refuses ptrace",
            "start the container with `docker run --cap-add SYS_PTRACE`, or give a systemd service "
            "`SystemCallFilter=@debug`"};
  }
  if (error != EPERM) return {"ptrace failed: " + ErrorText(error), ""};
  if (foreign) return OtherUsersProcess();
  const std::int64_t scope = restrictions.ptrace_scope.value_or(0);
  if (scope == 0) {
    return {"the process is already traced, or a security module forbids tracing it",
            "detach the debugger, or run fg-record with sudo"};
  }
  return {fmt::format("kernel.yama.ptrace_scope is {}", scope),
          scope < 3 ? "run `sudo sysctl kernel.yama.ptrace_scope=0`"
                    : "set it to 0 in /etc/sysctl.d and restart the machine"};
}

bool BelongsToAnotherUser(int pid) {
  return ReadStatusField(pid, "Uid").value_or(getuid()) != getuid();
}

}  // namespace fg
