#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <pugixml.hpp>
#include <string>
#include <vector>

#include "base/text.h"
#include "tests/support.h"

namespace fg::dot_test {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

constexpr std::string_view kPerf =
    "demo 1 1.0: 750000000 cpu-clock:\n"
    "\t20 ns::Grid<int>::fill(char const*, unsigned long) const+0x1 (/opt/app)\n"
    "\t10 main+0x1 (/opt/app)\n\n"
    "demo 1 2.0: 250000000 cpu-clock:\n"
    "\t10 main+0x1 (/opt/app)\n\n";

std::string Convert(std::string_view input, std::vector<std::string> flags) {
  flags.insert(flags.begin(), "fg-convert");
  const ProcessResult result = RunTool(flags, input);
  EXPECT_EQ(result.status, 0) << result.err;
  return result.out;
}

/// The words of each node or edge in an SVG, its lines joined by "|".
std::vector<std::string> Labels(const std::string& svg, const std::string& role = "node") {
  pugi::xml_document document;
  EXPECT_TRUE(document.load_string(svg.c_str()));
  std::vector<std::string> labels;
  for (const pugi::xpath_node group :
       document.select_nodes(("//g[@class='" + role + "']").c_str())) {
    std::vector<std::string> lines;
    for (const pugi::xpath_node line : group.node().select_nodes(".//text")) {
      lines.emplace_back(line.node().text().get());
    }
    labels.push_back(Join(lines, "|"));
  }
  return labels;
}

/// What Graphviz's own command makes of our dot text.
std::string ThroughDot(std::string_view input, const std::vector<std::string>& flags = {}) {
  const ProcessResult result = RunTool({"dot", "-Tsvg"}, Convert(input, flags));
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err, "");
  return result.out;
}

/// Functions with long names, each of which calls a few later ones.
std::string Tangle(int functions) {
  const auto name = [](int i) { return "project::module::Widget<int>::step" + std::to_string(i); };
  std::string folded;
  for (int i = 0; i < functions; ++i) {
    folded += "main;" + name(i / 16) + ";" + name(i / 4) + ";" + name(i * 7 % functions) + " " +
              std::to_string(1 + i % 9) + "\n";
  }
  return folded;
}

TEST(Dot, IsTheDefaultInAPipeAndGivesSharesAndValues) {
  const std::string svg = ThroughDot(kPerf);
  EXPECT_THAT(Labels(svg),
              UnorderedElementsAre("app|main|100.00% · 1.00 s|(25.00%) · 250 ms",
                                   "app|ns::Grid<int>::fill(char const*, unsigned long) const|"
                                   "75.00% · 750 ms|(75.00%) · 750 ms"));
  EXPECT_THAT(Labels(svg, "edge"), ElementsAre("75.00%"));
  EXPECT_THAT(Convert(kPerf, {}), HasSubstr("cpu-clock: 1.00 s · 2 samples"));
}

TEST(Dot, TakesTheLabelFlagsOfGprof2dot) {
  EXPECT_THAT(Labels(ThroughDot(kPerf, {"-s", "--node-label", "self-time", "--node-label",
                                        "total-time", "--time-format", "%.3f", "--show-samples"})),
              UnorderedElementsAre("app|main|(0.250)|1.000|1 sample",
                                   "app|ns::Grid::fill|(0.750)|0.750|1 sample"));
  EXPECT_THAT(Labels(ThroughDot(kPerf, {"-w"})),
              Contains(HasSubstr("ns::Grid<int>::fill(char|const*, unsigned long) const")));
  EXPECT_EQ(Convert(kPerf, {"--list-functions", "m*"}), "main\n");
}

