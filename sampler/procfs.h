#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reading /proc. Processes end at any moment, so what cannot be read is empty, not an error.
namespace fg {

std::string ReadProcFile(const std::string& path);

/// The contents of /proc/PID/`name`. `pid` may be any thread.
std::string ReadProcFile(int pid, std::string_view name);

/// The arguments, with spaces between them.
std::string ReadCommandLine(int pid);
/// The same, from the contents of /proc/PID/cmdline.
std::string JoinArguments(std::string_view cmdline);

/// A number in /proc/PID/status, such as "Tgid".
std::optional<std::int64_t> ReadStatusField(int pid, std::string_view field);

/// A number under /proc/sys, such as "kernel/perf_event_paranoid".
std::optional<std::int64_t> ReadSysctl(std::string_view name);

/// "TCP", "UDPv6", "UNIX-STREAM" and so on, for a path that leads to a socket.
std::string ReadSocketProtocol(const std::string& path);

std::vector<int> ListThreads(int pid);

/// `pid` and its living descendants, parents first, without the calling process.
std::vector<int> ListProcessTree(int pid);

/// The parts of a /proc/PID/stat line that come before its numbers, and those numbers.
struct ProcStat {
  std::string_view name;
  char state = '?';
  std::string_view numbers;  ///< From the parent's pid on.
};
ProcStat ParseProcStat(std::string_view line);

struct CpuTime {
  std::chrono::nanoseconds total{};
  std::chrono::nanoseconds system{};  ///< The part spent in the kernel.
  std::int64_t faults = 0;  ///< Page faults. They are known only once a command has ended.
};

/// What `pid` and its descendants have used, those that were waited for included.
CpuTime ReadTreeCpuTime(int pid);

/// Lets this process keep descriptors for every thread of a large target.
void RaiseDescriptorLimit();

}  // namespace fg
