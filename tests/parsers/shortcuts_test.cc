// The quick ways through perf script must give what the plain way does.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fgkit/read.h"
#include "model/sum.h"
#include "tests/support.h"

namespace fg::shortcuts_test {

std::string SampleText(std::string_view function, std::string_view module = "/opt/app",
                       std::string_view header = "app 7 1.000001: 5 cpu-clock: ") {
  return fmt::format("{}\n\t{:16x} {}+0x4 ({})\n\t{:16x} main+0x9 ({})\n\n", header, 0x1234,
                     function, module, 0x1000, module);
}

TEST(LineCache, TellsApartLinesThatDifferInAnyOneByte) {
  std::string text;
  Costs expected;
  for (const std::size_t size : {1, 31, 90, 97, 98, 99, 300}) {
    for (std::size_t at = 0; at <= size; ++at) {
      std::string name(size, 'a');
      if (at < size) name[at] = 'b';
      text += SampleText(name);
      expected["main;" + name] = 10;
    }
  }
  EXPECT_EQ(StackCosts(Read(text + text)), expected);
}

TEST(RepeatedHeaders, KeepTheirOwnTimesThreadsAndPeriods) {
  std::string text;
  for (const char* header : {"app 7 1.000001: 5 cpu-clock: ", "app 7 2.000002: 5 cpu-clock: ",
                             "app 8 3.000003: 5 cpu-clock: ", "app 8 4.000004: 6 cpu-clock: ",
                             "app 8 50.00005: 6 cpu-clock: "}) {
    text += SampleText("work", "/opt/app", header);
  }
  const Profile profile = Read(text, "perf", {.detail = {.timeline = true}});
  std::vector<std::string> seen;
  for (const auto& [sample, time, duration] : profile.stacks().timeline) {
    seen.push_back(
        fmt::format("{} {} {}", *profile.threads[sample.thread].tid, time, sample.value));
  }
  EXPECT_THAT(seen, testing::ElementsAre("7 1000001000 5", "7 2000002000 5", "8 3000003000 5",
                                         "8 4000004000 6", "8 50000050000 6"));
}

TEST(JoinedFiles, GiveTheSumOfTheFilesReadAlone) {
  const std::vector<std::vector<std::string>> cases = {
      {SampleText("a"), SampleText("b") + SampleText("a")},
      {SampleText("a", "/one/app"), SampleText("a", "/two/app")},
      {SampleText("a", "/tmp/perf-1.map"), SampleText("a", "/tmp/perf-2.map")},
      {SampleText("ns::a"), SampleText("ns::a(int)")},
      {SampleText("a"), SampleText("a", "/opt/app", "app 7 1.000001: 5 cpu-clock:pppH: ")},
      {SampleText("a"), SampleText("b") + "damage\n"},
      {SampleText("a"), "main;b 3\n"},
  };
  const ReadOptions options{.parse = {.detail = {true, true, true}}};
  for (const std::vector<std::string>& files : cases) {
    const TempDir folder;
    std::vector<std::string> paths;
    ProfileSum sum(false);
    for (const std::string& text : files) {
      paths.push_back(folder.Write(std::to_string(paths.size()), text));
      Profile alone = ReadProfile(paths.back());
      sum.Add(alone);
    }
    EXPECT_TRUE(ReadProfiles(paths, options) == std::move(sum).Finish()) << files.back();
  }
}

}  // namespace fg::shortcuts_test
