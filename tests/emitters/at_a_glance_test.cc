#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <pugixml.hpp>
#include <string>
#include <vector>

#include "emitters/emit_options.h"
#include "tests/support.h"

namespace fg::at_a_glance_test {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;
using Words = std::vector<std::string>;

/// The text of what an XPath finds in an SVG.
Words Select(const std::string& svg, const std::string& path) {
  pugi::xml_document document;
  EXPECT_TRUE(document.load_string(svg.c_str()));
  Words found;
  for (const pugi::xpath_node& node : document.select_nodes(path.c_str())) {
    found.emplace_back(node.attribute() ? node.attribute().value() : node.node().child_value());
  }
  return found;
}

double Size(const std::string& svg, const std::string& side) {
  return std::stod(Select(svg, "/svg/@" + side).at(0));
}

std::string Draw(const std::string& folded, const char* type, const EmitOptions& options = {}) {
  return Emit(ViewOf(Read(folded)), type, options);
}

/// "f0;f1;f2;" for three.
std::string Rope(const std::string& prefix, int length) {
  std::string stack;
  for (int i = 0; i < length; ++i) stack += fmt::format("{}{};", prefix, i);
  return stack;
}

TEST(Chains, AreOneBoxInPicturesAndStayNodesInDot) {
  const std::string folded =
      "main;0x0000000000401000;run;split;a 60\nmain;0x0000000000401000;run;split;b 40\n";
  const std::string svg = Draw(folded, "graph");
  EXPECT_THAT(Select(svg, "//g[@class='node']/@data-name"), ElementsAre("split", "a", "b"));
  EXPECT_THAT(Select(svg, "//g[@class='node'][not(@data-name)]/text"),
              ElementsAre("100.00% · main", "100.00% · (unnamed)", "100.00% · run"));
  EXPECT_EQ(Select(svg, "//g[@class='edge']").size(), 3);

  EXPECT_THAT(Draw(folded, "dot"), AllOf(HasSubstr("n6"), HasSubstr("0x0000000000401000")));
  EmitOptions asked;
  asked.dot.join_chains = true;
  EXPECT_THAT(Draw(folded, "dot", asked), AllOf(Not(HasSubstr("n5")), HasSubstr("· run\\l")));
  asked.dot.join_chains = false;
  EXPECT_EQ(Select(Draw(folded, "graph", asked), "//g[@class='node']").size(), 6);
}

TEST(Chains, EndAtWorkAndAtASecondCaller) {
  const std::string svg =
      Draw("a;b;c;busy;d;e;shared;f;leaf 80\na;b;c;busy 10\nx;shared;f;leaf 10\n", "graph");
  EXPECT_THAT(Select(svg, "//g[@class='node']/@data-name"),
              ::testing::UnorderedElementsAre("busy", "d", "e", "shared", "f", "leaf", "x"));
}

TEST(Chains, ALongRopeFitsAPage) {
  std::string folded;
  for (int i = 0; i < 3; ++i)
    folded += Rope("a", 25) + "fork;" + Rope(fmt::format("b{}_", i), 17) + "end 9\n";
  const std::string svg = Draw(folded, "graph");
  EXPECT_LE(Size(svg, "width"), 1600);
  EXPECT_LE(Size(svg, "height"), 1600);
  EXPECT_THAT(Select(svg, "//text"), IsSupersetOf({"100.00% · a24", "33.33% · b2_16"}));
}

TEST(Towers, RecursionIsFoldedBeforeOtherRunsAndBeforeAnyCut) {
  // Each level sheds cost, so that none of them only passes it on.
  std::string folded = "wide 8400\n";
  std::string stack = Rope("base", 10);
  for (int level = 0; level < 100; ++level) {
    stack += "eval;apply;";
    folded += stack + "lookup 10\n";
  }
  const std::string svg = Draw(folded + stack + "top 600\n", "flame");
  EXPECT_THAT(Select(svg, "//text"), IsSupersetOf({"top", "base5", "eval", "apply"}));
  EXPECT_EQ(Select(svg, "//g/title[starts-with(., 'lookup (')]").size(), 100);
  EXPECT_LT(Size(svg, "height"), 1000);
}

TEST(Towers, ARunIsFoldedToMakeRoomForManyNarrowFrames) {
  std::string folded = "wide 84\n";
  for (int i = 0; i < 16; ++i)
    folded += Rope("base", 40) + Rope(fmt::format("n{}_", i), 20) + "top 1\n";
  const std::string svg = Draw(folded, "flame");
  EXPECT_EQ(Select(svg, "//g/title[starts-with(., 'top (')]").size(), 16);
  EXPECT_THAT(Select(svg, "//text"), IsSupersetOf({"base0", "… 15 frames", "base39"}));
}

TEST(Towers, AWideOneThatCannotBeFoldedGetsItsRows) {
  std::string folded = "wide 8400\n";
  double cost = 1600;
  for (int depth = 1; depth < 30; ++depth, cost *= 0.94) {
    // Every second frame keeps some cost, so no two foldable ones are neighbours.
    folded += fmt::format("{}f{} {:.0f}\n", Rope("f", 2 * depth - 1), 2 * depth - 1, cost * 0.06);
  }
  const std::string svg = Draw(folded + Rope("f", 60) + fmt::format("top {:.0f}\n", cost), "flame");
  EXPECT_EQ(Select(svg, "//g/title[starts-with(., 'top (')]").size(), 1);
  EXPECT_THAT(svg, Not(HasSubstr("% ends in hidden frames, too narrow or too deep<")));
}

TEST(Colours, AnInlinedFrameKeepsTheHueOfItsOwner) {
  const std::string svg = Draw("main;mine_[i];std::sort_[i] 1\nmine;std::sort 1\n", "flame");
  const auto fills = [&](const std::string& name) {
    return Select(svg, "//g[starts-with(title, '" + name + " (')]/rect/@fill");
  };
  const auto is_warm = [](const std::string& fill) {
    const std::size_t at = fill.find('#');
    return fill.substr(at + 1, 2) > fill.substr(at + 5, 2);
  };
  for (const char* name : {"mine", "std::sort"}) {
    const Words both = fills(name);
    ASSERT_EQ(both.size(), 2);
    EXPECT_NE(both[0], both[1]);
    for (const std::string& fill : both) EXPECT_EQ(is_warm(fill), name[0] == 'm') << fill;
  }
}

TEST(Titles, NameTheCommandAndTheMetric) {
  Profile profile = Read("app 7 1.0: 1000 cpu-clock:\n\t1 main+0x1 (/opt/app)\n\n");
  for (const char* type : {"flame", "graph"}) {
    profile.info.command = "";
    EXPECT_THAT(Select(Emit(ViewOf(profile), type), "//text"), Contains("app — cpu-clock"));
    profile.info.command = "/opt/app --fast " + std::string(100, 'x');
    EXPECT_THAT(Select(Emit(ViewOf(profile), type), "//text"),
                Contains("app --fast … — cpu-clock"));
  }
  EXPECT_THAT(Select(Draw("a 1\n", "flame"), "//text"), Contains("Flame Graph"));
}

}  // namespace fg::at_a_glance_test
