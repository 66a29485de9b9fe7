#include "sampler/waits/watch/switch_tracker.h"

#include <algorithm>
#include <cerrno>
#include <deque>
#include <unordered_map>
#include <utility>

#include "sampler/procfs.h"
#include "sampler/waits/watch/allowance.h"

namespace fg::waits {
namespace {

using SwitchKind = ThreadSwitch::Kind;

struct SwitchedThread {
  SwitchedThread(int pid, int tid) : monitor(pid, tid) {}

  ThreadMonitor monitor;
  std::string name;

  // By the records that can no longer be overtaken by another CPU's.
  Phase phase = Phase::kUnrecorded;
  Nanos since = 0;
  bool owes_delay_reading = false;

  // By the very latest record.
  Nanos latest = 0;
  bool is_blocked = false;
  bool is_brisk = true;  ///< Its last wait was brief.
  bool is_queued = false;
  bool is_gone = false;
};

/// Blocked threads that have not been glimpsed in their present wait. Those that wait seldom have a
/// queue of their own, so that a crowd of them cannot keep us from the busy ones.
struct GlimpseQueue {
  std::deque<std::int32_t> tids;
  Allowance glimpses;
};

class SwitchTracker final : public Tracker {
 public:
  SwitchTracker(const BackendContext& context, News& news, std::vector<ThreadSwitch>& switches)
      : Tracker(context, news),
        switches_(switches),
        brisk_{.glimpses = {std::max(4.0 * context.options.frequency, 2000.0), 8000}},
        slow_{.glimpses = {std::max(0.5 * context.options.frequency, 250.0), 3000}} {}

  void Begin(const Target& target, bool recording) override;
  void SetRecording(bool on) override { toggles_.emplace_back(Now(), glimpsing_ = on); }
  void Round(Nanos now) override;
  void Summarize(Nanos now) override;
  void Forget(Departures& departures) override;
  void Finish() override;

 private:
  ThreadMonitor* FindThread(std::int32_t tid) override {
    const auto found = threads_.find(tid);
    return found == threads_.end() ? nullptr : &found->second.monitor;
  }
  std::size_t CountThreads() const override { return threads_.size(); }

  SwitchedThread& Introduce(std::int32_t pid, std::int32_t tid, bool is_new);
  void Enqueue(SwitchedThread& thread);
  void NoteLatest(const ThreadSwitch& record);
  void Change(SwitchedThread& thread, Phase phase, Nanos time);
  void End(std::int32_t tid, Nanos time);
  void EndOthers(const ThreadSwitch& exec);
  void Settle(const ThreadSwitch& record);
  void SettleToggles(Nanos until);
  void SettleUntil(Nanos time);
  void ReadDelay(SwitchedThread& thread);
  void GlimpseFrom(GlimpseQueue& queue, Nanos now);
  void PassCaptures();

