// Seeded simulations of profiling one program twice, through the whole comparison.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/diff/comparison.h"
#include "analysis/diff/quantiles.h"
#include "analysis/diff/selection.h"
#include "analysis/diff/stack_diff.h"
#include "tests/support.h"

namespace fg::diff_noise_test {

TEST(Quantiles, MatchPublishedTables) {
  EXPECT_NEAR(NormalCriticalValue(0.05), 1.960, 1e-3);
  EXPECT_NEAR(NormalCriticalValue(0.001), 3.291, 1e-3);
  EXPECT_NEAR(StudentCriticalValue(0.05, 1), 12.706, 1e-3);
  EXPECT_NEAR(StudentCriticalValue(0.05, 2), 4.303, 1e-3);
  EXPECT_NEAR(StudentCriticalValue(0.01, 5), 4.032, 1e-3);
  EXPECT_NEAR(StudentCriticalValue(0.001, 8), 5.041, 1e-3);
  EXPECT_NEAR(StudentCriticalValue(0.05, 1000), 1.962, 1e-3);
}

/// A program of 60 functions under 6 callers. The n-th costs 2000/n samples: f0 is 21% of all,
/// and f3 is 5%.
struct Experiment {
  Sides<int> runs;
  double machine_noise = 0;   ///< Relative, and common to all functions of a run.
  double function_noise = 0;  ///< Relative; every seventh function has five times as much.
  bool normalize = false;
  int changed = 0;
  double factor = 1;  ///< On the changed function's cost.
  int functions = 60;
};

bool HasAnyVerdict(const Comparison& comparison) {
  const auto differs = [](const auto& row) { return row.verdict != Verdict::kSame; };
  const StackDiff stacks = DiffStacks(comparison, ChooseFunctions(comparison, 0, 0));
  return std::ranges::any_of(comparison.functions, differs) ||
         std::ranges::any_of(stacks.nodes, differs) ||
         (comparison.elapsed && differs(comparison.elapsed->Judge()));
}

class Simulation {
 public:
  explicit Simulation(Experiment experiment) : experiment_(experiment) {}

  /// The share of comparisons in which the total, any function or any frame gets a verdict.
  double FalseAlarmRate() { return Rate(HasAnyVerdict); }

  /// The share of comparisons that call the changed function slower.
  double Power() {
    const std::string name = fmt::format("f{}", experiment_.changed);
    return Rate([&](const Comparison& comparison) {
      return std::ranges::any_of(comparison.functions, [&](const FunctionDiff& row) {
        return row.verdict == Verdict::kMore && comparison.NameOf(row.function) == name;
      });
    });
  }

  /// The share of experiments that end with any verdict when they go on until the answer is clear,
  /// and the mean number of their rounds.
  std::pair<double, double> InRounds(int trials) {
    const auto record = [&](bool after, std::size_t) {
      Profile profile = Record(after ? Side::kAfter : Side::kBefore);
      profile.info.elapsed = std::llround(1e9 * Jitter(experiment_.machine_noise));
      return RunSource{"run", [profile](int) { return profile; }};
    };
    double hits = 0;
    double rounds = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const Rounds outcome = CompareInRounds(record, {.seconds = HUGE_VAL}, Options());
      hits += HasAnyVerdict(outcome.diff.comparison()) ? 1 : 0;
      rounds += outcome.count;
    }
    return {hits / trials, rounds / trials};
  }

 private:
  DiffOptions Options() const {
    return {.transforms = {.demangle = false, .advise = false},
            .normalize = experiment_.normalize,
            .jobs = 1};
  }

