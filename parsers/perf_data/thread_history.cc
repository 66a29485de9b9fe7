#include "parsers/perf_data/thread_history.h"

#include <algorithm>
#include <string>
#include <tuple>

namespace fg::perf_data {

ThreadId ThreadHistory::RowOf(Task task) {
  const auto [pid, tid] = task;
  const std::string& name = processes_.Name(pid, tid);
  ThreadId& row = entries_[task].life.thread;
  if (out_.profile().threads[row].name != name) {
    row = out_.AddThread({.name = name, .pid = pid, .tid = tid});
  }
  return row;
}

void ThreadHistory::Begin(Task task, std::int64_t time) {
  Entry& entry = entries_[task];
  Retire(entry, time);  // Ids are used again.
  entry = {.life = {.start = time}, .state = ThreadState::kRunnable, .since = time};
}

void ThreadHistory::End(Task task, std::int64_t time) {
  Entry& entry = entries_[task];
  EndState(entry, time);
  entry.life.end = time;
}

void ThreadHistory::Switch(Task task, std::int64_t time, ThreadState state) {
  if (task.second <= 0 || entries_[task].life.end) return;  // Idle, or on its way out.
  RowOf(task);
  Entry& entry = entries_[task];
  // Two switches in one direction have lost records between them.
  const bool follows = (entry.state == ThreadState::kRunning) != (state == ThreadState::kRunning);
  entry.switched = true;
  if (follows) EndState(entry, time);
  entry.state = state;
  entry.since = time;
}

void ThreadHistory::SeenRunning(Task task, std::int64_t time) {
  Entry& entry = entries_[task];
  if (entry.state) return;
  // An exec by another thread ends the leader, whose id then lives on.
  entry.life.end.reset();
  entry.state = ThreadState::kRunning;
  entry.since = time;
}

void ThreadHistory::EndState(Entry& entry, std::int64_t time) {
  if (entry.switched && entry.state && time > entry.since) {
    out_.activity().states.push_back(
        {entry.life.thread, *entry.state, entry.since, time - entry.since});
  }
  entry.state.reset();
}

void ThreadHistory::Retire(Entry& entry, std::int64_t time) {
  EndState(entry, time);
  if (entry.life.thread != kNoThread && (entry.life.start || entry.life.end)) {
    out_.activity().lives.push_back(entry.life);
  }
}

void ThreadHistory::Finish(std::int64_t end_time) {
  for (auto& [task, entry] : entries_) Retire(entry, end_time);
  std::ranges::sort(out_.activity().lives, {},
                    [](const ThreadLife& l) { return std::tie(l.thread, l.start, l.end); });
  std::ranges::sort(out_.activity().states, {}, [](const StateSpan& s) {
    return std::tie(s.time, s.thread, s.duration, s.state);
  });
}

}  // namespace fg::perf_data
