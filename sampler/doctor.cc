#include "sampler/doctor.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "sampler/attachment.h"
#include "sampler/clock.h"
#include "sampler/perf/events.h"
#include "sampler/perf/ring.h"
#include "sampler/program.h"
#include "sampler/waits/watch/wait_backend.h"

namespace fg {
namespace {

using Verdict = Finding::Verdict;

Finding Works(std::string topic, std::string text) {
  return {std::move(topic), Verdict::kWorks, std::move(text), ""};
}

Finding Blocked(std::string topic, Verdict verdict, const Obstacle& obstacle) {
  return {std::move(topic), verdict, obstacle.cause, obstacle.cure};
}

std::string DescribeBackend(BackendKind kind) {
  if (kind == BackendKind::kPerf) return "perf_event_open is allowed";
  if (kind == BackendKind::kPtrace) return "commands can be traced";
  return fmt::format("CPU timers work, at up to {:.0f} Hz", 1e9 / KernelTick().count());
}

Finding CheckBackend(BackendKind kind, const RecordOptions& options,
                     const Restrictions& restrictions) {
  const SignalQueue signals;
  ModuleSet modules;
  ProcessTable processes(modules);
  UnwindQueue queue;
  const std::string topic = fmt::format("{} back end", BackendName(kind));
  try {
    Attach(kind, {options, restrictions, processes, queue}, signals);
    return Works(topic, DescribeBackend(kind));
  } catch (const Unavailable& refusal) {
    return Blocked(topic, Verdict::kFails, refusal.obstacle());
  }
}

Finding CheckSeccomp(const Restrictions& restrictions) {
  if (restrictions.seccomp_refuses_perf) {
    return Blocked("seccomp", Verdict::kLimited, ExplainPerfRefusal(EPERM, restrictions));
  }
  if (restrictions.seccomp_refuses_ptrace) {
    return Blocked("seccomp", Verdict::kLimited, ExplainPtraceRefusal(EPERM, restrictions));
  }
  return Works("seccomp", "no filter refuses perf_event_open or ptrace");
}

Finding CheckKernelSampling(const Restrictions& restrictions) {
  const std::string setting =
      fmt::format("kernel.perf_event_paranoid is {}", restrictions.perf_event_paranoid.value_or(0));
  if (TryPerfEvent(ParsePerfEvent("cpu-clock"), true) == 0) {
    return Works("kernel frames", setting + ", and you may sample the kernel");
  }
  return {"kernel frames", Verdict::kLimited, setting + ", so perf sees user code only",
          "run `sudo sysctl kernel.perf_event_paranoid=1 kernel.kptr_restrict=0`"};
}

Finding CheckHardwareEvents() {
  if (TryPerfEvent(ParsePerfEvent("cycles"), false) == 0) {
    return Works("hardware events", "there is a PMU, so -e cycles and the like work");
  }
  return {"hardware events", Verdict::kLimited,
          "there is no PMU, as in most virtual machines; CPU time is sampled without one",
          "for -e cycles, use bare metal or turn on the hypervisor's virtual PMU"};
}

Finding CheckLockedMemory(const Restrictions& restrictions) {
  constexpr std::size_t kRoomyRing = std::size_t{1} << 20;
  const std::size_t size = PerfRing::OpenAll(restrictions).front().size();
  const std::string text = fmt::format("perf gets {} KiB of buffer for each CPU", size >> 10U);
  if (size >= kRoomyRing) return Works("memlock", text);
  return {"memlock", Verdict::kLimited, text + ", so deep stacks may be cut",
          LockedMemoryObstacle().cure};
}

Finding CheckAttaching(const Restrictions& restrictions) {
  constexpr const char* kTopic = "ptrace_scope";
  const std::int64_t scope = restrictions.ptrace_scope.value_or(0);
  if (scope == 0 || (geteuid() == 0 && scope < 3)) {
    return Works(kTopic, "it does not keep ptrace or --waits from running processes (-p)");
  }
  Obstacle obstacle = ExplainPtraceRefusal(EPERM, {.ptrace_scope = scope});
  obstacle.cause += ", so ptrace and --waits cannot join a running process (-p)";
  return Blocked(kTopic, Verdict::kLimited, obstacle);
}

Finding CheckWaits(const RecordOptions& options, const Restrictions& restrictions,
                   std::optional<BackendKind> choice) {
  const SignalQueue signals;
  const auto target = options.pid != 0
                          ? std::make_unique<Target>(options.pid)
                          : std::make_unique<Target>(options.command, Environment(), signals);
  if (const std::optional<Obstacle> obstacle = FindWaitsObstacle(*target, restrictions)) {
    return Blocked("waits", Verdict::kFails, *obstacle);
  }
  if (choice == BackendKind::kPerf) return Works("waits", "the kernel tells of each wait");
  return Works("waits", "threads are polled through /proc, so their states' times are approximate");
}

Finding CheckSymbols(const std::string& path, const std::string& cure, const SymbolPaths& paths) {
  try {
    if (!ObjectFile::Open(path, paths)->stripped()) return Works("symbols", path + " has them");
    return {"symbols", Verdict::kLimited,
            path + " is stripped, so only exported functions have names", cure};
  } catch (const ObjectError& error) {
    return {"symbols", Verdict::kLimited, error.what(), ""};
  }
}

void CheckAllSymbols(const RecordOptions& options, std::vector<Finding>& findings) {
  Dl_info library{};
  if (dladdr(stdin, &library) != 0) {
    findings.push_back(
        CheckSymbols(library.dli_fname, "run `sudo apt install libc6-dbg`", options.symbol_paths));
  }
  if (options.pid == 0 && options.command.empty()) return;
  const std::string program = options.pid != 0 ? fmt::format("/proc/{}/exe", options.pid)
                                               : FindProgram(options.command.front());
  if (program.empty()) {
    findings.push_back(
        {"command", Verdict::kFails, options.command.front() + " was not found", ""});
    return;
  }
  findings.push_back(
      CheckSymbols(program, "build it with -g and do not strip it, or install its -dbgsym package",
                   options.symbol_paths));
}

}  // namespace

Diagnosis Diagnose(RecordOptions options) {
  std::vector<Finding> symbols;
  CheckAllSymbols(options, symbols);
  if (options.command.empty()) options.command = {"/proc/self/exe"};

  const Restrictions restrictions = ReadRestrictions();
  Diagnosis diagnosis;
  std::vector<Finding>& findings = diagnosis.findings;
  for (const BackendKind kind : kBackends) {
    findings.push_back(CheckBackend(kind, options, restrictions));
    if (!diagnosis.choice && findings.back().verdict == Verdict::kWorks) diagnosis.choice = kind;
  }
  findings.push_back(CheckSeccomp(restrictions));
  if (diagnosis.choice == BackendKind::kPerf) {
    findings.push_back(CheckKernelSampling(restrictions));
    findings.push_back(CheckHardwareEvents());
    findings.push_back(CheckLockedMemory(restrictions));
  }
  findings.push_back(CheckWaits(options, restrictions, diagnosis.choice));
  findings.push_back(CheckAttaching(restrictions));
  findings.insert(findings.end(), symbols.begin(), symbols.end());
  return diagnosis;
}

}  // namespace fg
