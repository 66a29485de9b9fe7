#include "sampler/periods.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "sampler/clock.h"
#include "sampler/summary.h"

namespace fg {

void Periods::Add(const PeriodEnd& end) {
  cutter_.AddBorder(end.time.count(), end.date);
  ends_.push_back(end);
}

RecordingEnd Periods::Judge(const RecordResult& so_far) {
  // The kernel's account of CPU time moves in ticks, and the samples' weights lag a little.
  constexpr std::chrono::milliseconds kBorderNoise{200};
  RecordResult own = so_far;
  own.counts = cutter_.counts();
  own.counts.lost = so_far.counts.lost - before_.counts.lost;
  own.counts.pooled_weight = std::min(so_far.counts.pooled_weight - before_.counts.pooled_weight,
                                      own.counts.first_event_weight);
  own.counts.waits = so_far.counts.waits;
  own.cpu_time = {.total = so_far.cpu_time.total - before_.cpu_time.total,
                  .system = so_far.cpu_time.system - before_.cpu_time.system};
  own.wall_time -= before_.wall_time;
  before_ = so_far;

  RecordingEnd end = so_far.end;
  end.lost_samples = own.counts.lost;
  end.elapsed = own.wall_time.count();
  const bool misses_time =
      own.cpu_time.total - std::chrono::nanoseconds(own.counts.first_event_weight) > kBorderNoise;
  for (Diagnostic& found : FindShortcomings(own, runtimes_.options())) {
    // One period need not have many samples, since periods are summed.
    if (found.code == DiagnosticCode::kFewSamples) continue;
    if (found.code == DiagnosticCode::kUnsampledTime && !misses_time) continue;
    end.shortcomings.push_back(std::move(found));
  }
  std::ranges::move(scripts_.TakeShortcomings(), std::back_inserter(end.shortcomings));
  std::ranges::move(runtimes_.Notes(), std::back_inserter(end.shortcomings));
  return end;
}

void Periods::EndPresent(SampleCounts counts) {
  RecordResult& so_far = ends_.front().so_far;
  counts.lost = so_far.counts.lost;
  so_far.counts = std::move(counts);
  cutter_.Finish(Judge(so_far));
  ends_.pop_front();
}

// Between two periods, when the sinks refer to no module.
void Periods::Forget(ThreadLedger& ledger, std::chrono::nanoseconds done_until) {
  departures_.Begin(MonotonicNow(), done_until);
  runtimes_.Forget(cutter_.ForgetEndedProcesses(departures_));
  scripts_.ForgetModules();
  ModulesInUse on_stacks;
  ledger.Forget(departures_, on_stacks);
  cutter_.ListModules(on_stacks);
  modules_.Release(on_stacks, done_until.count());
}

bool Periods::EndComplete(ThreadLedger& ledger, std::chrono::nanoseconds now) {
  bool forgot = false;
  while (!ends_.empty() && ends_.front().time <= ledger.PassedUntil(now)) {
    const std::chrono::nanoseconds border = ends_.front().time;
    EndPresent(ledger.TakeCountsSoFar());
    if (now >= next_forgetting_) {
      Forget(ledger, border);
      next_forgetting_ = now + kForgettingInterval;
      forgot = true;
    }
    cutter_.StartNext();
  }
  return forgot;
}

void Periods::Finish(const RecordResult& whole) {
  SampleCounts counts = whole.counts;
  counts.waits.findings.clear();
  while (!ends_.empty()) {
    EndPresent(counts);
    cutter_.StartNext();
  }
  cutter_.Finish(Judge(whole));
}

}  // namespace fg
