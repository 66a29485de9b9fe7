#include "sampler/waits/watch/polling_tracker.h"

#include <algorithm>
#include <functional>
#include <map>
#include <queue>
#include <set>
#include <utility>

#include "base/text.h"
#include "sampler/polled_maps.h"
#include "sampler/procfs.h"
#include "sampler/waits/watch/allowance.h"

namespace fg::waits {
namespace {

/// How often a thread that is never found blocked has its time told.
constexpr Nanos kBusyInterval = 50 * kMillisecond;
/// While it is not blocked, its counters lag. Time that they lack for this long was no such lag.
constexpr Nanos kLongestLag = 400 * kMillisecond;

struct PolledThread {
  PolledThread(int pid, int tid) : monitor(pid, tid) {}

  ThreadMonitor monitor;
  std::string name;
  Nanos until = 0;       ///< Its phases are known up to here.
  ThreadActivity told;   ///< The part of its counters that is in those phases.
  Nanos blocked_at = 0;  ///< If it was blocked at `until`: since when. Else zero.
  Nanos awake_at = 0;    ///< When it was first found not blocked after that; or zero.
  Nanos polled_at = 0;
  Nanos told_at = 0;
  Nanos named_at = 0;
  bool is_brisk = false;
  std::optional<BlockedCall> call;
};

class PollingTracker final : public Tracker {
 public:
  PollingTracker(const BackendContext& context, News& news, bool is_traced)
      : Tracker(context, news),
        is_traced_(is_traced),
        table_(context.processes),
        maps_(table_, context.queue) {}

  void Begin(const Target& target, bool recording) override;
  void SetRecording(bool on) override;
  void Round(Nanos now) override;
  void Summarize(Nanos now) override;
  void Finish() override;

 private:
  ThreadMonitor* FindThread(std::int32_t tid) override {
    const auto found = threads_.find(tid);
    return found == threads_.end() ? nullptr : &found->second.monitor;
  }
  std::size_t CountThreads() const override { return threads_.size(); }

  void Discover(Nanos now, bool are_new);
  void Add(int pid, int tid, bool is_new, Nanos now);
  /// Returns false if the thread has ended.
  bool Poll(PolledThread& thread);
  bool Rename(PolledThread& thread, Nanos now);
  void Tell(PolledThread& thread, Phase phase, Nanos length);
  void TellUntil(PolledThread& thread, const ThreadActivity& activity, Nanos now, bool is_blocked);
  void Close(PolledThread& thread, Phase phase, Nanos time);
  void Pass(RawSample sample, std::uint64_t pc);
  Nanos RestOf(const PolledThread& thread, Nanos now) const;

