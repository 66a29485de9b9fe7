#include "sampler/waits/account/lock_holders.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "model/units.h"

namespace fg::waits {
namespace {

using SampleList = std::vector<const CpuSample*>;

const Stretch* FindStretch(const Accounts& accounts, std::int32_t tid, Nanos time) {
  const auto account = accounts.find(tid);
  return account == accounts.end() ? nullptr : account->second.StretchAt(time);
}

/// The holders' CPU samples that fell close to a sighting, or between two of one hold.
SampleList FindSamplesInHolds(std::span<const HolderSighting> sightings, const Accounts& accounts) {
  constexpr Nanos kClose = 100 * kMicrosecond;
  constexpr Nanos kWaking = 30 * kMicrosecond;  // The last of a wait, when the lock is free.
  SampleList found;
  for (std::size_t i = 0; i < sightings.size(); ++i) {
    const HolderSighting& sighting = sightings[i];
    const Stretch* wait = FindStretch(accounts, sighting.one_waiter, sighting.time);
    const auto holder = accounts.find(sighting.holder);
    if (wait == nullptr || wait->phase != Phase::kBlocked || holder == accounts.end()) continue;
    const bool goes_on = i + 1 < sightings.size() && sightings[i + 1].holder == sighting.holder;
    const Nanos from = std::max(sighting.time - kClose, wait->began);
    const Nanos to = goes_on && sightings[i + 1].time < wait->blocked_until()
                         ? sightings[i + 1].time
                         : std::min(sighting.time + kClose, wait->blocked_until() - kWaking);
    const std::deque<CpuSample>& samples = holder->second.samples();
    for (auto sample = std::ranges::lower_bound(samples, from, {}, &CpuSample::time);
         sample != samples.end() && sample->time < to; ++sample) {
      if (sample->cause) found.push_back(&*sample);
    }
  }
  std::ranges::sort(found, {}, &CpuSample::time);
  return found;
}

const CpuSample* Nearest(const SampleList& samples, Nanos time) {
  if (samples.empty()) return nullptr;
  const auto after = std::ranges::lower_bound(samples, time, {}, &CpuSample::time);
  if (after == samples.begin()) return *after;
  const CpuSample* before = *(after - 1);
  return after == samples.end() || time - before->time < (*after)->time - time ? before : *after;
}

/// A thread that calls no function that locks can hardly be in a hold. Leaves `samples` alone if
/// none of them does, as when the lock is taken in a way that we do not know.
bool KeepLockers(SampleList& samples, Causes& causes) {
  SampleList lockers = samples;
  std::erase_if(lockers,
                [&](const CpuSample* sample) { return !causes.FindLocker(*sample->cause).locks; });
  if (!lockers.empty()) samples = lockers;
  return !lockers.empty();
}

/// For holds so brief that no sample is known to be in one.
SampleList FindSamplesOfHolders(std::span<const HolderSighting> sightings,
                                const Accounts& accounts) {
  std::set<std::int32_t> holders;
  SampleList found;
  for (const HolderSighting& sighting : sightings) {
    const auto holder = accounts.find(sighting.holder);
    if (holder == accounts.end() || !holders.insert(sighting.holder).second) continue;
    for (const CpuSample& sample : holder->second.samples()) {
      if (sample.cause) found.push_back(&sample);
    }
  }
  std::ranges::sort(found, {}, &CpuSample::time);
  return found;
}

std::string FormatNanos(Nanos time) {
  return FormatValue(static_cast<double>(time), {.unit = "nanoseconds"});
}

std::string Quoted(const std::string& lock) {
  return lock.starts_with("0x") ? "the lock at " + lock : fmt::format("`{}`", lock);
}

}  // namespace

void LockHolders::Add(const HolderSighting& sighting) {
  locks_[books_.causes.NameOfLock(sighting.pid, sighting.futex)].sightings.push_back(sighting);
}

void LockHolders::AddWait(const std::string& lock, Nanos length) {
  Lock& account = locks_[lock];
  account.waited += length;
  account.uncharged += length;
}

void LockHolders::SettleLock(const std::string& name, Lock& lock,
                             std::span<const HolderSighting> sightings, const Accounts& accounts,
                             const std::function<void(const Charge&)>& emit) {
  constexpr std::size_t kEnoughSamples = 8;
  struct Run {
    const ThreadAccount* holder;
    const Cause* cause;
    Nanos time;
    std::int64_t weight;
  };
  SampleList in_holds = FindSamplesInHolds(sightings, accounts);
  if (!KeepLockers(in_holds, books_.causes) && in_holds.size() < kEnoughSamples) {
    SampleList all = FindSamplesOfHolders(sightings, accounts);
    if (KeepLockers(all, books_.causes) || (in_holds.empty() && !lock.last_work))
      in_holds = std::move(all);
  }
  if (!in_holds.empty()) lock.last_work = in_holds.back()->cause;
  std::vector<Run> runs;
  std::int64_t weights = 0;
  for (const HolderSighting& sighting : sightings) {
    const Stretch* stretch = FindStretch(accounts, sighting.holder, sighting.time);
    if (stretch == nullptr) continue;
    const ThreadAccount& holder = accounts.at(sighting.holder);
    const Cause* cause = stretch->cause;
    if (stretch->phase != Phase::kBlocked) {
      const CpuSample* sample = Nearest(in_holds, sighting.time);
      cause = sample != nullptr ? sample->cause.get() : lock.last_work.get();
    } else if (cause != nullptr && cause->waited_for == name &&
               sighting.holder != sighting.one_waiter) {
      continue;  // It had let go by then.
    }
    if (cause == nullptr) continue;
    if (runs.empty() || runs.back().holder != &holder || runs.back().cause != cause) {
      runs.push_back({&holder, cause, sighting.time, 0});
    }
    runs.back().weight += sighting.waiters;
    weights += sighting.waiters;
  }
  if (runs.empty()) return;

  absl::flat_hash_map<const Cause*, Nanos> by_cause;
  for (const Run& run : runs) {
    const auto waited = static_cast<Nanos>(static_cast<double>(lock.uncharged) *
                                           (static_cast<double>(run.weight) / weights));
    lock.uncharged -= waited;
    weights -= run.weight;
    by_cause[run.cause] += waited;
    if (waited > 0) emit({run.holder->NameAt(run.time), name, *run.cause, run.time, waited});
  }
  for (const auto& [cause, waited] : by_cause) {
    lock.by_function[books_.causes.FindLocker(*cause).name] += waited;
  }
}

void LockHolders::Settle(const Accounts& accounts, Nanos horizon,
                         const std::function<void(const Charge&)>& emit) {
  for (auto& [name, lock] : locks_) {
    const auto later = std::ranges::upper_bound(lock.sightings, horizon, {}, &HolderSighting::time);
    if (lock.uncharged > 0) SettleLock(name, lock, {lock.sightings.begin(), later}, accounts, emit);
    lock.sightings.erase(lock.sightings.begin(), later);
  }
}

void LockHolders::Forget(CausesInUse& causes) {
  has_forgotten_ = true;
  std::erase_if(locks_, [](const auto& entry) {
    return entry.second.waited == 0 && entry.second.sightings.empty();
  });
  for (auto& [name, lock] : locks_) {
    lock.waited = 0;
    lock.by_function.clear();
    causes.insert(lock.last_work.get());
  }
}

std::vector<Diagnostic> LockHolders::Findings(Nanos least) const {
  constexpr std::size_t kMostLocks = 3;
  if (has_forgotten_) return {};
  std::vector<std::pair<Nanos, std::string>> worst;
  for (const auto& [name, lock] : locks_) {
    if (lock.waited >= least && !name.empty()) worst.emplace_back(lock.waited, name);
  }
  std::ranges::sort(worst, std::greater());
  worst.resize(std::min(worst.size(), kMostLocks));

  std::vector<Diagnostic> findings;
  for (const auto& [waited, name] : worst) {
    const std::map<std::string, Nanos>& holders = locks_.at(name).by_function;
    const auto most =
        std::ranges::max_element(holders, {}, [](const auto& row) { return row.second; });
    std::string text = fmt::format("threads waited {} for {}", FormatNanos(waited), Quoted(name));
    if (most == holders.end()) {
      text += ", whose holder is not known; --event wait shows where";
    } else {
      const bool is_nearly_all = most->second >= waited / 10 * 9;
      if (!is_nearly_all && !most->first.empty())
        text += ", " + FormatNanos(most->second) + " of it";
      if (!most->first.empty()) text += fmt::format(" while `{}` held it", most->first);
      text += "; --event lock-held shows the holders' stacks";
    }
    findings.push_back({DiagnosticCode::kContendedLock, std::move(text)});
  }
  return findings;
}

Diagnostic DescribeDeadlock(const Deadlock& deadlock, const Accounts& accounts, Causes& causes) {
  std::vector<std::string> steps;
  for (std::size_t i = 0; i < deadlock.tids.size(); ++i) {
    const std::int32_t tid = deadlock.tids[i];
    const std::int32_t next = deadlock.tids[(i + 1) % deadlock.tids.size()];
    const Stretch* wait = FindStretch(accounts, tid, deadlock.time);
    if (wait == nullptr || wait->cause == nullptr) {
      steps.push_back(fmt::format("thread {} waits for thread {}", tid, next));
      continue;
    }
    const Cause& cause = *wait->cause;
    steps.push_back(
        fmt::format("thread {} ({}) waits in {} for {}", tid,
                    accounts.at(tid).NameAt(deadlock.time).name, causes.Describe(cause),
                    cause.state == ThreadState::kChild
                        ? fmt::format("thread {} to end", next)
                        : fmt::format("{}, which {} holds", Quoted(cause.waited_for),
                                      next == tid ? "it" : fmt::format("thread {}", next))));
  }
  return {DiagnosticCode::kDeadlock, "deadlock: " + Join(steps, "; ")};
}

}  // namespace fg::waits
