// --help, --help-all and the manual's page of flags.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/text.h"
#include "fgkit/emitter.h"
#include "fgkit/read.h"
#include "tests/support.h"

namespace fg::help_test {

using testing::HasSubstr;
using testing::Not;

std::string Printed(const std::string& command) {
  const ProcessResult result = TempDir().Shell(command);
  EXPECT_EQ(result.status, 0) << command << ": " << result.err;
  return result.out;
}

void ExpectOneScreen(const std::string& page) {
  EXPECT_LE(std::ranges::count(page, '\n'), 70) << page;
  for (const std::string_view line : Split(page, '\n')) EXPECT_LE(line.size(), 80U) << line;
}

class Help : public testing::TestWithParam<std::string> {};

TEST_P(Help, IsFiveExamplesAndTheCommonFlags) {
  const std::string page = Printed(GetParam() + " --help");
  ExpectOneScreen(page);
  const std::string examples = page.substr(0, page.find("Usage:"));
  EXPECT_EQ(std::ranges::count_if(Split(examples, '\n'),
                                  [](std::string_view line) { return line.starts_with("      "); }),
            5);
  EXPECT_THAT(page, HasSubstr("Common flags:\n  -"));
  EXPECT_THAT(page, HasSubstr("--help-all"));
  EXPECT_THAT(page, Not(HasSubstr("--tagleaf")));
  EXPECT_EQ(Printed(GetParam() + " -h"), page);
}

TEST_P(Help, AllHasEveryFlagThatHelpNames) {
  const std::string all = Printed(GetParam() + " --help-all");
  EXPECT_THAT(all, HasSubstr("--tagleaf"));
  const std::string named = Printed(GetParam() + " --help | grep -oE -e '--[a-z][a-z-]+'");
  for (const std::string_view flag : SplitWords(named)) {
    EXPECT_THAT(all.substr(all.find("Usage:")), HasSubstr(std::string(flag)));
  }
  EXPECT_THAT(TempDir().Shell(GetParam() + " --qqqqqqqq").err,
              HasSubstr("--help-all lists the flags"));
}

INSTANTIATE_TEST_SUITE_P(Commands, Help,
                         testing::Values("fg-convert", "fg-diff", "fg-record", "fg-view"));

TEST(HelpOfConvert, ListsTheFormatsAsMessagesPromise) {
  const std::string page = Printed("fg-convert --help | sed -n '/^Input formats/,$p' | tr -d ,");
  const std::vector<std::string_view> words = SplitWords(page);
  for (const Parser& parser : BuiltInParsers()) {
    EXPECT_TRUE(parser.summary.empty() || std::ranges::count(words, parser.name) > 0)
        << parser.name;
  }
  for (const Emitter& emitter : BuiltInEmitters()) {
    EXPECT_THAT(words, testing::Contains(emitter.name));
  }
}

TEST(HelpOfDropIns, FitsOnOneScreen) {
  for (const char* name :
       {"gprof2dot", "flamegraph.pl", "stackcollapse-perf.pl", "difffolded.pl"}) {
    ExpectOneScreen(Printed("'" + BuildPath("libexec/fgkit/compat/") + name + "' --help"));
  }
}

TEST(PageOfFlags, IsUpToDate) {
  const std::string page = Printed("'" + SourcePath("scripts/write_flags.sh") + "' '" +
                                   BuildPath("bin") + "' page.md && cat page.md");
  EXPECT_EQ(ReadFile(SourcePath("docs/flags.md")), page)
      << "run scripts/write_flags.sh build/bin docs/flags.md";
  EXPECT_THAT(page, HasSubstr("| `--focus "));
  EXPECT_EQ(page.find("| `--focus "), page.rfind("| `--focus "));
}

}  // namespace fg::help_test