TEST(Dot, ColoursFollowTheColormap) {
  EXPECT_THAT(Convert("a;b 1\n", {}), HasSubstr("#ff0000"));
  EXPECT_THAT(Convert("a;b 1\n", {"--color-nodes-by-selftime"}), HasSubstr("#0d0d73"));
  EXPECT_THAT(Convert(kPerf, {"-c", "gray"}), Not(HasSubstr("#ff0000")));
  EXPECT_THAT(Convert(kPerf, {"-c", "print"}), HasSubstr("style=solid"));
  EXPECT_NE(Convert(kPerf, {"--skew", "0.1"}), Convert(kPerf, {}));
}

TEST(Dot, BadFlagValuesAreUsageErrors) {
  const std::vector<std::vector<std::string>> commands = {
      {"--time-format", "%s"}, {"--total", "all"}, {"-c", "purplish"}, {"--skew", "-1"},
      {"--focus", "("},        {"--from", "soon"}, {"-n", "200"}};
  for (const auto& flags : commands) {
    EXPECT_EQ(RunTool({"fg-convert", flags[0], flags[1]}, kPerf).status, 2) << flags[0];
  }
}

TEST(Dot, PruningIsBridgedAndSaid) {
  const std::string dot = Convert("main;a;spin 15\nmain;b;spin 15\nmain;draw 70\n", {"-n20"});
  EXPECT_THAT(dot, AllOf(HasSubstr("style=dotted"), HasSubstr("30.00%"),
                         HasSubstr("Showing 3 of 5 functions; pruned 2 functions under 20%")));
}

TEST(Dot, UnknownAddressesShareOneNode) {
  EXPECT_THAT(Labels(ThroughDot("demo 1 1.0: 1 cpu-clock:\n\td44a3 [unknown] (/lib/libz.so)\n\n"
                                "demo 1 2.0: 1 cpu-clock:\n\td44b7 [unknown] (/lib/libz.so)\n\n")),
              ElementsAre(HasSubstr("[libz.so]|100.00%")));
}

TEST(Dot, InclusiveSharesAreCountedFromStacks) {
  // Sharing m's cost among its callers by their samples would not give these.
  EXPECT_THAT(Labels(ThroughDot("a;m;a;x 72\nb;m 28\n")),
              AllOf(Contains(StartsWith("a|72.00%")), Contains(StartsWith("b|28.00%"))));
}

TEST(Dot, ACycleWithNoOutsideCallerIsNotPruned) {
  constexpr std::string_view kCallgrind =
      "events: Ir\nfn=main\n1 63\nfn=ping\n1 20\ncfn=pong\ncalls=5 1\n1 30\n"
      "fn=pong\n1 17\ncfn=ping\ncalls=4 1\n1 13\n";
  EXPECT_THAT(Labels(ThroughDot(kCallgrind, {"-n10"})),
              UnorderedElementsAre(StartsWith("main|63.00%"),
                                   AllOf(StartsWith("ping|≈37.00%"), HasSubstr("4×")),
                                   StartsWith("pong|≈17.00%")));
}

TEST(Dot, ShortNamesAreNeitherEmptyNorAlike) {
  const std::string folded =
      "(anonymous namespace)::Hasher::operator()(int) const;<module>;M<float>::mul();"
      "M<double>::mul() 1\n";
  EXPECT_THAT(Labels(ThroughDot(folded, {"-s"})),
              UnorderedElementsAre(StartsWith("(anonymous namespace)::Hasher::operator()|"),
                                   StartsWith("<module>|"), StartsWith("M<float>::mul|"),
                                   StartsWith("M<double>::mul|")));
}

TEST(Dot, AnyNameStaysText) {
  const std::vector<std::string> names = {R"(say"hi")", R"(last\)", R"(a\"b)", R"(\N\l)", "%3",
                                          "<b>x</b>",   "digraph",  "a&lt",    "]]>"};
  const std::string folded = Join(names, ";") + ";bad\xff\x01;" + std::string(40000, '\\') + " 1\n";
  const std::vector<std::string> flags = {"--full-names", "--title", R"(A &amp; "B" \)"};
  for (const std::string& svg :
       {ThroughDot(folded, flags),
        Convert(folded, {"-t", "graph", "--no-chains", flags[0], flags[1], flags[2]})}) {
    const std::vector<std::string> labels = Labels(svg);
    EXPECT_EQ(labels.size(), names.size() + 2);
    for (const std::string& name : names) EXPECT_THAT(labels, Contains(StartsWith(name + "|")));
    EXPECT_THAT(svg, HasSubstr("A &amp;amp; "));
  }
}

