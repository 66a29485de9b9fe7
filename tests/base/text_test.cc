#include "base/text.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/escape.h"

namespace fg::text_test {

TEST(ParseFixed, IsExactAndRoundsToTheNearest) {
  EXPECT_EQ(ParseFixed("812.101000137", 9), 812'101'000'137);
  EXPECT_EQ(ParseFixed("-2.5e-3", 4), -25);
  EXPECT_EQ(ParseFixed("1E+3", 0), 1000);
  EXPECT_EQ(ParseFixed(".05", 1), 1);
  EXPECT_EQ(ParseFixed("0.049", 1), 0);
  EXPECT_EQ(ParseFixed("9223372036854775807", 0), INT64_MAX);
}

TEST(ParseFixed, RefusesOtherTextAndOverflow) {
  for (const char* text : {"", ".", "1.2.3", "1e", "x", "1 ", "9223372036854775808", "1e30"}) {
    EXPECT_EQ(ParseFixed(text, 0), std::nullopt) << text;
  }
}

TEST(ClosestWord, FindsSlipsButNotOtherWords) {
  EXPECT_EQ(ClosestWord("pref", {"pprof", "perf", "gprof"}), "perf");
  EXPECT_EQ(ClosestWord("banana", {"pprof", "perf"}), "");
}

TEST(Printable, SpellsOutWhatWouldActOnATerminal) {
  EXPECT_EQ(Printable("a\x1b[2J\n\u009b\u00e9"), "a\\x1b[2J\\x0a\\x9b\u00e9");
  EXPECT_EQ(Printable("\xC0\xAF\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD");
}

RC_GTEST_PROP(ValidUtf8, ChangesNothingTheSecondTime, (const std::string& bytes)) {
  RC_ASSERT(ValidUtf8(ValidUtf8(bytes)) == ValidUtf8(bytes));
  RC_ASSERT(ValidUtf8(Printable(bytes)) == Printable(bytes));
}

}  // namespace fg::text_test
