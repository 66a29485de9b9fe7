// Programs that mislead samplers, or that a sampler can break.

#include <gmock/gmock.h>

#include <string>

#include "tests/sampler/recording.h"

namespace fg::awkward_test {

using TightStackTest = EachBackendTest;
INSTANTIATE_TEST_SUITE_P(Each, TightStackTest, testing::Values("timer"),
                         [](const auto& test) { return test.param; });

TEST_P(TightStackTest, NeedsNoneOfTheProgramsStack) {
  for (const std::string way : {"coroutine", "carved", "left-handler", "switched", "thread",
                                "unused-signal-stack", "full-signal-stack"}) {
    const ProcessResult result = Run(Recorder() + "-- tight_stacks " + way);
    ASSERT_EQ(result.status, 0) << way << ": " << result.err;
    EXPECT_GT(PercentIn(Recorded(), "TightWork"), 25) << way;
  }
}

using RhythmTest = EachBackendTest;
INSTANTIATE_TEST_SUITE_P(Each, RhythmTest, testing::Values("perf"),
                         [](const auto& test) { return test.param; });

// The margins allow for a busy machine, where a step's time varies. bench/record.sh gives the
// errors.
TEST_P(RhythmTest, SharesAreNearTheTruthUnlessSamplesAreLost) {
  for (const std::string rhythm : {"beat 2004", "threads 400", "processes 800", "crowd 2500"}) {
    const ProcessResult result = Run(Recorder() + "-- rhythms " + rhythm + " 1000");
    ASSERT_EQ(result.status, 0) << result.err;
    const Profile profile = Recorded();
    if (profile.info.lost_samples > 100) {  // A starved recorder need only say so.
      EXPECT_THAT(result.err, testing::HasSubstr("fell behind"));
      continue;
    }
    const double minor = CostOf(profile, "MinorWork");
    EXPECT_NEAR(100 * minor / (minor + CostOf(profile, "MajorWork")), std::stod(result.out), 11)
        << rhythm << ": " << result.err;
  }
}

}  // namespace fg::awkward_test
