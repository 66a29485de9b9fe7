#include "sampler/perf/thread_times.h"

#include <algorithm>

namespace fg {

ThreadTimes::Countdown& ThreadTimes::CountdownOf(Account& account, std::size_t cpu) const {
  for (Countdown& countdown : account.countdowns) {
    if (countdown.cpu == cpu && countdown.turn == turn_) return countdown;
  }
  return account.countdowns.emplace_back(Countdown{.cpu = cpu, .turn = turn_, .period = period_});
}

void ThreadTimes::Advance(std::size_t cpu, Time time) {
  Running& running = running_[cpu];
  if (running.tid == 0) return;
  // The time may be a little negative: a turn can change between a record and our reading it.
  const Time elapsed = time - running.since;
  Account& account = accounts_[running.tid];
  account.used += elapsed;
  CountdownOf(account, cpu).since_sample += elapsed;
  running.since = time;
}

void ThreadTimes::SetSampler(std::size_t turn, Time period, Time now) {
  for (std::size_t cpu = 0; cpu < running_.size(); ++cpu) Advance(cpu, now);
  turn_ = turn;
  period_ = period;
}

void ThreadTimes::Restart(Time now) {
  accounts_.clear();
  for (Running& running : running_) running.since = now;
}

void ThreadTimes::SwitchOut(std::size_t cpu, std::int32_t tid, Time time) {
  if (running_[cpu].tid == tid) Advance(cpu, time);
  running_[cpu] = {};
}

void ThreadTimes::NoteLoss(std::size_t cpu) {
  if (running_[cpu].tid != 0) CountdownOf(accounts_[running_[cpu].tid], cpu).lost_some = true;
}

ThreadTimes::Weight ThreadTimes::Weigh(std::size_t cpu, std::int32_t tid, Time time, Time period) {
  if (running_[cpu].tid != tid) SwitchIn(cpu, tid, time - period);  // We did not see that.
  Advance(cpu, time);
  Account& account = accounts_[tid];
  Countdown& countdown = CountdownOf(account, cpu);
  const std::int64_t missed =
      std::max<std::int64_t>((countdown.since_sample + period / 2) / period - 1, 0);
  const std::int64_t blanks = sees_kernel_ || countdown.lost_some ? 0 : missed;
  if (countdown.lost_some) account.lost += missed * period;
  countdown = {.cpu = cpu, .turn = turn_, .period = period};

  // Lost time is spread over the next samples, or a few heavy ones would decide the profile.
  const Time repaid = std::min(account.lost, 2 * period);
  account.lost -= repaid;
  account.sampled += (1 + blanks) * period + repaid;
  return {period + repaid, blanks};
}

ThreadTimes::Total ThreadTimes::End(std::int32_t tid) {
  const auto entry = accounts_.extract(tid);
  if (entry.empty()) return {};
  const Account& account = entry.mapped();
  Total total{.used = account.used, .unsampled = account.used - account.sampled};
  for (const Countdown& countdown : account.countdowns) {
    const std::int64_t blanks = countdown.since_sample / countdown.period;
    if (sees_kernel_ || countdown.lost_some || blanks <= 0) continue;
    total.unsampled -= blanks * countdown.period;
    total.last_blanks += blanks;
    total.blank_period = countdown.period;
  }
  return total;
}

}  // namespace fg
