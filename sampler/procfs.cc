#include "sampler/procfs.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>

#include "base/descriptor.h"
#include "base/errors.h"
#include "base/text.h"

namespace fg {
namespace {

using std::chrono::nanoseconds;
using std::chrono::seconds;

CpuTime ReadProcessCpuTime(int pid) {
  constexpr std::size_t kUser = 10, kSystem = 11, kChildUser = 12, kChildSystem = 13;
  const std::string line = ReadProcFile(pid, "stat");
  const std::vector<std::string_view> numbers = SplitWords(ParseProcStat(line).numbers);
  if (numbers.size() <= kChildSystem) return {};
  const auto field = [&numbers](std::size_t index) {
    return nanoseconds(seconds(1)) / sysconf(_SC_CLK_TCK) *
           ParseInteger(numbers[index]).value_or(0);
  };

  // The stat line counts in hundredths of a second; the process's clock is exact.
  nanoseconds own = field(kUser) + field(kSystem);
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0) {
    own = seconds(used.tv_sec) + nanoseconds(used.tv_nsec);
  }
  return {.total = own + field(kChildUser) + field(kChildSystem),
          .system = field(kSystem) + field(kChildSystem)};
}

}  // namespace

std::string ReadProcFile(const std::string& path) {
  try {
    return ReadFile(path);
  } catch (const Error&) {
    return {};
  }
}

std::string ReadProcFile(int pid, std::string_view name) {
  return ReadProcFile(fmt::format("/proc/{}/{}", pid, name));
}

std::string ReadCommandLine(int pid) { return JoinArguments(ReadProcFile(pid, "cmdline")); }

std::string JoinArguments(std::string_view cmdline) {
  std::string line(cmdline);
  std::ranges::replace(line, '\0', ' ');
  return std::string(TrimRight(line));
}

std::optional<std::int64_t> ReadStatusField(int pid, std::string_view field) {
  const std::string status = ReadProcFile(pid, "status");
  for (std::string_view rest = status; !rest.empty();) {
    std::string_view line = TakeLine(rest);
    if (TakeUntil(line, ':') == field) return ParseInteger(TakeWord(line));
  }
  return std::nullopt;
}

std::optional<std::int64_t> ReadSysctl(std::string_view name) {
  return ParseInteger(Trim(ReadProcFile(fmt::format("/proc/sys/{}", name))));
}

std::string ReadSocketProtocol(const std::string& path) {
  std::array<char, 33> name{};
  getxattr(path.c_str(), "system.sockprotoname", name.data(), name.size() - 1);
  return name.data();
}

std::vector<int> ListThreads(int pid) {
  std::vector<int> threads;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/task", pid), error), end;
       !error && entry != end; entry.increment(error)) {
    if (const auto tid = ParseInteger(Basename(entry->path().native()))) {
      threads.push_back(static_cast<int>(*tid));
    }
  }
  return threads;
}

std::vector<int> ListProcessTree(int pid) {
  std::vector<int> tree{pid};
  for (std::size_t i = 0; i < tree.size(); ++i) {
    const int parent = tree[i];
    for (const int tid : ListThreads(parent)) {
      const std::string children = ReadProcFile(parent, fmt::format("task/{}/children", tid));
      for (const std::string_view word : SplitWords(children)) {
        const auto child = ParseInteger(word);
        if (child && *child != getpid()) tree.push_back(static_cast<int>(*child));
      }
    }
  }
  return tree;
}

ProcStat ParseProcStat(std::string_view line) {
  // The name may hold spaces and brackets of its own.
  const std::size_t open = line.find('(');
  const std::size_t close = line.rfind(')');
  if (close == std::string_view::npos || open > close) return {};
  std::string_view rest = line.substr(close + 1);
  const std::string_view state = TakeWord(rest);
  return {.name = line.substr(open + 1, close - open - 1),
          .state = state.empty() ? '?' : state.front(),
          .numbers = rest};
}

CpuTime ReadTreeCpuTime(int pid) {
  CpuTime sum;
  for (const int member : ListProcessTree(pid)) {
    const CpuTime used = ReadProcessCpuTime(member);
    sum.total += used.total;
    sum.system += used.system;
  }
  return sum;
}

void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace fg
