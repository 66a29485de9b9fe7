#include "viewer/browser.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <clocale>
#include <random>

#include "base/descriptor.h"
#include "base/text.h"
#include "fgkit/filter.h"
#include "tests/support.h"

namespace fg::viewer::browser_test {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kFolded =
    "main;parse;lex 20\nmain;parse 10\nmain;render;draw 60\nmain;render;lex 8\nmain;[unknown] 2\n";

std::string PerfSample(std::string_view thread, std::string_view event, std::string_view leaf) {
  return fmt::format("{} 1.0: 1000000 {}:\n\t1 {}+0x1 (/opt/app)\n\t2 main+0x1 (/opt/app)\n\n",
                     thread, event, leaf);
}

Source SourceOf(std::string_view bytes) {
  return SourceOfProfile(MakeView(Read(bytes, {}, {.detail = kViewerDetail}), {}));
}

Source DiffOf(const std::string& before, const std::string& after) {
  return SourceOfDiff(
      {},
      [=](const Transforms& transforms) {
        return CompareProfiles({Read(before)}, {Read(after)},
                               {.transforms = transforms, .exact = true});
      },
      [=](const Transforms& transforms) { return MakeView(Read(after), transforms); });
}

/// A user at a browser. In the keys, "^", "v", "<" and ">" are the arrows, and "~" is Escape.
class User {
 public:
  explicit User(Source source, BrowserOptions options = {}, Size size = {})
      : browser(std::move(source), std::move(options), size) {}

  User& Press(std::string_view keys) {
    for (const char key : keys) {
      const std::size_t special = std::string_view("^v<>~").find(key);
      browser.Press(special == std::string_view::npos
                        ? static_cast<Key>(key)
                        : std::array{kUp, kDown, kLeft, kRight, kEscape}[special]);
    }
    return *this;
  }

  User& Search(std::string_view text) {
    browser.Press('/');
    for (const Key key : Characters(text)) browser.Press(key);
    browser.Press(kEnter);
    return *this;
  }

  /// With one space after each word.
  std::string Screen() const {
    const Grid grid = browser.Draw();
    std::string text;
    for (int row = 0; row < grid.size().rows; ++row) {
      std::string line = grid.Line(row);
      while (line.starts_with("> ")) line.erase(1, 1);
      for (const std::string_view word : SplitWords(line)) text.append(word).append(" ");
      text.append("\n");
    }
    return text;
  }

  std::string Status() const { return browser.Draw().Line(22); }

