#include "parsers/common/pasted_text.h"

#include <fmt/format.h>

#include "tests/parsers/fixtures.h"

namespace fg::pasted_text_test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string Prefixed(std::string_view prefix, std::string_view text) {
  std::string log;
  while (!text.empty()) {
    const std::string_view line = TakeLine(text);
    log += fmt::format("{}{}\n", line.empty() ? TrimRight(prefix) : prefix, line);
  }
  return log;
}

TEST(PastedText, EveryKindOfLogGivesTheCleanResult) {
  for (const char* name : {"perf/call-chains.txt", "folded/server.folded", "massif/massif.out",
                           "callgrind/calls.callgrind", "gdb/threads.txt", "bcc/profile.txt"}) {
    const std::string text = Fixture(name);
    const Profile clean = Read(text);
    for (const char* prefix : {
             "2024-02-29T12:00:00.1234567Z ",
             "bench\tRun it\t2024-02-29T12:00:00.1234567Z ",
             "2024-02-29T12:00:00.123456Z 01O ",
             "[2024-02-29T12:00:00.123Z] ",
             "12:00:00 ",
             "12:00:00  ",
             "[pod/shop-5d9c/app] 2024-02-29T12:00:00.123456789+01:00 ",
             "2024-02-29T12:00:00.123456789Z stdout F ",
             "Feb  9 12:00:00 box shop[7001]: ",
             "2024-02-29T12:00:00+0000 box shop[7001]: ",
             "[ 1234.567890] box shop[7001]: ",
             "\x1b[36mshop_1  |\x1b[0m 2024-02-29T12:00:00.123456789Z ",
             "2024-02-29T12:00:00.1234567Z shop-1  | ",
             "#12 0.345 ",
             "2024-02-29T12:00:00.123Z\t",
             "2024-02-29T12:00:00: ",
             "2024-02-29 12:00:00 UTC ",
             "2024-02-29 12:00:00,123 INFO ",
             "2024-02-29 12:00:00,123 - shop - INFO - ",
             "[2024-02-29 12:00:00 +0000] ",
             "1709208000.123456 ",
             "[1709208000123] ",
             "[   12.000001] ",
             "Thu Feb 29 12:00:00 UTC 2024 ",
             "[12:00:00] :\t [Step 1/2] ",
             "[12:00:00][Step 1/2] ",
             "2024-02-29T12:00:00.123456+00:00 app[web.1]: ",
             "12:00:00 web.1 | ",
             "build\t29-Feb-2024 12:00:00\t",
             "[Container] 2024/02/29 12:00:00 ",
             "Feb  9 12:00:00 box shop: ",
             "\x1b_bk;t=1709208000123\a",
         }) {
      EXPECT_TRUE(Read(Prefixed(prefix, text)) == clean) << name << " after " << prefix;
    }
  }
}

TEST(PastedText, APrefixWithNoTimeIsDoubtfulOnlyBeforeFoldedStacks) {
  const std::string text = Fixture("perf/call-chains.txt");
  for (const char* prefix : {"shop-1  | ", "shop  | ", "shop | ", "shop.1.x7k2@node | "}) {
    EXPECT_TRUE(Read(Prefixed(prefix, text)) == Read(text)) << prefix;
  }
  const Profile profile = Read("worker-1 | io;a 10\nworker-2 | io;a 4\n");
  EXPECT_EQ(StackCosts(profile), (Costs{{"io;a", 14}}));
  ASSERT_THAT(profile.notes, ElementsAre(HasSubstr("worker-1 |")));
  EXPECT_EQ(profile.diagnostics[0].code, DiagnosticCode::kAmbiguousInput);
}

TEST(PastedText, JoinsTheLinesThatGitLabCut) {
  EXPECT_EQ(StackCosts(Read("2024-02-29T12:00:00.000001Z 01O main;wo\n"
                            "2024-02-29T12:00:00.000002Z 01O+rk 3\n")),
            (Costs{{"main;work", 3}}));
}

TEST(PastedText, ReadsTheServicesThatWroteAProfileAndNamesTheOthers) {
  const Profile profile = Read(
      "shop-1  | #0  work () at a.c:3\n"
      "db-1    | connections 5\n"
      "shop-2  | #0  rest () at a.c:5\n"
      "shop-1  | #1  0x10 in main () at a.c:9\n"
      "shop-2  | #1  0x10 in main () at a.c:9\n");
  EXPECT_EQ(StackCosts(profile), (Costs{{"main;work", 1}, {"main;rest", 1}}));
  EXPECT_THAT(profile.notes, ElementsAre(AllOf(HasSubstr("1 line"), HasSubstr("db-1"))));
}

TEST(PastedText, LeavesWhatAProfileHasOfItsOwn) {
  for (const char* text : {"12:00:00.000100 close(3) = 0\n12:00:01.000100 close(4) = 0\n",
                           "1709208000.000100 close(3) = 0\n1709208001.000100 close(4) = 0\n",
                           "1709208000 3\n1709208001 4\n", "12:00:00;main 3\n12:00:01;main 4\n",
                           "GET | cart;main 3\n", "main;a\u00a0b 3\n", "main;\x1b[2Jwipe 3\n"}) {
    Input input = Input::FromBytes(text);
    EXPECT_FALSE(AsWritten(input, BuiltInParsers())) << text;
    EXPECT_EQ(input.ReadAll(), text);
  }
}

TEST(PastedText, NamesAProgramsLineAmongFoldedStacks) {
  const Profile profile = Read("main;work 3\nProcessed items: 5000\nmain;rest 1\n");
  ASSERT_THAT(profile.notes, ElementsAre(HasSubstr("input:2: \"Processed items: 5000\"")));
  EXPECT_EQ(profile.diagnostics[0].code, DiagnosticCode::kAmbiguousInput);
  EXPECT_THAT(Read("Total 12\nmain;work 3\n").notes, ElementsAre(HasSubstr("input:1:")));
  for (const char* text : {"Web Content 2\nWeb Content;work 3\nswapper 4\nrun (app.py:3) 1\n",
                           "Web Content 2 3\nWeb Content;work 3 4\nidle 4 5\n"}) {
    EXPECT_THAT(Read(text).notes, IsEmpty()) << text;
  }
}

}  // namespace fg::pasted_text_test
