#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "analysis/depth_first.h"
#include "base/parallel.h"
#include "tests/support.h"

namespace fg::jobs_test {

TEST(Jobs, ChangeNoOutputOfAProfileThatIsWorthThreads) {
  std::mt19937 random(1);
  std::string folded;
  for (int line = 0; line < 6000; ++line) {
    folded += "main";
    for (int depth = 1; depth <= 12; ++depth)
      folded += fmt::format(";app::f{}", random() % (depth * depth * depth));
    folded += fmt::format("{} {}\n", line % 3 == 0 ? ";malloc" : "", 1 + random() % 100);
  }
  const View view = ViewOf(Read(folded));
  ASSERT_GT(view.profile->stacks().nodes.size(), kStacksWorthAThread);
  for (const std::string_view type : {"flame", "dot", "top", "html"}) {
    const auto emit = [&](int jobs) {
      const UsualJobs usual(jobs);
      return Emit(view, type);
    };
    EXPECT_TRUE(emit(5) == emit(1)) << type;
  }
}

}  // namespace fg::jobs_test
