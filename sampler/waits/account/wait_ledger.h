#pragma once

#include <cstdint>
#include <memory>

#include "sampler/departures.h"
#include "sampler/sample.h"
#include "sampler/waits/totals.h"

namespace fg::waits {

struct News;

/// Joins the news of waits with the unwound stacks, and gives a sink the metrics wall-clock, wait
/// and lock-held, and each thread's states and lifetime. They reach it a second or two late.
class WaitLedger {
 public:
  WaitLedger(SampleSink& sink, const News& first);
  ~WaitLedger();

  void Add(const News& news);
  /// Takes CPU samples and glimpses, and says whether the sink must not have this one as it is.
  bool Absorb(const UnwoundSample& sample);
  /// CPU time of a thread whose sampling periods ended in the kernel.
  void AddBlankTime(std::int32_t tid, std::int64_t time);

  /// Passes on the time of which all must be known by `now`.
  void Age(std::int64_t now);
  WaitTotals Finish();

  // These are as in ThreadLedger.
  std::int64_t PassedUntil() const;
  WaitTotals TakeTotalsSoFar();
  void Forget(Departures& departures, ModulesInUse& modules);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace fg::waits
