#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "analysis/explain/finders.h"
#include "base/text.h"
#include "model/units.h"

namespace fg::explain {
namespace {

/// A wait that others work through for this part of its length holds nothing up.
constexpr double kMostlyOverlapped = 0.8;

/// Whether the thread waits for another to end, whose own waits tell more, or is an event loop with
/// nothing to do.
bool IsJoinOrEventLoop(const Claims& claims, StackId stack) {
  // In a profile without modules, the call itself passes for own code.
  if (stack != kRootStack && claims.Subject(stack).starts_with("epoll_")) return true;
  for (const StackId own = claims.Own(stack); stack != own; stack = claims.Parent(stack)) {
    const std::string& name = claims.Subject(stack);
    if (Contains(name, "join") || Contains(name, "wait4") || Contains(name, "waitpid") ||
        Contains(name, "waitid") || Contains(name, "epoll_")) {
      return true;
    }
  }
  return false;
}

std::string_view ReasonFor(std::optional<ThreadState> state) {
  switch (state.value_or(ThreadState::kBlocked)) {
    case ThreadState::kLock:
      return "wait for a lock";
    case ThreadState::kCondition:
      return "wait for another thread";
    case ThreadState::kFile:
      return "wait for a file";
    case ThreadState::kNetwork:
      return "wait for the network";
    case ThreadState::kPipe:
      return "wait for a pipe";
    case ThreadState::kSleep:
      return "sleep";
    case ThreadState::kPageFault:
      return "page fault";
    default:
      return "wait";
  }
}

}  // namespace

std::vector<Wait> FindStalls(const Claims& claims, MetricId metric, const Schedule& schedule) {
  constexpr std::int64_t kShortestStall = 30'000'000;
  const Table<ThreadId, Doing> doings = DoingsOf(claims.profile(), metric);
  std::vector<Wait> stalls;
  for (const Wait& wait : schedule.waits()) {
    if (wait.duration < std::max(kShortestStall, schedule.blur())) continue;
    using enum ThreadState;
    const ThreadState state = doings[wait.sample.thread].state.value_or(kBlocked);
    if (state == kChild || IsJoinOrEventLoop(claims, wait.sample.stack)) continue;
    // A library's own thread, such as an allocator's, waiting for work.
    if (state == kCondition && claims.Own(wait.sample.stack) == kRootStack) continue;
    // As a shell or a pool reads the results of its children.
    if ((state == kPipe || state == kPoll || state == kCondition) &&
        schedule.OutsideCompanyOf(wait) >= kMostlyOverlapped) {
      continue;
    }
    // Nobody chooses to wait for these.
    const bool is_forced = state == kLock || state == kFile || state == kPageFault || state == kGil;
    if (is_forced || schedule.CompanyOf(wait) < kMostlyOverlapped) stalls.push_back(wait);
  }
  std::ranges::stable_sort(stalls, std::greater<>(), &Wait::duration);
  return stalls;
}

std::string DescribeWait(const Wait& wait, const Schedule& schedule) {
  return fmt::format("lasted {}, from {:.3f} s into the run", FormatNanoseconds(wait.duration),
                     std::max<double>(0, wait.time - schedule.origin()) / 1e9);
}

void ReportStalls(const Narrator& narrator, const Scale& scale, const Schedule& schedule,
                  std::span<const Wait> stalls, std::vector<Finding>& out) {
  constexpr std::size_t kMostPlaces = 3;
  const Claims& claims = narrator.claims();
  const Table<ThreadId, Doing> doings = DoingsOf(narrator.profile(), scale.metric());
  const auto place_of = [&](const Wait& wait) {
    const StackId own = claims.Own(wait.sample.stack);
    return std::pair(claims.Identity(own), own == kRootStack ? 0 : claims.FrameOf(own).line);
  };
  std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
  for (const Wait& longest : stalls) {
    if (seen.size() == kMostPlaces || !seen.insert(place_of(longest)).second) continue;
    Bundle bundle;
    std::vector<Stall> there;
    for (const Wait& wait : stalls) {
      if (place_of(wait) != place_of(longest)) continue;
      bundle.Add(claims.Own(wait.sample.stack), wait.sample.stack,
                 static_cast<double>(wait.sample.value));
      there.push_back(StallOf(wait, schedule));
    }
    const std::optional<ThreadState> state = doings[longest.sample.thread].state;
    Finding finding = narrator.Begin("long-stall", bundle, scale);
    finding.summary =
        fmt::format("One {}{}{}{}.", ReasonFor(state), In(finding.at),
                    In(finding.at).empty() ? " " : ", ", DescribeWait(longest, schedule));
    if (there.size() > 1) {
      finding.summary += fmt::format(" The {} there are {}.", Plural(there.size(), "stall"),
                                     narrator.Amount(bundle.cost, scale));
    }
    finding.advice =
        "Whatever needs this thread is held up meanwhile. Do the slow step ahead of time, in "
        "another thread, or with a timeout.";
    there.resize(std::min(there.size(), kMostStalls));
    finding.stalls = std::move(there);
    if (state == ThreadState::kLock) NameHolder(narrator, {&longest.sample, 1}, finding);
    out.push_back(std::move(finding));
  }
}

Stall StallOf(const Wait& wait, const Schedule& schedule) {
  return {.start = std::max<std::int64_t>(0, wait.time - schedule.origin()),
          .duration = wait.duration};
}

bool IsRepeated(std::span<const Wait> waits, const Profile& profile, const Schedule& schedule) {
  constexpr std::size_t kFewest = 4;
  double all = 0;
  double in_background = 0;
  for (const Wait& wait : waits) {
    const Thread& thread = profile.threads[wait.sample.thread];
    all += static_cast<double>(wait.duration);
    if (thread.tid != thread.pid)
      in_background += static_cast<double>(wait.duration) * schedule.CompanyOf(wait);
  }
  return waits.size() >= kFewest && in_background < kMostlyOverlapped * all;
}

void NameHolder(const Narrator& narrator, std::span<const Sample> waiting, Finding& finding) {
  const Profile& profile = narrator.profile();
  const auto metric = std::ranges::find(profile.metrics, "lock-held", &Metric::name);
  if (metric == profile.metrics.end()) {
    finding.advice += " `fg-record --waits` shows who holds it.";
    return;
  }
  const Scale scale(narrator.view(), static_cast<MetricId>(metric - profile.metrics.begin()));
  const auto lock_of = [&](const Sample& sample) {
    const Thread& thread = profile.threads[sample.thread];
    return std::pair(thread.pid, LabelOf(thread, kWaitedForLabel));
  };
  std::map<decltype(lock_of(Sample{})), std::int64_t> locks;
  for (const Sample& sample : waiting) locks[lock_of(sample)] += sample.value;
  if (locks.empty()) return;
  const auto lock =
      std::ranges::max_element(locks, {}, [](auto& row) { return row.second; })->first;

  Bundle held;
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric != scale.metric() || lock_of(sample) != lock) continue;
    held.Add(narrator.claims().Own(sample.stack), sample.stack, static_cast<double>(sample.value));
  }
  const Finding holder = narrator.Begin({}, held, scale);
  if (holder.at.Describe().empty()) return;
  finding.holder = holder.at;
  finding.holder_path = holder.path;
  finding.summary += fmt::format(" Meanwhile the holder{} is mostly in {}.",
                                 lock.second.empty() ? "" : fmt::format(" of {}", lock.second),
                                 holder.at.Describe());
}

