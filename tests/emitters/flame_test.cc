#include "emitters/flame/flame.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <pugixml.hpp>
#include <random>

#include "base/text.h"
#include "emitters/emit_options.h"
#include "emitters/flame/flame_diff.h"
#include "emitters/flame/grow_tree.h"
#include "emitters/flame/label.h"
#include "emitters/flame/packed_numbers.h"
#include "emitters/flame/palette.h"
#include "model/builder.h"
#include "tests/support.h"

namespace fg::flame_test {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr std::string_view kProfile = "main;parse;lex 20\nmain;parse 10\nmain;render 70\n";

struct Box {
  std::string tooltip;
  std::string fill;
  std::vector<std::string> labels;
  double x, y, width;
};

/// A flame graph read back from its SVG.
class Picture {
 public:
  explicit Picture(std::string bytes) : svg(std::move(bytes)) {
    EXPECT_TRUE(document_.load_string(svg.c_str())) << svg.substr(0, 300);
    for (const pugi::xpath_node& found : document_.select_nodes("//g[title]")) {
      const pugi::xml_node rect = found.node().child("rect");
      Box box{found.node().child_value("title"),
              rect.attribute("fill").value(),
              {},
              rect.attribute("x").as_double(),
              rect.attribute("y").as_double(),
              rect.attribute("width").as_double()};
      for (const pugi::xml_node text : found.node().children("text")) {
        box.labels.emplace_back(text.child_value());
      }
      boxes.push_back(box);
    }
    for (const pugi::xpath_node& text : document_.select_nodes("//g[not(title)]/text")) {
      heading.emplace_back(text.node().child_value());
    }
  }

  const Box& operator[](const std::string& name) const {
    for (const Box& box : boxes) {
      if (box.tooltip.starts_with(name + " (")) return box;
    }
    throw std::out_of_range("no frame " + name);
  }

  std::vector<std::string> Names() const {
    std::vector<std::string> names;
    names.reserve(boxes.size());
    for (const Box& box : boxes) names.push_back(box.tooltip.substr(0, box.tooltip.rfind(" (")));
    return names;
  }

  double height() const { return document_.child("svg").attribute("height").as_double(); }

  std::string svg;
  std::vector<Box> boxes;
  std::vector<std::string> heading;

 private:
  pugi::xml_document document_;
};

Picture Draw(std::string_view profile, std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), {"fg-convert", "-t", "flame"});
  const ProcessResult result = RunTool(flags, profile);
  EXPECT_EQ(result.status, 0) << result.err;
  return Picture(result.out);
}

std::string PerfSample(std::string_view thread, double time, std::string_view leaf) {
  return fmt::format(
      "{} {:.6f}: 1000000 cpu-clock:\n\t1 {}+0x1 (/opt/app)\n\t2 main+0x1 (/opt/app)\n\n", thread,
      time, leaf);
}

std::string Chain(std::string_view prefix, int depth) {
  std::string stack = "main";
  for (int i = 0; i < depth; ++i) stack += fmt::format(";{}{}", prefix, i);
  return stack;
}

Costs CostsOf(const FlameTree& tree) {
  Costs costs;
  std::vector<std::string> paths(tree.nodes.size());
  for (std::size_t i = 1; i < paths.size(); ++i) {
    const FlameTree::Node& node = tree.nodes[i];
    paths[i] = (node.parent == 0 ? "" : paths[node.parent] + ";") + tree.names[node.name].text;
    EXPECT_EQ(std::ranges::count(paths, paths[i]), 1) << paths[i];
    if (node.self != 0) costs[paths[i]] = node.self;
  }
  return costs;
}

