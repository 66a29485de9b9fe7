#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/errors.h"
#include "base/escape.h"
#include "base/text.h"
#include "emitters/emit_options.h"
#include "tests/support.h"

namespace fg::top_test {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kProfile =
    "main 10\n"
    "main;parse 20\n"
    "main;parse;hash 25\n"
    "main;index;hash 45\n";

std::string Top(std::string_view folded, const EmitOptions& options = {}) {
  return Emit(ViewOf(Read(folded, "folded")), "top", options);
}

TEST(Top, RanksBySelfCost) {
  EXPECT_EQ(Top(kProfile),
            "weight: 100\n"
            "\n"
            "Self      %  Inclusive       %  Function\n"
            "  70  70.0%         70   70.0%  hash\n"
            "  20  20.0%         45   45.0%  parse\n"
            "  10  10.0%        100  100.0%  main\n"
            "   0   0.0%         45   45.0%  index\n");
}

TEST(Top, RanksByInclusiveCostAndSaysWhatItLeavesOut) {
  const std::string table = Top(kProfile, {.top = {.order = TopOrder::kInclusive, .rows = 2}});
  EXPECT_LT(table.find("main"), table.find("hash"));
  EXPECT_THAT(table, Not(HasSubstr("parse")));
  EXPECT_THAT(table, HasSubstr("Not shown: 2 functions with 20.0% of the self cost"));
}

TEST(Top, PeekListsCallersThenCallees) {
  EXPECT_THAT(Top(kProfile, {.top = {.peek = "^parse$"}}),
              testing::EndsWith("Cost      %  Relation   Function\n"
                                "  45  45.0%  inclusive  parse\n"
                                "  20  20.0%    self     parse\n"
                                "  45  45.0%    caller   main\n"
                                "  25  25.0%    callee   hash\n"));
  EXPECT_THROW(Top(kProfile, {.top = {.peek = "absent"}}), Error);
}

TEST(Top, PeekMatchesAsFiltersDo) {
  constexpr std::string_view kInput = "main;fib(int) 1\nmain;put(std::string) 2\nstd::sort 4\n";
  EXPECT_THAT(Top(kInput, {.top = {.peek = "^fib$"}}), testing::HasSubstr("inclusive  fib(int)"));
  EXPECT_THAT(Top(kInput, {.top = {.peek = "std::"}}), testing::Not(testing::HasSubstr("put")));
}

TEST(Top, CsvIsExactAndHoldsNoFormula) {
  EXPECT_EQ(Top("=SUM(1,\"2\");-[View draw] 123456789.5\n", {.extension = ".csv"}),
            "function,module,file,self,self_percent,inclusive,inclusive_percent,calls,estimated,"
            "metric,unit\n"
            "\"'-[View draw]\",,,123456789.5,100.0000,123456789.5,100.0000,,no,weight,count\n"
            "\"'=SUM(1,\"\"2\"\")\",,,0,0.0000,123456789.5,100.0000,,no,weight,count\n");
}

TEST(Top, MarkdownKeepsNamesAsText) {
  const std::string table = Top("operator||;a`b;x\\|<b> 1\n", {.extension = ".md", .title = "<i>"});
  EXPECT_THAT(table, testing::StartsWith("### \\<i\\>\n"));
  EXPECT_THAT(table, HasSubstr("| `operator\\|\\|` |"));
  EXPECT_THAT(table, HasSubstr("| `` a`b `` |"));
  EXPECT_THAT(table, HasSubstr("| x\\\\\\|\\<b\\> |"));
}

TEST(Top, NamesCannotSteerATerminal) {
  EXPECT_THAT(Top("main;\x1b[2Jwipe 1\n"), Not(HasSubstr("\x1b")));
}

TEST(Top, FitsATerminal) {
  std::string folded;
  for (int i = 0; i < 100; ++i) {
    folded +=
        fmt::format("{}::Table<{}>::insert{} 1\n", std::string(50, 'n'), std::string(90, 'T'), i);
  }
  const std::string table = Top(folded, {.terminal_width = 80});
  for (const std::string_view line : Split(table, '\n')) EXPECT_LE(CountCharacters(line), 80);
  EXPECT_THAT(table, HasSubstr("insert10"));
  EXPECT_THAT(table, HasSubstr("Not shown: 70 functions"));
}

TEST(Top, MarkdownShortensALongNameButKeepsItsOwn) {
  const std::string name = "ns::Grid<" + std::string(500, 'T') + ">::fill";
  EXPECT_THAT(Top(name + " 1\n", {.extension = ".md"}),
              testing::AllOf(HasSubstr("::fill`"), Not(HasSubstr(std::string(120, 'T')))));
  EXPECT_THAT(Top(name + " 1\n", {.extension = ".csv"}), HasSubstr(name));
}

}  // namespace fg::top_test
