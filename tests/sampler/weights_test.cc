// The arithmetic that keeps samples from misleading, on made-up threads whose truth is known.

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <random>
#include <set>

#include "sampler/beat_check.h"
#include "sampler/perf/cadence.h"
#include "sampler/perf/event_set.h"
#include "sampler/perf/thread_times.h"
#include "sampler/thread_ledger.h"

namespace fg::weights_test {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

/// Sums weights by the offset of each sample's only frame.
class SumSink final : public SampleSink {
 public:
  void Start(const RecordingStart& /*start*/) override {}
  void Add(const UnwoundSample& sample) override {
    sums[sample.stack.front().offset] += sample.weight;
  }
  void AddActivity(const ActivityRow& /*row*/) override {}
  void Checkpoint() override {}
  void Finish(const RecordingEnd& /*end*/) override {}

  std::map<std::uint64_t, std::int64_t> sums;
};

constexpr std::uint64_t kInKernel = 0;

/// A thread that runs `first` for the first third of its life, and `second` for the rest.
void RunThread(ThreadLedger& ledger, const std::string& name, nanoseconds length,
               nanoseconds period, std::uint64_t first, std::uint64_t second) {
  ledger.Add(ThreadStart{.pid = 1, .tid = 2, .is_timed = true});
  for (nanoseconds age = period; age <= length; age += period) {
    const CodeLocation place{.offset = age < length / 3 ? first : second};
    if (place.offset == kInKernel) {
      ledger.Add(BlankPeriods{2, 1, period});
    } else {
      ledger.Add(UnwoundSample{1, 2, name, 0, 0, period.count(), {&place, 1}});
    }
  }
  ledger.Add(ThreadEnd{.thread = {1, 2, name}, .unsampled = length % period});
}

TEST(ThreadLedger, ShortThreadsGetTheirTrueTimeStageByStage) {
  SumSink sink;
  ThreadLedger ledger(sink);
  for (int i = 0; i < 1000; ++i) {
    const nanoseconds period(std::llround(60'000 * std::pow(8, i / 1000.0)));
    RunThread(ledger, "a", 300us, period, 1, 2);
    RunThread(ledger, "b", 600us, period, kInKernel, 3);
  }
  const SampleCounts counts = ledger.Finish({});
  EXPECT_NEAR(sink.sums[1], 100e6, 9e6);
  EXPECT_NEAR(sink.sums[1] + sink.sums[2], 300e6, 1e4);
  EXPECT_NEAR(sink.sums[3], 400e6, 18e6);
  EXPECT_EQ(counts.pooled_weight, counts.first_event_weight);
}

TEST(ThreadLedger, ALongThreadKeepsItsOwnTimeAndLendsNothing) {
  SumSink sink;
  ThreadLedger ledger(sink);
  RunThread(ledger, "a", 201ms, 2ms, 1, 1);
  for (int i = 0; i < 100; ++i) RunThread(ledger, "a", 1ms, 2ms, 2, 2);
  ledger.Finish({});
  EXPECT_THAT(sink.sums, testing::ElementsAre(testing::Pair(1, 201'000'000)));
}

TEST(ThreadTimes, OwesLostSamplesButNotThoseInTheKernel) {
  ThreadTimes times(2, false);
  times.SetSampler(0, 2ms, 0ms);
  times.SwitchIn(0, 7, 0ms);
  EXPECT_EQ(times.Weigh(0, 7, 6ms, 2ms).blanks_before, 2);
  times.NoteLoss(0);
  EXPECT_EQ(times.Weigh(0, 7, 10ms, 2ms).weight, 4ms);
  times.SwitchOut(0, 7, 11ms);
  times.SwitchIn(1, 7, 50ms);
  times.SwitchOut(1, 7, 52500us);
  const ThreadTimes::Total total = times.End(7);
  EXPECT_EQ(total.used, 13500us);
  EXPECT_EQ(total.last_blanks, 1);
  EXPECT_EQ(total.unsampled, 1500us);
}

/// The percentage of two seconds' samples that fall into the last 8% of a round.
double SampleBeat(nanoseconds round, unsigned seed) {
  Cadence cadence({.usual = 2ms, .shortest = 2ms}, seed);
  std::array<nanoseconds, 2> left{cadence.period(0), cadence.period(1)};
  double hits = 0;
  for (nanoseconds now{}; now < 2s; now = cadence.next_change()) {
    cadence.Update(now, std::nullopt);
    const nanoseconds period = cadence.period(cadence.turn());
    nanoseconds next = now + left.at(cadence.turn());
    for (; next < cadence.next_change(); next += period) {
      if (next % round >= round * 92 / 100) hits += period / 2.0s;
    }
    left.at(cadence.turn()) = next - cadence.next_change();
  }
  return 100 * hits;
}

TEST(Cadence, KeepsStepWithNoBeat) {
  for (const nanoseconds round : {1000us, 2000us, 4000us, 10000us, 16667us}) {
    int wrong = 0;
    for (unsigned seed = 0; seed < 200; ++seed)
      wrong += std::abs(SampleBeat(round, seed) - 8) > 3 ? 1 : 0;
    EXPECT_LE(wrong, 3) << round.count();
  }
}

TEST(Cadence, HurriesOnlyWhileThreadsAreShort) {
  Cadence cadence({.usual = 2ms, .shortest = 50us}, 1);
  std::set<nanoseconds> periods;
  for (nanoseconds now{}; now < 1s; now = cadence.next_change()) {
    if (cadence.Update(now, 400us)) periods.insert(cadence.period(cadence.turn()));
  }
  EXPECT_LT(*periods.begin(), 60us);
  EXPECT_THAT(*periods.rbegin(), testing::AllOf(testing::Gt(200us), testing::Lt(400us)));
  cadence.Update(2s, std::nullopt);
  EXPECT_GT(cadence.period(1), 1500us);
}

/// Looks 600 times in 400 sample spacings for what `happens`.
bool FindsBeat(const std::function<bool(double)>& happens) {
  std::mt19937 random(1);
  std::vector<double> times;
  std::vector<std::uint16_t> sightings;
  for (std::uint16_t i = 0; i < 600; ++i) {
    times.push_back((i + random() % 1000 / 1000.0) * 2 / 3);
    if (happens(times.back())) sightings.push_back(i);
  }
  return KeepsStep(times, sightings);
}

TEST(BeatCheck, FindsOnlyBeatsInStepWithTheSamples) {
  const auto beat = [](double round) {
    return [round](double time) { return std::fmod(time, round) > 0.92 * round; };
  };
  for (const double round : {0.25, 1.0, 2.5, 4.0, 5.0})
    EXPECT_TRUE(FindsBeat(beat(round))) << round;
  EXPECT_FALSE(FindsBeat(beat(std::numbers::phi * 2)));
  EXPECT_FALSE(FindsBeat([](double time) { return time > 250; }));
  std::mt19937 random(2);
  EXPECT_FALSE(FindsBeat([&random](double) { return random() % 4 == 0; }));
}

TEST(EventPlan, ALargeMachineGetsOneEventForEachCpu) {
  const std::vector clock{ParsePerfEvent("cpu-clock")};
  EXPECT_TRUE(PlanEvents(clock, {}, 8, 1).takes_turns);
  for (const EventPlan& plan : {PlanEvents(clock, {}, 128, 1), PlanEvents(clock, {}, 8, 1000)}) {
    EXPECT_FALSE(plan.takes_turns);
    EXPECT_FALSE(plan.has_tracker);
  }
  EXPECT_TRUE(PlanEvents(clock, {.paused = true}, 128, 1).has_tracker);
}

}  // namespace fg::weights_test
