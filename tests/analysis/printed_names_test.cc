#include "analysis/filters/printed_names.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "analysis/labels.h"
#include "base/errors.h"
#include "model/names.h"
#include "tests/support.h"

namespace fg::printed_names_test {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view kAwkwardNames = R"(app 1 1.0: 1 cycles:
	1 void app::Histogram<long, 64>::Add(long) (/opt/app)
	1 [unknown] ([unknown])
	1 net/http.(*conn).serve (/opt/app)
	1 operator new[](unsigned long) (/opt/app)
	1 app::Grid::operator++() (/opt/app)
	1 <app::Cell as ops::Shape>::area (/opt/app)
	1 slices.Sort[go.shape.int] (/opt/app)
	1 parse(char**) (/opt/app)
	1 parse(int) (/opt/app)
	1 runtime.goexit (/opt/app)
	1 runtime.goexit (/opt/go)
	1 main (/opt/app)

)";

std::vector<std::string> Found(const View& view, const std::string& text) {
  const FunctionSet matches = MatchExpressions(*view.profile, {&text, 1}, "--focus");
  std::vector<std::string> names;
  for (const FunctionId id : matches.ids()) {
    if (matches[id]) names.push_back(view.profile->functions[id].name);
  }
  return names;
}

TEST(PrintedNames, EachLabelFindsItsFunctionAndNoOther) {
  const View view = ViewOf(Read(kAwkwardNames));
  std::vector<FunctionId> all;
  for (const FunctionId id : view.profile->functions.ids()) all.push_back(id);
  for (const NameStyle style : {NameStyle::kFull, NameStyle::kNoArguments, NameStyle::kShort}) {
    for (const std::size_t longest : {0, 16}) {
      const std::vector<std::string> labels = DistinctLabels(view, all, {style, longest});
      for (const FunctionId id : all) {
        const std::span label(&labels[Index(id)], 1);
        FunctionSet expected(all.size());
        expected[id] = true;
        EXPECT_TRUE(MatchExpressions(*view.profile, label, "--focus") == expected) << label[0];
        EXPECT_TRUE(MatchGlobs(*view.profile, label)[id]) << label[0];
      }
    }
  }
}

TEST(PrintedNames, FramesMayDropScopesAndTypes) {
  const View view = ViewOf(Read(kAwkwardNames));
  EXPECT_THAT(Found(view, "Histogram::Add"), ElementsAre(HasSubstr("Histogram<long")));
  EXPECT_THAT(Found(view, "(*conn).serve"), ElementsAre("net/http.(*conn).serve"));
  EXPECT_THAT(Found(view, "Cell::area"), ElementsAre(HasSubstr("as ops::Shape")));
}

TEST(PrintedNames, OtherTextIsStillAPattern) {
  const View view = ViewOf(Read(kAwkwardNames));
  EXPECT_EQ(Found(view, "^(main|parse)$").size(), 3U);
  EXPECT_THAT(Found(view, "operator (new|delete)"), ElementsAre(HasSubstr("new[]")));
  EXPECT_THAT(Found(view, "[kernel.kallsyms]"), IsEmpty());
  EXPECT_THROW(Found(view, "(*none).such"), UsageError);
  EXPECT_THROW(CheckFunctionPattern("(parse", "--focus"), UsageError);
}

TEST(PrintedNames, FlagsTakeNamesThatAreNoPatterns) {
  for (const char* flag : {"--focus", "--hide", "--peek", "--root"}) {
    EXPECT_EQ(
        RunTool({"fg-convert", flag, "(*T).Run", "-t", "top"}, "main;app.(*T).Run 1\n").status, 0)
        << flag;
  }
}

}  // namespace fg::printed_names_test
