// The shortcuts of the perf script reader must not show in what it reads.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/support.h"

namespace fg::perf_script_shortcuts_test {

/// Headers that differ in one digit, of the name, the thread, the time or the period.
struct Script {
  Script() {
    std::mt19937 random(1);
    for (std::int64_t i = 0; i < 4000; ++i) {
      const std::int64_t thread = 100 + random() % 3;
      const std::int64_t micros = 98'000'000 + 1000 * i;
      const std::int64_t period = 1000 + random() % 2;
      const std::string name = fmt::format("pool{}", random() % 2);
      text += fmt::format("{} {} {}.{:06}: {} cpu-clock:\n\t1 f{} (/a)\n\t2 main (/a)\n\n", name,
                          thread, micros / 1'000'000, micros % 1'000'000, period, random() % 5);
      samples.emplace_back(name, thread, micros * 1000, period);
    }
  }

  using Header = std::tuple<std::string, std::int64_t, std::int64_t, std::int64_t>;
  std::string text;
  std::vector<Header> samples;
};

TEST(PerfScriptShortcuts, HeadersThatLookAlikeKeepTheirOwnFields) {
  const Script script;
  const Profile profile = Read(script.text, "perf", {.detail = {.timeline = true}});
  std::vector<Script::Header> read;
  for (const Moment& moment : profile.stacks().timeline) {
    const Thread& thread = profile.threads[moment.sample.thread];
    read.emplace_back(thread.name, thread.tid.value_or(0), moment.time, moment.sample.value);
  }
  EXPECT_TRUE(read == script.samples);
}

TEST(PerfScriptShortcuts, JoiningThreadsOfOneNameChangesNoPicture) {
  const Script script;
  const Profile apart = Read(script.text, "perf");
  const Profile joined = Read(script.text, "perf", {.joins_threads = true});
  EXPECT_EQ(apart.stacks().samples.size(), 2 * 3 * 5);
  EXPECT_EQ(joined.stacks().samples.size(), 2 * 5);
  for (const std::string_view type : {"flame", "dot", "folded"})
    EXPECT_TRUE(Emit(ViewOf(joined), type) == Emit(ViewOf(apart), type)) << type;
}

TEST(PerfScriptShortcuts, NegativeCostsAreNettedWhetherOrNotThreadsAreJoined) {
  Profile profile =
      Read("a 1 1.0: 5 cpu-clock:\n\t1 f (/a)\n\na 2 2.0: 3 cpu-clock:\n\t1 f (/a)\n\n");
  profile.stacks().samples.back().value = -3;
  const std::string stored = Emit(ViewOf(profile), "native");
  const std::string apart = Emit(ViewOf(Read(stored)), "flame");
  EXPECT_TRUE(Emit(ViewOf(Read(stored, "", {.joins_threads = true})), "flame") == apart);
  EXPECT_NE(apart.find("2 ns"), std::string::npos);
  EXPECT_EQ(apart.find("5 ns"), std::string::npos);
}

}  // namespace fg::perf_script_shortcuts_test
