#include "sampler/period_cutter.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fg {

void PeriodCutter::Start(const RecordingStart& start) {
  start_ = start;
  next_.Start(start);
}

std::size_t PeriodCutter::PeriodAt(std::int64_t time) const {
  return std::ranges::upper_bound(later_, time, {}, &LaterPeriod::began) - later_.begin();
}

std::int64_t PeriodCutter::BeginningOf(std::size_t period) const {
  if (period > later_.size()) return INT64_MAX;
  return period == 0 ? began_ : later_[period - 1].began;
}

void PeriodCutter::Put(std::size_t period, const UnwoundSample& sample) {
  if (period > 0) {
    later_[period - 1].samples.push_back(Look::At(sample));
    return;
  }
  Program& program = programs_[sample.pid];
  if (!std::exchange(program.is_shown, true) && program.row) next_.AddActivity(*program.row);
  counts_.Add(sample);
  next_.Add(sample);
}

void PeriodCutter::PutRow(std::size_t period, const ActivityRow& row) {
  if (period > 0) {
    later_[period - 1].rows.push_back(row);
  } else {
    next_.AddActivity(row);
  }
}

void PeriodCutter::Add(const UnwoundSample& sample) {
  UnwoundSample rest = sample;
  std::size_t period = PeriodAt(sample.time);
  for (; rest.time + rest.duration > BeginningOf(period + 1); ++period) {
    UnwoundSample part = rest;
    part.duration = BeginningOf(period + 1) - rest.time;
    const double share = 1.0 * part.duration / rest.duration;
    part.weight = std::llround(rest.weight * share);
    part.count = std::llround(rest.count * share);
    Put(period, part);
    rest.time += part.duration;
    rest.duration -= part.duration;
    rest.weight -= part.weight;
    rest.count -= part.count;
  }
  Put(period, rest);
}

void PeriodCutter::AddActivity(const ActivityRow& row) {
  if (const auto* process = std::get_if<Process>(&row)) {
    programs_[static_cast<std::int32_t>(process->pid)] = {.row = *process};
  } else if (const auto* whole_life = std::get_if<Lifetime>(&row)) {
    Lifetime life = *whole_life;
    const std::size_t period = PeriodAt(life.end.value_or(INT64_MAX));
    if (life.start < BeginningOf(period)) life.start.reset();
    PutRow(period, life);
  } else if (const auto* span = std::get_if<TimeInState>(&row)) {
    const std::int64_t end = span->time + span->duration;
    for (std::size_t period = PeriodAt(span->time); BeginningOf(period) < end; ++period) {
      TimeInState part = *span;
      part.time = std::max(span->time, BeginningOf(period));
      part.duration = std::min(end, BeginningOf(period + 1)) - part.time;
      PutRow(period, part);
    }
  } else {
    next_.AddActivity(row);
  }
}

void PeriodCutter::StartNext() {
  const LaterPeriod period = std::move(later_.front());
  later_.pop_front();
  began_ = period.began;
  start_.date = period.date;
  counts_ = {};
  for (auto& [pid, program] : programs_) program.is_shown = false;
  next_.Start(start_);
  for (const Look& look : period.samples) Put(0, look.View());
  for (const ActivityRow& row : period.rows) PutRow(0, row);
}

std::vector<std::int32_t> PeriodCutter::ForgetEndedProcesses(Departures& departures) {
  std::vector<std::int32_t> ended;
  for (const auto& [pid, program] : programs_) {
    if (departures.HasLeft(pid)) ended.push_back(pid);
  }
  for (const std::int32_t pid : ended) programs_.erase(pid);
  return ended;
}

void PeriodCutter::ListModules(ModulesInUse& modules) const {
  for (const LaterPeriod& period : later_) {
    for (const Look& look : period.samples) AddModulesOf(look.stack, modules);
  }
}

}  // namespace fg