  Browser browser;
};

TEST(Table, RanksBySelfCostAndSorts) {
  User user(SourceOf(kFolded));
  EXPECT_THAT(user.Screen(),
              HasSubstr(">60.0% 60 60.0% draw \n28.0% 28 28.0% lex \n10.0% 10 30.0% parse"));
  EXPECT_THAT(user.Press("o").Screen(), HasSubstr(">0.0% 0 100.0% main \n0.0% 0 68.0% render"));
  EXPECT_THAT(user.Press("G").Status(), HasSubstr("[unknown]"));
  EXPECT_TRUE(user.Press("q").browser.has_quit());
}

TEST(Table, SearchFindsPastedNamesAndExpressions) {
  User user(SourceOf(kFolded));
  EXPECT_THAT(user.Search("[unknown]").Status(), HasSubstr(" 1 function"));
  EXPECT_THAT(user.Search("^(lex|draw)$").Status(), HasSubstr(" 2 functions"));
  EXPECT_THAT(user.Search("Lex").Screen(), HasSubstr("No function matches"));
  EXPECT_THAT(user.Press("~~~").Status(), HasSubstr(" 6 functions"));
  EXPECT_FALSE(user.Press("/q~").browser.has_quit());
}

TEST(Table, SearchFindsANameAsItIsShown) {
  const std::string name =
      "text::Histogram<std::basic_string<char>, " + std::string(60, 'T') + ">::Add(int)";
  User user(SourceOf(PerfSample("app 1", "cpu-clock", name)));
  EXPECT_THAT(user.Screen(), HasSubstr(" text::Histogram::Add \n"));
  for (const char* shown : {"text::Histogram::Add", "…gram::Add", "Histogram::A…", name.c_str()}) {
    EXPECT_THAT(user.Press("1").Search(shown).Status(), HasSubstr(" 1 function")) << shown;
    EXPECT_THAT(user.Press("3").Status(), Not(HasSubstr("no match"))) << shown;
  }
}

TEST(Callers, LeadFromFunctionToFunctionAndBack) {
  User user(SourceOf(kFolded));
  EXPECT_THAT(
      user.Press("j\n").Screen(),
      HasSubstr(">28.0% 28 lex \n28.0% 28 (self) \n2 callers \n20.0% 20 parse \n8.0% 8 render"));
  EXPECT_THAT(user.Press("jjjj\n").Screen(), HasSubstr("2 callees \n60.0% 60 draw \n8.0% 8 lex"));
  EXPECT_THAT(user.Press("~~").Screen(), HasSubstr(">28.0% 28 28.0% lex"));
}

TEST(Flame, FramesAreAsWideAsTheirCostsAndZoom) {
  User user(SourceOf(kFolded), {}, {100, 24});
  const std::string row = user.Press("3").browser.Draw().Line(6);
  EXPECT_EQ(row.find("[render"), 0);
  EXPECT_EQ(row.find("[parse"), 68);
  EXPECT_THAT(user.Status(), HasSubstr("draw (60, 60.0%; self 60.0%)"));
  EXPECT_THAT(user.Press("^>\n").Screen(),
              AllOf(HasSubstr(">parse 30.0%]"), Not(HasSubstr("draw"))));
  EXPECT_THAT(user.Press("v1").Screen(), HasSubstr(">28.0% 28 28.0% 28 lex"));
  EXPECT_THAT(user.Press("~~").Search("lex").Status(), HasSubstr("28.0% is in stacks that match"));
}

TEST(Flame, ReachesFramesThatAreTooDeepOrTooNarrowToShow) {
  std::string stack = "main";
  for (int i = 0; i < 200; ++i) stack += fmt::format(";f{}", i);
  User user(SourceOf("main;wide 9999\n" + stack + ";needle 1\n"));
  EXPECT_THAT(user.Press("3").Search("needle").Press("n").Screen(), HasSubstr(">needle"));
  EXPECT_THAT(user.Press("0").Screen(), HasSubstr("[wide"));
}

TEST(Choices, ThreadMetricAndFocusNarrowEveryPage) {
  User user(
      SourceOf(PerfSample("io 7", "cpu-clock", "load") + PerfSample("io 8", "cpu-clock", "load") +
               PerfSample("io 8", "cpu-clock", "store") + PerfSample("ui 9", "cpu-clock", "paint") +
               PerfSample("ui 9", "page-faults", "touch")));
  EXPECT_THAT(user.Press("t").Screen(), HasSubstr("75.0% 3.00 ms io (all) \n50.0% 2.00 ms io (8)"));
  EXPECT_THAT(user.Press("jj\n").Screen(),
              AllOf(HasSubstr("25.0% 1.00 ms 25.0% app store"), Not(HasSubstr("paint"))));
  EXPECT_THAT(user.Press("3").Screen(), AllOf(HasSubstr("store"), Not(HasSubstr("paint"))));
  EXPECT_THAT(user.Press("~~\t").Screen(), AllOf(HasSubstr("touch"), Not(HasSubstr("load"))));
  EXPECT_THAT(
      user.Press("mk\nz").Screen(),
      AllOf(HasSubstr("focus: load"), HasSubstr("50.0% app main"), Not(HasSubstr("store"))));
  EXPECT_THAT(user.Press("z").Screen(), HasSubstr("store"));
}

TEST(Source, ShowsEachLinesShareOfTheFunction) {
  const TempDir dir;
  const std::string file = dir.Write("app.c", "int work() {\n  cheap();\n  dear();\n}\n");
  User user(SourceOf("events: Ir\nfl=" + file + "\nfn=work\n2 10\n3 30\n"));
  EXPECT_THAT(user.Press("a").Screen(),
              HasSubstr("25.0% 25.0% 2 cheap(); \n>75.0% 75.0% 3 dear();"));
  EXPECT_THAT(user.Press("H").Screen(), HasSubstr(">25.0%"));
  EXPECT_THAT(user.Press("a").Screen(),
              AllOf(HasSubstr("[4 Source]"), HasSubstr("has no addresses")));
  EXPECT_THAT(user.Press("t").Screen(), HasSubstr("does not tell threads apart"));
}

TEST(Findings, ChoosingOneFocusesOnIt) {
  User user(
      SourceOf("main;load_rows;std::vector<int>::push_back;std::vector<int>::_M_realloc_insert;"
               "memmove 6000\nmain;other 4000\n"));
  EXPECT_THAT(user.Press("x").Screen(), AllOf(HasSubstr(">60.0%"), HasSubstr("reserve")));
  EXPECT_THAT(
      user.Press("\n").Screen(),
      AllOf(HasSubstr("[1 Functions]"), HasSubstr("focus: load_rows"), Not(HasSubstr("other"))));
}

TEST(Diff, HasTheSamePages) {
  User user(DiffOf("main;old 40\nmain;work 60\n", "main;work 60\n"));
  EXPECT_THAT(user.Screen(), ContainsRegex(">gone [^\n]*-40[^\n]* old"));
  EXPECT_THAT(user.Press("\n").Screen(), ContainsRegex("1 caller \n[^\n]*40 → 0[^\n]* main"));
  EXPECT_THAT(user.Press("3").Screen(), HasSubstr(">old gone]"));
  EXPECT_THAT(user.Press("<z1").Screen(), AllOf(HasSubstr("work"), Not(HasSubstr("gone"))));
}

TEST(Saving, WritesWhatIsOnScreenAndReplacesNothing) {
  const TempDir dir;
  User user(SourceOf(kFolded), {.save_as = dir.Path("p")});
  EXPECT_THAT(user.Press("3^>\ns").Screen(), HasSubstr("saved"));
  EXPECT_THAT(ReadFile(dir.Path("p.svg")),
              AllOf(HasSubstr("<title>parse (30 counts, 30.00%"), Not(HasSubstr("<title>draw"))));
  user.Press("csS");
  EXPECT_THAT(ReadFile(dir.Path("p-2.svg")),
              AllOf(HasSubstr("focus: parse"), HasSubstr("class=\"node\"")));
  EXPECT_THAT(ReadFile(dir.Path("p.html")), HasSubstr("focus: parse"));
  EXPECT_THAT(User(SourceOf(kFolded), {.save_as = dir.Path("no/p")}).Press("s").Screen(),
              HasSubstr("cannot"));
}

TEST(Live, KeepsThePlaceAndPauses) {
  User user({}, {.live = true});
  EXPECT_THAT(user.Press("3z\n").Screen(), HasSubstr("No samples"));
  user.browser.Update(SourceOf(kFolded));
  user.Press("j\n");
  user.browser.Update(SourceOf("first 1\nmain;scan;lex 3\n"));
  EXPECT_THAT(user.Screen(), HasSubstr("1 caller \n75.0% 3 scan"));
  user.Press("p").browser.Update(SourceOf("main;idle 1\n"));
  EXPECT_THAT(user.Screen(), AllOf(HasSubstr("paused"), HasSubstr("scan")));
  EXPECT_THAT(user.Press("p").Screen(), HasSubstr("100.0% idle"));
}

TEST(Screen, HelpFitsAndNamesStayText) {
  User user(SourceOf("main;a\x1b[2Jb\xff 1\n"));
  EXPECT_THAT(user.Screen(), AllOf(HasSubstr("a\\x1b[2Jb"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(user.Press("?").Screen(), AllOf(HasSubstr("these keys; quit"), Not(HasSubstr("…"))));
  EXPECT_FALSE(user.Press("q").browser.has_quit());
}

TEST(Screen, WideCharactersTakeTwoCells) {
  ASSERT_NE(std::setlocale(LC_CTYPE, "C.UTF-8"), nullptr);
  Grid grid({5, 1});
  EXPECT_EQ(grid.Write(0, 0, "関数名"), 4);
  EXPECT_EQ(grid.Line(0), "関数");
  EXPECT_EQ(Clip("関数名", 4), "関…");
  std::setlocale(LC_CTYPE, "C");
}

TEST(Screen, AnyKeysAtAnySizeLeaveAPage) {
  constexpr std::string_view kKeys = "123456aAcFxtmi\t\n\n~^v<>jkgGbdunN/ozM+-0Hp?e[";
  const std::string perf = PerfSample("a 1", "cpu-clock", "x") + PerfSample("b 2", "faults", "y");
  std::mt19937 random(5);
  for (const Source& source :
       {SourceOf(kFolded), SourceOf(perf), DiffOf(perf, perf + perf),
        SourceOf("events: Ir\nfn=a\n1 5\ncfn=b\ncalls=1 1\n1 7\nfn=b\n1 7\n")}) {
    User user(source);
    for (int step = 0; step < 400; ++step) {
      const Size size{static_cast<int>(random() % 90), static_cast<int>(random() % 12)};
      if (step % 8 == 0) user.browser.Resize(size);
      user.Press(kKeys.substr(random() % kKeys.size(), 1)).browser.Draw();
    }
    user.browser.Resize({});
    EXPECT_THAT(user.Press("~1").Screen(), HasSubstr("[1 Functions]"));
  }
}

}  // namespace fg::viewer::browser_test