TEST(Flame, WidthsAndTooltipsFollowTheCosts) {
  const Picture picture = Draw(kProfile, {"--countname", "samples", "--width", "1020"});
  EXPECT_THAT(picture.Names(), ElementsAre("all", "main", "parse", "lex", "render"));
  EXPECT_EQ(picture["parse"].tooltip, "parse (30 samples, 30.00%; self 10 samples, 10.00%)");
  EXPECT_THAT(picture["parse"].labels, ElementsAre("parse", "30.0%"));
  EXPECT_NEAR(picture["render"].x, 310, 0.01);
  EXPECT_NEAR(picture["render"].width, 700, 1);
  EXPECT_EQ(picture["main"].y - picture["parse"].y, 18);
}

TEST(Flame, PerfHasAProcessRootAndHonestUnits) {
  const Picture picture = Draw(PerfSample("app 7", 1, "work") + PerfSample("app 8", 2, "work"));
  EXPECT_THAT(picture.Names(), ElementsAre("all", "app", "main", "work"));
  EXPECT_THAT(picture.heading, Contains("cpu-clock: 2.00 ms · 2 samples"));
  EXPECT_THAT(picture["work"].tooltip, StartsWith("work (2.00 ms, 100.00%"));
}

TEST(Flame, ShapeFlags) {
  EXPECT_THAT(Draw(kProfile, {"--order", "weight"}).Names(),
              ElementsAre("all", "main", "render", "parse", "lex"));
  EXPECT_THAT(Draw(kProfile, {"--reverse"}).Names(),
              ElementsAre("all", "lex", "parse", "main", "parse", "main", "render", "main"));
  const Picture icicle = Draw(kProfile, {"--inverted", "--height", "30", "--subtitle", "below"});
  EXPECT_EQ(icicle["parse"].y - icicle["main"].y, 30);
  EXPECT_THAT(icicle.heading, ::testing::IsSupersetOf({"Icicle Graph", "below"}));
  for (const char* least : {"25%", "250"}) {
    const Picture coarse = Draw(kProfile, {"--minwidth", least});
    EXPECT_THAT(coarse.Names(), ElementsAre("all", "main", "parse", "render"));
    EXPECT_THAT(coarse.heading, Contains(StartsWith("20.0% ends in hidden frames")));
  }
}

TEST(Flame, TotalAndFactorSetTheScale) {
  const Picture picture =
      Draw(kProfile, {"--total", "200", "--factor", "0.5", "--countname", "ms"});
  EXPECT_EQ(picture["main"].tooltip, "main (50 ms, 50.00%)");
  EXPECT_NEAR(picture["main"].width, 590, 1);
  EXPECT_THAT(picture.heading, Contains("The full width is 100 ms."));
  EXPECT_NEAR(Draw(kProfile, {"--total", "5"})["main"].width, 1180, 1);
}

TEST(Flame, WrongValuesAreUsageErrors) {
  for (const auto& [flag, value] : {std::pair("--bgcolors", "red}"),
                                    {"--minwidth", "-1"},
                                    {"--search-color", "#12"},
                                    {"--colors", "hott"}}) {
    const ProcessResult result = RunTool({"fg-convert", "-t", "flame", flag, value}, kProfile);
    EXPECT_EQ(result.status, 2) << flag;
    EXPECT_THAT(result.err, HasSubstr(value));
  }
}

TEST(Flame, ColoursTellTheKindOfCodeAndDependOnNothingElse) {
  const Picture picture =
      Draw("main;read_[k] 1\nmain;fib_[j] 1\nmain;small_[i] 1\nmain;malloc 1\n");
  EXPECT_THAT(picture.heading, ::testing::IsSupersetOf(
                                   {"own code", "library", "kernel", "JIT", "fainter: inlined"}));
  EXPECT_THAT(picture.Names(), ElementsAre("all", "main", "fib", "malloc", "read", "small"));
  EXPECT_NE(picture["read"].fill, Draw("main;read_[j] 1\n")["read"].fill);
  EXPECT_EQ(picture["read"].fill, Draw("other;a 9\nother;read_[k] 5\n")["read"].fill);
}