  template <typename Test>
  double Rate(Test test) {
    constexpr int kTrials = 400;
    int hits = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      Sides<std::vector<Profile>> runs;
      for (const Side side : kSides) {
        for (int i = 0; i < experiment_.runs[side]; ++i) runs[side].push_back(Record(side));
      }
      hits += test(
          CompareProfiles(std::move(runs.before), std::move(runs.after), Options()).comparison());
    }
    return static_cast<double>(hits) / kTrials;
  }

  double Jitter(double spread) { return std::exp(spread * std::normal_distribution()(random_)); }

  Profile Record(Side side) {
    const double speed = Jitter(experiment_.machine_noise);
    std::string folded;
    for (int i = 0; i < experiment_.functions; ++i) {
      double mean = 2000.0 / (i + 1) * speed;
      mean *= Jitter(experiment_.function_noise * (i % 7 == 6 ? 5 : 1));
      if (side == Side::kAfter && i == experiment_.changed) mean *= experiment_.factor;
      folded +=
          fmt::format("main;g{};f{} {}\n", i % 6, i, std::poisson_distribution(mean)(random_));
    }
    return Read(folded, "folded");
  }

  Experiment experiment_;
  std::mt19937_64 random_{2024};
};

/// Prints the rate too: docs/diffing.md quotes it.
double Reported(double rate) {
  fmt::print("{}: {:.1f}%\n", testing::UnitTest::GetInstance()->current_test_info()->name(),
             100 * rate);
  return rate;
}

void ExpectFewFalseAlarms(Experiment experiment) {
  EXPECT_LE(Reported(Simulation(experiment).FalseAlarmRate()), 0.05);
}

void ExpectPower(Experiment experiment) {
  EXPECT_GE(Reported(Simulation(experiment).Power()), 0.9);
}

TEST(FalseAlarms, OneRunWithSamplingErrorAlone) { ExpectFewFalseAlarms({{1, 1}}); }
TEST(FalseAlarms, TwoNoisyRuns) { ExpectFewFalseAlarms({{2, 2}, 0.05, 0.05}); }
TEST(FalseAlarms, FiveNoisyRuns) { ExpectFewFalseAlarms({{5, 5}, 0.05, 0.05}); }
TEST(FalseAlarms, FiveRunsOfWildFunctions) { ExpectFewFalseAlarms({{5, 5}, 0, 0.2}); }
TEST(FalseAlarms, EightNoisyRunsAgainstOne) { ExpectFewFalseAlarms({{8, 1}, 0.05, 0.05}); }
TEST(FalseAlarms, SharesOnAnUnsteadyMachine) { ExpectFewFalseAlarms({{5, 5}, 0.3, 0.05, true}); }

TEST(Power, OneRunFindsAQuarterMoreInALargeFunction) {
  ExpectPower({.runs = {1, 1}, .factor = 1.25});
}
TEST(Power, ThreeRunsFindHalfAsMuchAgain) { ExpectPower({{3, 3}, 0.02, 0.02, false, 0, 1.5}); }
TEST(Power, FiveRunsFindAFifthMoreInALargeFunction) {
  ExpectPower({{5, 5}, 0.02, 0.02, false, 0, 1.2});
}
TEST(Power, FiveRunsFindAThirdMoreInASmallFunction) {
  ExpectPower({{5, 5}, 0.02, 0.02, false, 3, 1.33});
}
TEST(Power, SharesSeeThroughAnUnsteadyMachine) { ExpectPower({{5, 5}, 0.3, 0.02, true, 0, 1.3}); }

TEST(FalseAlarms, RoundsUntilTheAnswerIsClear) {
  const auto [rate, rounds] =
      Simulation({.machine_noise = 0.05, .function_noise = 0.05, .functions = 12}).InRounds(100);
  EXPECT_LE(Reported(rate), 0.05);
  EXPECT_GT(rounds, 20);
}

TEST(Power, RoundsEndEarlyOnAClearChangeOrASteadyTotal) {
  const auto [rate, rounds] =
      Simulation({.machine_noise = 0.05, .factor = 2, .functions = 12}).InRounds(20);
  EXPECT_EQ(rate, 1);
  EXPECT_LT(rounds, 7);
  EXPECT_LT(Simulation({.functions = 12}).InRounds(20).second, 15);
}

}  // namespace fg::diff_noise_test
