#include "sampler/target.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/errors.h"
#include "base/text.h"

namespace fg {
namespace {

std::vector<std::string> ChangedEnvironment(const Environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view text = *entry;
    if (!changes.contains(std::string(TakeUntil(text, '=')))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> NullTerminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] void ExecWhenReleased(int channel, char** arguments, char** environment,
                                   const SignalQueue& signals) {
  char go = 0;
  if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) == 1) {
    signals.RestoreOriginalState();
    execvpe(arguments[0], arguments, environment);
    const int error = errno;
    send(channel, &error, sizeof error, MSG_NOSIGNAL);
  }
  _exit(127);
}

std::chrono::nanoseconds ToDuration(timeval time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

}  // namespace

Target::Target(const std::vector<std::string>& command, const Environment& changes,
               const SignalQueue& signals)
    : is_our_child_(true) {
  const std::vector<std::string> entries = ChangedEnvironment(changes);
  std::vector<char*> environment = NullTerminated(entries);
  std::vector<char*> arguments = NullTerminated(command);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    ThrowSystemError("cannot start the command");
  }
  channel_ = Descriptor(ends[0]);
  const Descriptor child_end(ends[1]);
  pid_ = fork();
  if (pid_ < 0) ThrowSystemError("cannot start the command");
  if (pid_ == 0) {
    channel_.Close();
    ExecWhenReleased(child_end.get(), arguments.data(), environment.data(), signals);
  }
}

Target::Target(int pid) {
  const std::optional<std::int64_t> process = ReadStatusField(pid, "Tgid");
  if (!process) throw Error(fmt::format("there is no process {}", pid));
  pid_ = static_cast<int>(*process);
}

Target::~Target() {
  if (!is_our_child_ || released_) return;
  kill(pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

void Target::Release() {
  if (is_our_child_) send(channel_.get(), "!", 1, MSG_NOSIGNAL);
  released_ = true;
}

void Target::Poll() {
  if (ended_) return;
  if (is_our_child_) {
    int status = 0;
    rusage usage{};
    if (wait4(pid_, &status, WNOHANG, &usage) == pid_) NoteExit(status, usage);
    return;
  }
  // The first thread may end before the others, and then looks like a zombie.
  const char state = ParseProcStat(ReadProcFile(pid_, "stat")).state;
  ended_ = state == '?' || ((state == 'Z' || state == 'X') && ListThreads(pid_).size() <= 1);
}

void Target::NoteExit(int wait_status, const rusage& usage) {
  ended_ = true;
  if (is_our_child_) wait_status_ = wait_status;
  cpu_time_ = {.total = ToDuration(usage.ru_utime) + ToDuration(usage.ru_stime),
               .system = ToDuration(usage.ru_stime),
               .faults = usage.ru_minflt};
}

int Target::LaunchError() const {
  int error = 0;
  if (!is_our_child_) return 0;
  return recv(channel_.get(), &error, sizeof error, MSG_DONTWAIT) == sizeof error ? error : 0;
}

CpuTime Target::ReadCpuTime() {
  if (!ended_) {
    // A descendant that leaves the tree takes its time with it.
    const CpuTime now = ReadTreeCpuTime(pid_);
    cpu_time_ = {.total = std::max(cpu_time_.total, now.total),
                 .system = std::max(cpu_time_.system, now.system)};
  }
  return cpu_time_;
}

}  // namespace fg