  bool is_traced_;
  bool recording_ = false;
  int root_ = 0;
  std::string awaited_command_;  ///< Our own, while the target has not yet called exec.
  ProcessTable table_;           ///< Not the back end's, which its own PolledMaps looks after.
  PolledMaps maps_;
  std::map<std::int32_t, PolledThread> threads_;
  std::set<int> glimpsed_processes_;
  using Appointment = std::pair<Nanos, std::int32_t>;
  std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> appointments_;
  std::int64_t brisk_threads_ = 0;
  std::string last_pid_;
  Nanos discovered_at_ = 0;
  Allowance discovery_time_{5 * kMillisecond, 50 * kMillisecond};
};

void PollingTracker::Begin(const Target& target, bool recording) {
  root_ = target.pid();
  recording_ = recording;
  discovered_at_ = Now();
  if (target.is_our_child()) {
    awaited_command_ = ReadCommandLine(root_);
  } else if (recording) {
    Discover(Now(), false);
  }
}

void PollingTracker::Add(int pid, int tid, bool is_new, Nanos now) {
  PolledThread thread(pid, tid);
  const char state = thread.monitor.ReadState();
  if (state == '?' || state == 'Z' || state == 'X') return;
  const ThreadActivity activity = thread.monitor.ReadActivity().value_or(ThreadActivity{});
  thread.until = thread.polled_at = thread.told_at = now;
  if (is_new) {
    const Nanos least_age = (activity.cpu_time + activity.run_delay).count();
    thread.until -= std::clamp(least_age, (now - discovered_at_) / 2, now - discovered_at_);
  } else {
    thread.told = activity;
  }
  news_.threads.push_back({pid, tid, thread.name = thread.monitor.name(), is_new});
  threads_.emplace(tid, std::move(thread));
  appointments_.emplace(now, tid);
}

void PollingTracker::Discover(Nanos now, bool are_new) {
  // This ends with the last id that was given to any thread on the machine.
  const std::string load = ReadProcFile("/proc/loadavg");
  std::string_view words = load;
  const std::string_view last_pid = TakeLastWord(words);
  const bool is_stale = last_pid != last_pid_ || now - discovered_at_ > 250 * kMillisecond;
  if (are_new && !is_stale) return;
  last_pid_ = last_pid;

  const std::vector<int> tree = ListProcessTree(root_);
  std::set<int> processes(tree.begin(), tree.end());
  for (const auto& [tid, thread] : threads_) processes.insert(thread.monitor.pid());  // Orphans.
  for (const int pid : processes) {
    for (const int tid : ListThreads(pid)) {
      if (!threads_.contains(tid)) Add(pid, tid, are_new, now);
    }
  }
  discovered_at_ = now;
  discovery_time_.Spend(static_cast<double>(Now() - now));
}

void PollingTracker::Tell(PolledThread& thread, Phase phase, Nanos length) {
  if (length <= 0) return;
  news_.changes.push_back({thread.until, thread.monitor.tid(), phase});
  thread.until += length;
}

void PollingTracker::TellUntil(PolledThread& thread, const ThreadActivity& activity, Nanos now,
                               bool is_blocked) {
  const Nanos elapsed = std::max<Nanos>(now - thread.until, 0);
  const Nanos ran =
      std::clamp<Nanos>((activity.cpu_time - thread.told.cpu_time).count(), 0, elapsed);
  const Nanos delay =
      std::clamp<Nanos>((activity.run_delay - thread.told.run_delay).count(), 0, elapsed - ran);
  const std::int64_t runs = activity.times_run - thread.told.times_run;
  // A thread that runs in short bursts is not preempted, but woken.
  const bool was_woken = ran < runs * kMillisecond && (is_blocked || thread.blocked_at != 0);
  const Nanos runnable = was_woken ? std::max<Nanos>(delay - runs * kUsualWakeDelay, 0) : delay;
  Nanos rest = elapsed - ran - runnable;

  if (thread.blocked_at != 0) {
    const Nanos longer = is_blocked ? rest / 2 : std::min(rest, thread.awake_at - thread.until);
    thread.until += longer;
    rest -= longer;
  }
  Tell(thread, was_woken ? Phase::kWoken : Phase::kPreempted, runnable);
  Tell(thread, Phase::kRunning, ran);
  if (is_blocked) {
    news_.changes.push_back({thread.until, thread.monitor.tid(), Phase::kBlocked});
    thread.blocked_at = thread.until;
    thread.until = now;
  } else {
    thread.blocked_at = 0;
    if (rest > kLongestLag) Tell(thread, runs > 0 ? Phase::kBlocked : Phase::kPreempted, rest / 2);
    if (rest > kLongestLag && runs == 0)
      thread.told.run_delay += std::chrono::nanoseconds(rest / 2);
  }
  load_.cpu_time += ran;
  thread.told = {activity.cpu_time, std::max(activity.run_delay, thread.told.run_delay),
                 activity.times_run};
  thread.told_at = now;
  thread.awake_at = 0;
}

void PollingTracker::Pass(RawSample sample, std::uint64_t pc) {
  if (glimpsed_processes_.insert(sample.pid).second || !maps_.Knows(sample.pid, pc)) {
    maps_.Forget(sample.pid);  // It may have called exec.
    maps_.Refresh(sample.pid, sample.tid);
  }
  const std::shared_ptr<const AddressSpace> space = table_.Snapshot(sample.pid);
  if (news_.spaces.empty() || news_.spaces.back().second != space) {
    news_.spaces.emplace_back(sample.pid, space);
  }
  maps_.Hold(std::move(sample));
}

bool PollingTracker::Rename(PolledThread& thread, Nanos now) {
  thread.named_at = now;
  const char state = thread.monitor.ReadState();
  if (thread.monitor.name() != thread.name) {
    news_.threads.push_back(
        {thread.monitor.pid(), thread.monitor.tid(), thread.name = thread.monitor.name()});
  }
  return state != '?' && state != 'Z' && state != 'X';
}

bool PollingTracker::Poll(PolledThread& thread) {
  ThreadMonitor& monitor = thread.monitor;
  const std::optional<ThreadActivity> counted = monitor.ReadActivity();
  const Nanos now = Now();
  const bool is_in_same_wait = thread.blocked_at != 0 && thread.awake_at == 0 &&
                               (counted ? counted->times_run == thread.told.times_run
                                        : thread.call && monitor.ReadBlockedCall() == thread.call);
  // A wait that is over may go on without a CPU, which only the next reading will show.
  if (is_in_same_wait && (now - thread.blocked_at > kLongestLag || monitor.ReadState() != 'R')) {
    thread.until = now;
    return now - thread.named_at < std::min(30 * kSecond, now - thread.blocked_at) / 2 ||
           Rename(thread, now);
  }
  locks_.Remove(monitor.tid());

  std::optional<Capture> capture = CaptureBlocked(monitor);
  if (capture && counted && monitor.ReadActivity() != counted) capture.reset();
  if (capture && is_traced_ && monitor.ReadState() == 't' && !is_in_same_wait) capture.reset();
  const bool looks_ended = !counted || monitor.call_error() != 0;
  if ((looks_ended || !capture || now - thread.named_at > kBusyInterval) && !Rename(thread, now)) {
    return false;
  }
  // Where we may not look at the call, the wait has no stack.
  const bool is_blocked = capture || (monitor.call_error() != 0 && monitor.ReadState() != 'R');

  ThreadActivity activity = counted.value_or(thread.told);
  if (!counted && !is_blocked) activity.cpu_time += std::chrono::nanoseconds(now - thread.until);
  if (!is_blocked && thread.awake_at == 0) thread.awake_at = now;
  if (is_blocked && thread.blocked_at != 0 && now - thread.blocked_at < kBriefWait) {
    ++load_.brief_waits;
  }
  if (is_blocked || !counted || now - thread.told_at >= kBusyInterval) {
    TellUntil(thread, activity, now, is_blocked);
  }
  thread.call.reset();
  if (!capture) return true;
  thread.call = capture->call;
  // The counters have shown that it did not run meanwhile.
  capture->sample.time = std::chrono::nanoseconds(capture->until = now);
  ++thread.until;
  Report(monitor, *capture);
  Pass(std::move(capture->sample), capture->call.pc);
  return true;
}

/// A long wait is polled seldom, and so is each of a crowd of threads.
Nanos PollingTracker::RestOf(const PolledThread& thread, Nanos now) const {
  const auto crowd = [](std::int64_t count, Nanos each) { return count > 8 ? count * each : 0; };
  if (thread.is_brisk) return crowd(brisk_threads_, 250 * kMicrosecond);
  const std::int64_t all = std::ssize(threads_);
  const Nanos age = thread.blocked_at != 0 && thread.awake_at == 0 ? now - thread.blocked_at : 0;
  return std::max(std::min(age / 32, 200 * kMillisecond),
                  crowd(all, std::min(2 * all * kMicrosecond, 2 * kMillisecond)));
}

void PollingTracker::Close(PolledThread& thread, Phase phase, Nanos time) {
  locks_.Remove(thread.monitor.tid());
  brisk_threads_ -= thread.is_brisk ? 1 : 0;
  if (thread.blocked_at == 0 || thread.awake_at != 0) {
    // Since `until` it has been found running each time.
    thread.until = std::max(thread.until, thread.blocked_at != 0 ? thread.awake_at : 0);
    Tell(thread, Phase::kRunning, time - thread.until);
  }
  news_.changes.push_back({std::max(time, thread.until), thread.monitor.tid(), phase});
}

void PollingTracker::Round(Nanos now) {
  maps_.RefreshDue();
  if (!awaited_command_.empty()) {
    if (ReadCommandLine(root_) == awaited_command_) {
      discovered_at_ = now;
      return;
    }
    awaited_command_.clear();
  }
  if (!recording_) return;
  if (discovery_time_.HasLeft(now)) Discover(now, true);

  std::vector<Appointment> next;
  for (; !appointments_.empty() && appointments_.top().first <= now; appointments_.pop()) {
    const std::int32_t tid = appointments_.top().second;
    PolledThread& thread = threads_.at(tid);
    const std::int64_t runs_before = thread.told.times_run;
    const Nanos told_before = thread.told_at;
    if (!Poll(thread)) {
      Close(thread, Phase::kEnded, (thread.polled_at + now) / 2);
      threads_.erase(tid);
      continue;
    }
    thread.polled_at = now;
    const bool is_brisk =
        thread.blocked_at == 0 || thread.awake_at != 0 ||
        (runs_before > 0 && now - thread.blocked_at < kBriefWait &&
         (thread.told_at == told_before
              ? thread.is_brisk
              : (thread.told.times_run - runs_before) * kBriefWait > now - told_before));
    brisk_threads_ += (is_brisk ? 1 : 0) - (std::exchange(thread.is_brisk, is_brisk) ? 1 : 0);
    next.emplace_back(now + RestOf(thread, now), tid);
  }
  for (const Appointment& appointment : next) appointments_.push(appointment);
  locks_.Look(now, news_);
}

void PollingTracker::SetRecording(bool on) {
  if (std::exchange(recording_, on) == on) return;
  if (on) return Discover(Now(), false);
  const Nanos now = Now();
  for (auto& [tid, thread] : threads_) {
    const bool lives = Poll(thread);
    Close(thread, lives ? Phase::kUnrecorded : Phase::kEnded,
          lives ? now : (thread.polled_at + now) / 2);
  }
  threads_.clear();
  appointments_ = {};
}

void PollingTracker::Summarize(Nanos now) {
  news_.complete_until = recording_ ? discovered_at_ : now;
  std::set<int> living;
  for (const auto& [tid, thread] : threads_) {
    news_.complete_until = std::min(news_.complete_until, thread.until);
    if (living.empty() || *living.rbegin() != thread.monitor.pid())
      living.insert(thread.monitor.pid());
  }
  std::erase_if(glimpsed_processes_, [&](int pid) {
    if (living.contains(pid) || !recording_) return false;
    maps_.Forget(pid);
    return true;
  });
}

void PollingTracker::Finish() {
  SetRecording(false);
  maps_.Finish();
  news_.complete_until = Now();
}

}  // namespace

std::unique_ptr<Tracker> MakePollingTracker(const BackendContext& context, News& news,
                                            bool is_traced) {
  return std::make_unique<PollingTracker>(context, news, is_traced);
}

}  // namespace fg::waits
