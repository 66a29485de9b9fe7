#include "sampler/thread_ledger.h"

#include <algorithm>
#include <bit>

namespace fg {
namespace {

constexpr std::size_t kMostSamplesHeld = 32;
constexpr std::chrono::nanoseconds kLongestHold = std::chrono::seconds(2);
/// A thread with more is seen well enough to be weighed alone.
constexpr std::size_t kMostSamplesPooled = 16;
/// How many of its own weights a thread's last sample may gain. Time past that stays unsampled.
constexpr std::int64_t kMostStretch = 4;

bool IsInFile(const CodeLocation& location) {
  return location.module != nullptr &&
         location.module->identity().kind != ModuleIdentity::Kind::kJit;
}

}  // namespace

void SampleCounts::Add(const UnwoundSample& sample) {
  ++samples;
  if (sample.end == StackEnd::kCut) ++cut;
  if (sample.end == StackEnd::kBroken) {
    ++(std::ranges::all_of(sample.stack, IsInFile) ? stuck : astray);
  }
  if (sample.event == 0) {
    ++first_event_samples;
    first_event_weight += sample.weight;
  }
}

ThreadLedger::Account& ThreadLedger::Show(std::int32_t pid, std::int32_t tid,
                                          std::string_view name) {
  Account& account = threads_[tid];
  if (!account.is_shown || account.life.thread.name != name) {
    account.life.thread = {pid, tid, std::string(name)};
  }
  if (!std::exchange(account.is_shown, true)) ShowProgram(pid);
  return account;
}

void ThreadLedger::ShowProgram(std::int32_t pid) {
  const auto program = programs_.find(pid);
  if (program != programs_.end() && !std::exchange(program->second.is_shown, true)) {
    sink_.AddActivity(Process{pid, program->second.command});
  }
}

void ThreadLedger::Pass(const UnwoundSample& sample) {
  counts_.Add(sample);
  sink_.Add(sample);
}

void ThreadLedger::Release(std::vector<Look>& looks) {
  for (const Look& look : looks) {
    if (!look.is_blank) Pass(look.View());
  }
  looks.clear();
}

void ThreadLedger::Hold(Account& account, Look look) {
  if (account.held.size() == kMostSamplesHeld) {
    Release(account.held);
    account.is_long = true;
  }
  look.age = account.age += look.sample.weight;
  account.held.push_back(std::move(look));
}

void ThreadLedger::Add(const std::shared_ptr<const waits::News>& news) {
  if (!waits_) waits_.emplace(sink_, *news);
  waits_->Add(*news);
}

void ThreadLedger::Add(const UnwoundSample& sample) {
  if (waits_ && waits_->Absorb(sample)) {
    ShowProgram(sample.pid);
    if (sample.event == 0) counts_.Add(sample);
    return;
  }
  Account& account = Show(sample.pid, sample.tid, sample.thread_name);
  if (account.is_timed) {
    Hold(account, Look::At(sample));
  } else {
    Pass(sample);
  }
}

void ThreadLedger::Add(const BlankPeriods& blanks) {
  if (waits_) waits_->AddBlankTime(blanks.tid, blanks.count * blanks.period.count());
  const auto found = threads_.find(blanks.tid);
  if (found == threads_.end() || !found->second.is_timed) return;
  Account& account = found->second;
  for (std::int64_t i = 0; i < blanks.count && !account.is_long; ++i) {
    Hold(account, {.sample = {.time = *account.life.start, .weight = blanks.period.count()},
                   .is_blank = true});
  }
}

void ThreadLedger::Add(const ThreadStart& start) {
  Account& account = threads_[start.tid];
  Release(account.held);  // Of an earlier thread with this id, whose end was lost.
  account = {.life = {.start = start.time.count()}, .is_timed = start.is_timed};
  const auto parent = programs_.find(start.parent_pid);
  if (start.pid == start.tid && parent != programs_.end()) {
    programs_[start.pid] = {.command = parent->second.command};
  }
}

void ThreadLedger::Add(const Process& process) {
  Program& program = programs_[static_cast<std::int32_t>(process.pid)];
  if (program.is_shown && program.command == process.command) return;
  program = {.command = process.command, .is_shown = true};
  sink_.AddActivity(process);
}

void ThreadLedger::Add(const TimeInState& span) {
  if (waits_) return;
  Show(span.thread.pid, span.thread.tid, span.thread.name);
  sink_.AddActivity(span);
}

void ThreadLedger::Settle(Account& account, const ThreadEnd& end) {
  std::vector<Look>& held = account.held;
  const std::int64_t unsampled = std::max<std::int64_t>(end.unsampled.count(), 0);
  if (!account.is_long && held.size() <= kMostSamplesPooled) {
    const std::int64_t length = account.age + unsampled;
    const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length)));
    cohorts_[{end.thread.name, bits / 2}].AddThread(std::move(held), length, end.time.count());
    return;
  }
  if (!held.empty()) {
    std::int64_t& weight = held.back().sample.weight;
    weight += std::min(unsampled, kMostStretch * weight);
  }
  Release(held);
}