TEST(Flame, EveryPaletteDraws) {
  const View view = ViewOf(Read("java/util/Map.get;a::b;f_[k];g_[j];h_[i];w_[w];--;x.js 1\n"));
  for (const std::string_view name : PaletteNames()) {
    EmitOptions options;
    options.flame.palette = name;
    const Picture picture(Emit(view, "flame", options));
    EXPECT_NE(picture["f"].fill, picture["--"].fill) << name;
    EXPECT_THAT(picture.heading, Not(Contains("kernel")));
  }
}

TEST(Flame, ShowsABottleneckAndAPreferenceForIcicles) {
  Profile profile = Read(kProfile);
  profile.info.prefers_icicle = true;
  for (Function& function : profile.functions) function.marked = function.name == "render";
  const Picture picture(Emit(ViewOf(profile), "flame"));
  EXPECT_THAT(picture.heading, Contains("bottleneck"));
  EXPECT_GT(picture["render"].y, picture["main"].y);
}

TEST(Flame, ChartKeepsEachThreadInTimeOrder) {
  const Picture picture =
      Draw(PerfSample("app 7", 1.003, "b") + PerfSample("app 7", 1.000, "b") +
               PerfSample("app 8", 1.001, "c") + PerfSample("app 7", 1.001, "b") +
               PerfSample("app 7", 1.002, "a"),
           {"--flamechart"});
  EXPECT_THAT(picture.Names(),
              ElementsAre("all", "app 7", "main", "b", "a", "b", "app 8", "main", "c"));
  EXPECT_THAT(picture["b"].tooltip, StartsWith("b (2.00 ms, 40.00%"));
  EXPECT_THAT(Draw("m;b 1\nm;a 1\nm;b 1\n", {"--flamechart"}).Names(),
              ElementsAre("all", "m", "b", "a", "b"));
}

TEST(Flame, TreeHoldsEveryStackOnce) {
  std::mt19937 random(7);
  for (int round = 0; round < 50; ++round) {
    ProfileBuilder builder;
    builder.info().thread_roots = true;
    const MetricId metric = builder.AddMetric({.name = "cost", .unit = "samples"});
    Costs expected;
    Costs reversed;
    for (int sample = 0; sample < 30; ++sample) {
      const std::string process = std::array{"", "p", "q"}[random() % 3];
      std::vector<std::string> path;
      if (!process.empty()) path.push_back(process);
      StackId stack = kRootStack;
      for (auto depth = random() % 4 + 1; depth > 0; --depth) {
        path.emplace_back(1, static_cast<char>('a' + random() % 3));
        // Frames of one function that differ by line must meet in one node.
        const auto line = static_cast<std::uint32_t>(path.back() == "a" ? random() % 2 : 0);
        const FunctionId function = builder.AddFunction(path.back());
        stack = builder.AddStack(stack, builder.AddFrame({.function = function, .line = line}));
      }
      const ThreadId thread = builder.AddThread({.name = process, .tid = random() % 2});
      builder.AddSample({.stack = stack, .thread = thread, .metric = metric, .value = sample + 1});
      expected[Join(path, ";")] += sample + 1;
      std::ranges::reverse(path);
      reversed[Join(path, ";")] += sample + 1;
    }
    const View view = ViewOf(std::move(builder).Finish());
    EXPECT_EQ(CostsOf(MakeFlameTree(view, {})), expected);
    EXPECT_EQ(CostsOf(MakeFlameTree(view, {.reverse = true})), reversed);
  }
}

TEST(Flame, BytesDoNotDependOnTheOrderOfTheInput) {
  EXPECT_EQ(Draw(kProfile).svg, Draw("main;render 70\nmain;parse 10\nmain;parse;lex 20\n").svg);
}

