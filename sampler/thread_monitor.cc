#include "sampler/thread_monitor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"
#include "sampler/procfs.h"

namespace fg {

std::string ThreadMonitor::PathOf(std::string_view file) const {
  return fmt::format("/proc/{}/task/{}/{}", pid_, tid_, file);
}

std::string_view ThreadMonitor::ReadStart(Descriptor& file, std::string_view name,
                                          Buffer& buffer) const {
  if (!file.valid()) file = Descriptor(open(PathOf(name).c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t size = file.valid() ? pread(file.get(), buffer.data(), buffer.size(), 0) : 0;
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

std::optional<ThreadActivity> ThreadMonitor::ReadActivity() {
  Buffer buffer;
  std::string_view line = ReadStart(schedstat_, "schedstat", buffer);
  const auto cpu_time = ParseInteger(TakeWord(line));
  const auto run_delay = ParseInteger(TakeWord(line));
  const auto times_run = ParseInteger(TakeWord(line));
  // Some kernels have the file but leave it all zeros.
  if (!cpu_time || !run_delay || !times_run || *times_run == 0) return std::nullopt;
  return ThreadActivity{.cpu_time = std::chrono::nanoseconds(*cpu_time),
                        .run_delay = std::chrono::nanoseconds(*run_delay),
                        .times_run = *times_run};
}

char ThreadMonitor::ReadState() {
  Buffer buffer;
  const ProcStat stat = ParseProcStat(ReadStart(stat_, "stat", buffer));
  if (!stat.name.empty()) name_ = stat.name;
  return stat.state;
}

std::optional<BlockedCall> ThreadMonitor::ReadBlockedCall() {
  Buffer buffer;
  std::string_view line = ReadStart(syscall_, "syscall", buffer);  // NUMBER ARGUMENTS... SP PC
  call_error_ = line.empty() ? errno : 0;
  const auto number = ParseInteger(TakeWord(line));
  const auto pc = ParseHex(TakeLastWord(line));
  const auto sp = ParseHex(TakeLastWord(line));
  if (!number || !sp || !pc || *pc == 0) return std::nullopt;
  BlockedCall call{.number = *number, .sp = *sp, .pc = *pc};
  for (std::uint64_t& argument : call.arguments) argument = ParseHex(TakeWord(line)).value_or(0);
  return call;
}

std::size_t ThreadMonitor::ReadMemory(std::uint64_t address, std::span<std::byte> out) const {
  const iovec local{out.data(), out.size()};
  const iovec remote{reinterpret_cast<void*>(address), out.size()};
  ssize_t size = process_vm_readv(tid_, &local, 1, &remote, 1, 0);
  if (size < 0 && (errno == EPERM || errno == ENOSYS)) {  // As a seccomp filter answers.
    const Descriptor memory(open(PathOf("mem").c_str(), O_RDONLY | O_CLOEXEC));
    size = pread(memory.get(), out.data(), out.size(), static_cast<off_t>(address));
  }
  return static_cast<std::size_t>(std::max<ssize_t>(size, 0));
}

}  // namespace fg
