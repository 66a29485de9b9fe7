#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/diff/comparison.h"
#include "analysis/diff/profile_pool.h"
#include "fgkit/diff.h"
#include "tests/support.h"

namespace fg::diff_pool_test {

/// Two thirds of the same `count` stacks, in an order that `seed` chooses.
Profile SomeOfTheStacks(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::string> samples;
  for (int i = 0; i < count; ++i) {
    std::string text = fmt::format("t{} {} 1.0: {} cpu-clock:\n", i % 3, i % 3, 1 + random() % 99);
    for (int rest = i; rest > 0; rest /= 3) {
      text += fmt::format("\t1 f{} (/opt/m{})\n", rest % 17, rest % 4);
    }
    samples.push_back(text + "\t1 main (/opt/app)\n\n");
  }
  std::ranges::shuffle(samples, random);
  samples.resize(samples.size() * 2 / 3);
  return Read(fmt::format("{}", fmt::join(samples, "")), "perf");
}

TEST(ProfilePool, GivesBackExactlyWhatWasPacked) {
  ProfilePool pool;
  std::vector<Profile> whole = {SomeOfTheStacks(300, 1), SomeOfTheStacks(300, 2),
                                Read("a;b -5\na;c_[k] 9000000000000000000\n", "folded")};
  whole[0].stacks().samples[3].cut = true;
  std::vector<Profile> shells = whole;
  std::vector<std::shared_ptr<const PackedProfile>> packed;
  packed.reserve(shells.size());
  for (Profile& shell : shells) packed.push_back(pool.Pack(shell));
  for (std::size_t i = 0; i < whole.size(); ++i) {
    ASSERT_NE(packed[i], nullptr);
    EXPECT_TRUE(shells[i].functions.empty() && shells[i].stacks().samples.empty());
    EXPECT_TRUE(pool.Unpack(shells[i], *packed[i]) == whole[i]) << i;
  }
  EXPECT_LT(packed[1]->body.size(), 12 * whole[1].stacks().samples.size());
  EXPECT_LT(pool.tables().functions.size(), whole[0].functions.size() + 10);
}

TEST(ProfilePool, LeavesAProfileWithEqualRowsWhole) {
  Profile profile = Read("a;b 1\n", "folded");
  profile.functions[FunctionId{1}] = profile.functions[FunctionId{0}];
  const Profile before = profile;
  EXPECT_EQ(ProfilePool().Pack(profile), nullptr);
  EXPECT_TRUE(profile == before);
}

TEST(ProfilePool, PackedRunsGiveTheSameOutputs) {
  const auto compare = [](bool packs) {
    const auto pool = std::make_shared<ProfilePool>();
    std::vector<fg::Run> runs;
    for (unsigned i = 0; i < 4; ++i) {
      Profile profile = SomeOfTheStacks(200, i);
      // A function on one side only brings in the searches for partners and for inlining.
      for (Function& function : profile.functions) {
        if (i < 2 && function.name == "f3") function.name = "former";
      }
      runs.push_back({.side = i < 2 ? Side::kBefore : Side::kAfter, .view = ViewOf(profile)});
      Survey(runs.back());
      if (packs) Pack(runs.back(), pool);
      EXPECT_EQ(runs.back().packed != nullptr, packs);
    }
    return Diff(std::make_shared<const Comparison>(Compare(std::move(runs), {})));
  };
  const Diff whole = compare(false);
  const Diff packed = compare(true);
  for (const char* type : {"json", "folded", "dot", "flame"}) {
    EXPECT_TRUE(Render(packed, {.type = type}) == Render(whole, {.type = type})) << type;
  }
}

}  // namespace fg::diff_pool_test