TEST(Flame, AnyBytesStayText) {
  const std::string name = "a<b>&\"']]></script>\x01\xff\xef\xbf\xbe";
  const Picture picture =
      Draw("main;" + name + " 1\n", {"--title", name, "--notes", "--> " + name});
  const std::string shown = "a<b>&\"']]></script>\\x01\xef\xbf\xbd\\ufffe";
  EXPECT_THAT(picture.Names(), Contains(shown));
  EXPECT_THAT(picture.heading, Contains(shown));
  EXPECT_EQ(picture.svg.find("</script>"), picture.svg.rfind("</script>"));
  EXPECT_EQ(picture.svg.find_first_of("\x01\xff"), std::string::npos);
}

TEST(Flame, NarrowTowersDoNotSetTheHeight) {
  const Picture picture = Draw("main;wide 995\n" + Chain("f", 300) + " 5\n");
  EXPECT_LT(picture.height(), 700);
  EXPECT_THAT(picture.heading, Contains(StartsWith("0.5% ends in hidden frames")));
  EXPECT_LT(Draw("main;wide 95\n" + Chain("f", 300) + " 5\n").height(), 1000);
  EXPECT_THAT(Draw(Chain("f", 300) + " 5\n").Names(), Contains("f299"));
}

TEST(Flame, EmbeddingFoldsDeepStacksAndKeepsTheirEnds) {
  const Picture picture =
      Draw(Chain("f", 5000) + ";hot 60\n" + Chain("g", 40) + ";warm 40\n", {"--embed"});
  EXPECT_LT(picture.height(), 600);
  EXPECT_THAT(picture["hot"].labels, ElementsAre("hot", "60.0%"));
  EXPECT_THAT(picture.Names(), ::testing::IsSupersetOf({"f0", "g0", "warm", "g1 and 17 more"}));
  EXPECT_THAT(picture.svg, Not(HasSubstr("<script")));
  EXPECT_THAT(picture.svg, HasSubstr("Most self cost: hot 60.0%, warm 40.0%</desc>"));
}