TEST(Graph, TheHeavyWayThroughACycleRunsDownward) {
  const std::string svg = Convert("c;a 1\nmain;a;b;c;leaf 99\n", {"-t", "graph", "--no-chains"});
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(svg.c_str()));
  const auto top_of = [&](const std::string& name) {
    return document.select_node(("//g[@data-name='" + name + "']/rect/@y").c_str())
        .attribute()
        .as_double();
  };
  EXPECT_LT(top_of("a"), top_of("b"));
  EXPECT_LT(top_of("b"), top_of("c"));
}

TEST(Graph, NodeCountIsCappedAndSaid) {
  const std::string svg = Convert(Tangle(400), {"-t", "graph", "-n0"});
  EXPECT_EQ(Labels(svg).size(), 80);
  EXPECT_THAT(svg, HasSubstr("by --nodecount 80"));
  EXPECT_EQ(Labels(Convert(Tangle(400), {"-t", "graph", "--nodecount", "7"})).size(), 7);
}

TEST(Graph, EmbeddedFitsAColumnAndStaysInsideItself) {
  const std::string svg = Convert(Tangle(400), {"-t", "graph", "--embed"});
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(svg.c_str()));
  EXPECT_EQ(document.child("svg").attribute("width").as_int(), 830);
  EXPECT_LE(document.child("svg").attribute("height").as_int(), 1200);
  const std::string transform = document.select_node("//g/@transform").attribute().value();
  EXPECT_GE(std::stod(transform.substr(transform.find("scale(") + 6)), 1.1);
  EXPECT_TRUE(document.select_nodes("//script | //*[@id]").empty());
  EXPECT_THAT(Labels(svg), AllOf(testing::SizeIs(testing::Ge(5)), Each(HasSubstr("%"))));
  EXPECT_THAT(svg, AllOf(HasSubstr("prefers-color-scheme"), HasSubstr("<desc>")));
  EXPECT_LT(svg.size(), 150'000);
  EXPECT_EQ(svg, Convert(Tangle(400), {"-t", "graph", "--embed"}));
}

TEST(Graph, FollowsTheExtension) {
  const TempDir folder;
  folder.Write("in.perf", kPerf);
  const ProcessResult result = folder.Shell(
      "fg-convert in.perf -t graph -o g.png -o g.pdf -o g.svg && head -qc4 g.png g.pdf && "
      "grep -c data-name g.svg");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, StartsWith("\x89PNG%PDF"));
}

TEST(Graph, WithEverythingPrunedIsStillAPicture) {
  const ProcessResult result = RunTool({"fg-convert", "-t", "graph", "-n90"}, "a 1\nb 1\n");
  EXPECT_THAT(result.err, HasSubstr("every function was pruned"));
  EXPECT_THAT(Labels(result.out), ElementsAre());
}

TEST(Graph, AThemeFixesItsColoursInAttributes) {
  const auto draw = [](const char* theme) { return Convert(kPerf, {"-tgraph", "--theme", theme}); };
  const auto follows_the_viewer = HasSubstr("prefers-color-scheme");
  EXPECT_THAT(draw("auto"), follows_the_viewer);
  EXPECT_THAT(draw("light"),
              AllOf(HasSubstr(R"(class="page" fill="#ffffff")"), Not(follows_the_viewer)));
  EXPECT_THAT(draw("dark"),
              AllOf(HasSubstr(R"(class="page" fill="#0d1117")"), Not(follows_the_viewer)));
}

}  // namespace fg::dot_test
