#include "sampler/ptrace/thread_monitor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "base/text.h"
#include "sampler/procfs.h"

namespace fg {
namespace {

using Buffer = std::array<char, 128>;

Descriptor OpenToRead(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

std::string_view ReadStart(const Descriptor& file, Buffer& buffer) {
  const ssize_t size = pread(file.get(), buffer.data(), buffer.size(), 0);
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

}  // namespace

ThreadMonitor::ThreadMonitor(int pid, int tid)
    : folder_(fmt::format("/proc/{}/task/{}/", pid, tid)),
      schedstat_(OpenToRead(folder_ + "schedstat")),
      stat_(OpenToRead(folder_ + "stat")) {}

std::optional<ThreadActivity> ThreadMonitor::ReadActivity() const {
  Buffer buffer;
  std::string_view line = ReadStart(schedstat_, buffer);
  const auto cpu_time = ParseInteger(TakeWord(line));
  const auto times_run = ParseInteger(TakeLastWord(line));
  // Some kernels have the file but leave it all zeros.
  if (!cpu_time || !times_run || *times_run == 0) return std::nullopt;
  return ThreadActivity{.cpu_time = std::chrono::nanoseconds(*cpu_time), .times_run = *times_run};
}

bool ThreadMonitor::IsRunnable() {
  Buffer buffer;
  const ProcStat stat = ParseProcStat(ReadStart(stat_, buffer));
  if (!stat.name.empty()) name_ = stat.name;
  return stat.state == 'R';
}

std::optional<BlockedCall> ThreadMonitor::ReadBlockedCall() const {
  const std::string text = ReadProcFile(folder_ + "syscall");  // NUMBER ARGUMENTS... SP PC
  std::string_view line = text;
  const auto number = ParseInteger(TakeWord(line));
  const auto pc = ParseHex(TakeLastWord(line));
  const auto sp = ParseHex(TakeLastWord(line));
  if (!number || !sp || !pc) return std::nullopt;
  return BlockedCall{.number = *number, .sp = *sp, .pc = *pc};
}

}  // namespace fg