void ThreadLedger::Add(const ThreadEnd& end) {
  if (end.thread.pid == end.thread.tid) programs_.erase(end.thread.pid);
  auto entry = threads_.extract(end.thread.tid);
  if (entry.empty()) return;
  Account& account = entry.mapped();
  if (account.is_timed) Settle(account, end);
  account.life.end = end.time.count();
  if (account.is_shown && !waits_) sink_.AddActivity(account.life);
}

void ThreadLedger::ReleaseCohorts(std::int64_t ended_before) {
  for (auto entry = cohorts_.begin(); entry != cohorts_.end();) {
    auto& [key, cohort] = *entry;
    if (cohort.first_end_time() >= ended_before) {
      ++entry;
      continue;
    }
    if (cohort.has_looks()) {
      std::vector<Look> looks = std::move(cohort).Weigh();
      const std::int64_t before = counts_.first_event_weight;
      Release(looks);
      counts_.pooled_weight += counts_.first_event_weight - before;
    } else {
      // Threads of one kind may lie on both sides of the border between two lengths.
      const auto longer = cohorts_.find({key.first, key.second + 1});
      if (longer != cohorts_.end()) longer->second.Adopt(cohort);
    }
    entry = cohorts_.erase(entry);
  }
}

void ThreadLedger::Age(std::chrono::nanoseconds now) {
  const std::int64_t limit = (now - kLongestHold).count();
  for (auto& [tid, account] : threads_) {
    if (account.held.empty() || account.held.front().sample.time >= limit) continue;
    Release(account.held);
    account.is_long = true;
  }
  ReleaseCohorts(limit);
  if (waits_) waits_->Age(now.count());
}

std::chrono::nanoseconds ThreadLedger::PassedUntil(std::chrono::nanoseconds now) const {
  // A sample may wait half a second for its process's mappings before it comes here.
  constexpr std::chrono::milliseconds kLongestWay{700};
  constexpr std::chrono::seconds kLongestLag{20};
  std::int64_t until = (now - kLongestWay).count();
  const auto note = [&](const std::vector<Look>& looks) {
    for (const Look& look : looks) {
      if (!look.is_blank) until = std::min(until, look.sample.time);
    }
  };
  for (const auto& [tid, account] : threads_) note(account.held);
  for (const auto& [key, cohort] : cohorts_) note(cohort.looks());
  if (waits_) until = std::min(until, waits_->PassedUntil());
  return std::max<std::chrono::nanoseconds>(std::chrono::nanoseconds(until), now - kLongestLag);
}

SampleCounts ThreadLedger::TakeCountsSoFar() {
  SampleCounts counts = counts_;
  if (waits_) counts.waits = waits_->TakeTotalsSoFar();
  return counts;
}

void ThreadLedger::Forget(Departures& departures, ModulesInUse& modules) {
  std::erase_if(threads_, [&](const auto& entry) {
    return departures.HasLeft(entry.first) && entry.second.held.empty();
  });
  std::erase_if(programs_, [&](const auto& entry) { return departures.HasLeft(entry.first); });
  for (const auto& [tid, account] : threads_) {
    for (const Look& look : account.held) AddModulesOf(look.stack, modules);
  }
  for (const auto& [key, cohort] : cohorts_) {
    for (const Look& look : cohort.looks()) AddModulesOf(look.stack, modules);
  }
  if (waits_) waits_->Forget(departures, modules);
}

SampleCounts ThreadLedger::Finish(const std::optional<ThreadEnd>& last_end) {
  for (auto& [tid, account] : threads_) {
    Release(account.held);
    if (!account.is_shown || waits_) continue;
    if (last_end && last_end->thread.pid == account.life.thread.pid) {
      account.life.end = last_end->time.count();
    }
    sink_.AddActivity(account.life);
  }
  ReleaseCohorts(INT64_MAX);
  if (waits_) {
    counts_.waits = waits_->Finish();
    counts_.samples += counts_.waits.glimpses;
  }
  return counts_;
}

}  // namespace fg