TEST(Flame, SizesAreBoundedForAnyInput) {
  std::mt19937 random(3);
  std::string profile;
  for (int i = 0; i < 4000; ++i) {
    for (int depth = 0; depth < 8; ++depth) {
      profile += fmt::format("f{}{};", random() % (2 << depth * 2), std::string(150, '<'));
    }
    profile += fmt::format("leaf {}\n", random() % 1000 + 1);
  }
  const View view = ViewOf(Read(profile));
  EXPECT_LT(Emit(view, "flame").size(), 2'200'000);
  const std::string flood(100'000, '&');
  EmitOptions options{.title = flood, .subtitle = flood, .embed = true};
  options.flame.notes = options.flame.count_name = options.flame.font_family = flood;
  const Picture embedded(Emit(view, "flame", options));
  EXPECT_LT(embedded.svg.size(), 150'000);
  EXPECT_GT(embedded.boxes.size(), 20);
}

TEST(Flame, DifferenceShowsNewAndVanishedFrames) {
  const FlameDiff diff{.metric = {.name = "time", .unit = "milliseconds"},
                       .names = {{"main"}, {"old"}, {"added"}, {"steady"}, {"worse"}},
                       .nodes = {{},
                                 {.parent = 0, .name = 0},
                                 {.parent = 1, .name = 1, .before = 20, .verdict = Verdict::kGone},
                                 {.parent = 1, .name = 2, .after = 10.5, .verdict = Verdict::kNew},
                                 {.parent = 1, .name = 3, .before = 40, .after = 41},
                                 {1, 4, 20, 28.5, Verdict::kMore, 2}}};
  Output out;
  WriteFlame(MakeFlameTree(diff), {}, out);
  const Picture picture(out.Take());
  EXPECT_EQ(picture["worse"].tooltip,
            "worse (before 20.0 ms, after 28.5 ms; +8.50 ms ±2.00 ms, slower)");
  EXPECT_THAT(picture["worse"].labels, ElementsAre("worse", "+42.5%"));
  EXPECT_THAT(picture["old"].labels, ElementsAre("old", "gone"));
  EXPECT_THAT(picture["added"].labels, ElementsAre("added", "new"));
  EXPECT_NEAR(picture["old"].width, 1180 * 0.2, 1);
  EXPECT_EQ(picture["steady"].fill, picture["all"].fill);
  EXPECT_NE(picture["worse"].fill, picture["all"].fill);
  EXPECT_EQ(CostsOf(MakeFlameTree(diff, FlameSide::kAfter)).count("main;old"), 0);
}

TEST(Flame, PngAndPdfComeFromRsvgConvert) {
  const TempDir dir;
  dir.Write("in.folded", kProfile);
  const ProcessResult made = dir.Shell(
      "fg-convert in.folded -o a.png -o a.pdf && fg-convert in.folded -o b.pdf && cmp a.pdf b.pdf "
      "&& head -qc4 a.png a.pdf");
  EXPECT_EQ(made.out, "\x89PNG%PDF") << made.err;
  for (const char* file : {"c.png", "c.pdf"}) {
    const ProcessResult missing = dir.Shell(fmt::format(
        "ours=$(command -v fg-convert); PATH=/nowhere \"$ours\" in.folded -o {0} || ls {0}", file));
    EXPECT_THAT(missing.err, HasSubstr("needs rsvg-convert"));
    EXPECT_EQ(missing.out, "");
  }
}

TEST(Label, TheOwnNameSurvives) {
  const Ruler ruler(1, 1.0);
  const auto fit = [&](std::string_view name, double room) {
    const BriefName brief = MakeBriefName(name);
    const std::string whole = ruler.Whole(name, brief, room);
    return whole.empty() ? ruler.Cut(brief, room) : whole;
  };
  EXPECT_EQ(fit("std::map<int, a::B>::insert", 30), "std::map<int, a::B>::insert");
  EXPECT_EQ(fit("std::map<int, a::B>::insert", 20), "std::map::insert");
  EXPECT_EQ(fit("std::map<int, a::B>::insert", 12), "map::insert");
  EXPECT_EQ(fit("std::map<int, a::B>::insert", 5), "inse…");
  EXPECT_EQ(fit("std::map<int, a::B>::insert", 3), "");
  EXPECT_EQ(fit("app::sort::{lambda(int)#1}::operator()", 8), "sort::{…");
  EXPECT_EQ(fit("llvm::FunctionPassManager::run", 13), "…Manager::run");
  EXPECT_EQ(fit("net/http.(*conn).serve.func1", 12), "serve.func1");
  EXPECT_EQ(fit("slices.Sort[go.shape.int]", 6), "Sort");
  EXPECT_EQ(fit("work (site/app.py:12)", 8), "work");
  EXPECT_EQ(fit("java/util/HashMap.get", 12), "HashMap.get");
  EXPECT_EQ(fit("void java.util.TimSort.mergeLo(int, int)", 16), "TimSort.mergeLo");
  EXPECT_EQ(fit("<app::Grid<u8> as ops::Add>::add", 16), "app::Grid::add");
  EXPECT_EQ(fit("<app::Grid<u8> as ops::Add>::add", 10), "Grid::add");
  EXPECT_EQ(fit("<[u8; 4] as ops::Add>::add", 9), "add");
  EXPECT_EQ(fit("<fn() -> a::B as ops::Add>::add", 14), "…ps::Add>::add");
  EXPECT_EQ(fit("checksum.isra.0", 9), "checksum…");
  EXPECT_EQ(fit("[libc.so.6]", 6), "[libc…");
  EXPECT_EQ(fit("größenänderung", 5), "größ…");
}

TEST(PackedNumbers, DivideByTheirCommonFactor) {
  EXPECT_EQ(PackNumbers(std::vector<std::int64_t>{0, 1, 19, 20, 31, 32}), ")();AL_(");
  EXPECT_EQ(PackNumbers(std::vector<std::int64_t>{6, 0, 9}), "+*(+");
  EXPECT_EQ(PackNumbers({}), ")");
}

}  // namespace fg::flame_test