  std::vector<ThreadSwitch>& switches_;
  std::size_t switches_noted_ = 0;
  std::unordered_map<std::int32_t, SwitchedThread> threads_;
  std::vector<std::int32_t> on_cpu_;
  std::int32_t awaited_exec_ = 0;  ///< The command, while it still runs our code.
  bool recording_ = false;         ///< At the time that is settled.
  bool glimpsing_ = false;         ///< Now.
  std::deque<std::pair<Nanos, bool>> toggles_;
  GlimpseQueue brisk_;
  GlimpseQueue slow_;
  std::vector<RawSample> captures_;  ///< They wait a round, for the mappings to be up to date.
  Allowance delay_readings_{500, 500};
  Nanos last_round_ = 0;
  Nanos next_renaming_ = 0;
};

SwitchedThread& SwitchTracker::Introduce(std::int32_t pid, std::int32_t tid, bool is_new) {
  const auto [entry, added] = threads_.try_emplace(tid, pid, tid);
  if (added) news_.threads.push_back({.pid = pid, .tid = tid, .is_new = is_new});
  return entry->second;
}

void SwitchTracker::Begin(const Target& target, bool recording) {
  recording_ = glimpsing_ = recording;
  if (target.is_our_child()) {
    awaited_exec_ = target.pid();
    return;
  }
  const Nanos now = last_round_ = Now();
  for (const int pid : ListProcessTree(target.pid())) {
    for (const int tid : ListThreads(pid)) {
      SwitchedThread& thread = Introduce(pid, tid, false);
      const char state = thread.monitor.ReadState();
      if (state == '?' || state == 'Z') {
        threads_.erase(tid);
        continue;
      }
      thread.is_blocked = state != 'R';
      thread.is_brisk = false;
      Change(thread, thread.is_blocked ? Phase::kBlocked : Phase::kRunning, now);
      Enqueue(thread);
    }
  }
}

void SwitchTracker::Enqueue(SwitchedThread& thread) {
  if (!thread.is_blocked || std::exchange(thread.is_queued, true)) return;
  (thread.is_brisk ? brisk_ : slow_).tids.push_back(thread.monitor.tid());
}

void SwitchTracker::NoteLatest(const ThreadSwitch& record) {
  if (record.tid == awaited_exec_) {
    if (record.kind != SwitchKind::kExec) return;
    awaited_exec_ = 0;
    Introduce(record.pid, record.tid, true);
  }
  SwitchedThread& thread = Introduce(record.pid, record.tid, record.kind == SwitchKind::kBorn);
  if (record.time < thread.latest) return;
  if (thread.is_blocked) {
    thread.is_brisk = record.time - thread.latest < kBriefWait;
    load_.brief_waits += thread.is_brisk ? 1 : 0;
    locks_.Remove(record.tid);
  }
  thread.latest = record.time;
  thread.is_blocked = record.kind == SwitchKind::kBlocked;
  Enqueue(thread);
}

void SwitchTracker::Change(SwitchedThread& thread, Phase phase, Nanos time) {
  time = std::max(time, thread.since);
  if (thread.phase == Phase::kRunning) load_.cpu_time += time - thread.since;
  if (thread.phase == Phase::kBlocked) thread.owes_delay_reading = true;
  thread.phase = phase;
  thread.since = time;
  if (recording_) news_.changes.push_back({time, thread.monitor.tid(), phase});
}

void SwitchTracker::End(std::int32_t tid, Nanos time) {
  SwitchedThread& thread = threads_.at(tid);
  const std::int32_t pid = thread.monitor.pid();
  news_.threads.push_back({pid, tid, context_.processes.Name(pid, tid)});
  Change(thread, Phase::kEnded, time);
  locks_.Remove(tid);
  threads_.erase(tid);
}

/// A thread that calls exec takes over its process's id, and no record tells that its own is gone.
void SwitchTracker::EndOthers(const ThreadSwitch& exec) {
  std::vector<std::int32_t> others;
  for (const auto& [tid, thread] : threads_) {
    const bool is_older = thread.phase != Phase::kUnrecorded;
    if (is_older && tid != exec.tid && thread.monitor.pid() == exec.pid) others.push_back(tid);
  }
  for (const std::int32_t tid : others) End(tid, exec.time);
}

void SwitchTracker::Settle(const ThreadSwitch& record) {
  const auto found = threads_.find(record.tid);
  if (found == threads_.end()) return;
  SwitchedThread& thread = found->second;
  on_cpu_.resize(std::max<std::size_t>(on_cpu_.size(), record.cpu + 1));
  std::int32_t& on_cpu = on_cpu_[record.cpu];
  switch (record.kind) {
    case SwitchKind::kIn:
      // If the last thread on this CPU never left it, that record was lost.
      if (const auto last = threads_.find(std::exchange(on_cpu, record.tid));
          last != threads_.end() && last->second.phase == Phase::kRunning) {
        Change(last->second, Phase::kPreempted, record.time);
      }
      return Change(thread, Phase::kRunning, record.time);
    case SwitchKind::kPreempted:
    case SwitchKind::kBlocked:
      on_cpu = 0;
      return Change(thread,
                    record.kind == SwitchKind::kBlocked ? Phase::kBlocked : Phase::kPreempted,
                    record.time);
    case SwitchKind::kBorn:
      return Change(thread, Phase::kPreempted, record.time);
    case SwitchKind::kExec:
      news_.threads.push_back({.pid = record.pid, .tid = record.tid, .exec_time = record.time});
      thread.name.clear();
      EndOthers(record);
      return Change(thread, Phase::kRunning, record.time);
    case SwitchKind::kExit:
      on_cpu = 0;
      return End(record.tid, record.time);
  }
}

void SwitchTracker::SettleToggles(Nanos until) {
  for (; !toggles_.empty() && toggles_.front().first <= until; toggles_.pop_front()) {
    const auto [time, on] = toggles_.front();
    recording_ = on;
    for (auto& [tid, thread] : threads_) {
      news_.changes.push_back({time, tid, on ? thread.phase : Phase::kUnrecorded});
      if (on) Enqueue(thread);
    }
  }
}

void SwitchTracker::SettleUntil(Nanos time) {
  const auto fresh = switches_.begin() + static_cast<std::ptrdiff_t>(switches_noted_);
  std::stable_sort(fresh, switches_.end(), [](auto& a, auto& b) { return a.time < b.time; });
  // What the command did before its exec is ours.
  std::for_each(fresh, switches_.end(), [this](ThreadSwitch& record) {
    NoteLatest(record);
    if (record.tid == awaited_exec_) record.tid = 0;
  });
  std::ranges::inplace_merge(switches_, fresh, {}, &ThreadSwitch::time);

  auto next = switches_.begin();
  for (; next != switches_.end() && next->time <= time; ++next) {
    SettleToggles(next->time);
    Settle(*next);
  }
  SettleToggles(time);
  switches_.erase(switches_.begin(), next);
  switches_noted_ = switches_.size();
  news_.complete_until = time;
}

void SwitchTracker::ReadDelay(SwitchedThread& thread) {
  thread.owes_delay_reading = false;
  if (const std::optional<ThreadActivity> activity = thread.monitor.ReadActivity()) {
    news_.delays.push_back({Now(), thread.monitor.tid(), activity->run_delay.count()});
  }
}

void SwitchTracker::GlimpseFrom(GlimpseQueue& queue, Nanos now) {
  for (; !queue.tids.empty() && queue.glimpses.HasLeft(now); queue.tids.pop_front()) {
    const auto found = threads_.find(queue.tids.front());
    if (found == threads_.end()) continue;
    SwitchedThread& thread = found->second;
    thread.is_queued = false;
    if (!thread.is_blocked || !glimpsing_) continue;
    queue.glimpses.Spend(1);
    std::optional<Capture> capture = CaptureBlocked(thread.monitor);
    const int error = thread.monitor.call_error();
    thread.is_gone = error == ESRCH || error == ENOENT;
    if (!capture && error == 0) news_.found_woken.push_back({now, found->first, Phase::kWoken});
    if (!capture) continue;
    Report(thread.monitor, *capture);
    ReadDelay(thread);
    captures_.push_back(std::move(capture->sample));
  }
}

void SwitchTracker::PassCaptures() {
  for (RawSample& sample : captures_) {
    sample.space = context_.processes.Snapshot(sample.pid);
    if (news_.spaces.empty() || news_.spaces.back().second != sample.space) {
      news_.spaces.emplace_back(sample.pid, sample.space);
    }
    context_.queue.Push(std::move(sample));
  }
  captures_.clear();
}

void SwitchTracker::Round(Nanos now) {
  // `now` is from before the back end read the records, so all up to the last round's are here.
  SettleUntil(std::exchange(last_round_, now));
  PassCaptures();
  GlimpseFrom(brisk_, now);
  GlimpseFrom(slow_, now);
  if (glimpsing_) locks_.Look(now, news_);
}

void SwitchTracker::Summarize(Nanos now) {
  const bool renames_all = now >= next_renaming_;
  if (renames_all) next_renaming_ = now + 300 * kMillisecond;
  std::vector<std::int32_t> gone;
  for (auto& [tid, thread] : threads_) {
    if (thread.owes_delay_reading && renames_all && delay_readings_.HasLeft(now)) {
      delay_readings_.Spend(1);
      ReadDelay(thread);
    }
    // The record of its exit was lost.
    if (thread.is_gone && thread.is_blocked && now - thread.latest > kSecond) gone.push_back(tid);
    if (!renames_all && !thread.name.empty()) continue;
    const std::string& name = context_.processes.Name(thread.monitor.pid(), tid);
    if (name != thread.name)
      news_.threads.push_back({thread.monitor.pid(), tid, thread.name = name});
  }
  for (const std::int32_t tid : gone) End(tid, news_.complete_until);
}

void SwitchTracker::Forget(Departures& departures) {
  std::vector<std::int32_t> gone;
  for (const auto& [tid, thread] : threads_) {
    if (departures.HasLeft(tid)) gone.push_back(tid);
  }
  for (const std::int32_t tid : gone) End(tid, news_.complete_until);
}

void SwitchTracker::Finish() {
  const Nanos now = Now();
  SettleUntil(now);
  PassCaptures();
  next_renaming_ = 0;
  Summarize(now);
}

}  // namespace

std::unique_ptr<Tracker> MakeSwitchTracker(const BackendContext& context, News& news,
                                           std::vector<ThreadSwitch>& switches) {
  return std::make_unique<SwitchTracker>(context, news, switches);
}

}  // namespace fg::waits