void NameDeadlock(const Profile& profile, Finding& finding) {
  constexpr std::int64_t kShortest = 200'000'000;
  const auto told =
      std::ranges::find(profile.diagnostics, DiagnosticCode::kDeadlock, &Diagnostic::code);
  if (told == profile.diagnostics.end() || finding.stalls.empty() ||
      finding.stalls.front().duration < kShortest) {
    return;
  }
  finding.rule = "deadlock";
  finding.summary = fmt::format("From {:.3f} s into the run, threads hang{}. It is a {}.",
                                finding.stalls.front().start / 1e9, In(finding.at), told->message);
  finding.advice = "Take the locks in one order everywhere, or all at once with std::scoped_lock.";
}

void FindThrottling(const Narrator& narrator, const Scale& scale, std::vector<Finding>& out) {
  const Profile& profile = narrator.profile();
  const auto told =
      std::ranges::find(profile.diagnostics, DiagnosticCode::kThrottled, &Diagnostic::code);
  if (told == profile.diagnostics.end()) return;
  const Table<ThreadId, Doing> doings = DoingsOf(profile, scale.metric());
  Bundle runnable;
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric != scale.metric() || doings[sample.thread].state != ThreadState::kRunnable)
      continue;
    const StackId own = narrator.claims().Own(sample.stack);
    runnable.Add(own, own, static_cast<double>(sample.value));
  }
  if (scale.ShareOf(runnable.cost) < kLeastShare) return;
  Finding finding =
      narrator.Begin("cpu-throttling", runnable, scale, {"--tagfocus", "state=runnable"});
  finding.summary =
      fmt::format("{} goes to waiting for a CPU{}: {}.", narrator.Amount(runnable.cost, scale),
                  In(finding.at), told->message);
  finding.advice =
      "Raise the container's CPU limit (cpu.max), or run no more threads than it allows.";
  out.push_back(std::move(finding));
}

}  // namespace fg::explain
