#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "analysis/diff/comparison.h"
#include "analysis/diff/selection.h"
#include "analysis/diff/stable_name.h"
#include "analysis/diff/stack_diff.h"
#include "base/text.h"
#include "tests/support.h"

namespace fg::diff_identity_test {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using Names = std::vector<std::pair<std::string_view, std::string_view>>;

TEST(StableName, DropsWhatABuildAdds) {
  for (const auto& [name, stable] : Names{
           {"parse.isra.0", "parse"},
           {"parse.constprop.1.part.0.cold", "parse"},
           {"parse.llvm.8214378", "parse"},
           {"parse(int) [clone .constprop.0] [clone .cold]", "parse(int)"},
           {"parse(int) (.cold.1)", "parse(int)"},
           {"name[abi:cxx11](int)", "name(int)"},
           {"memcpy@@GLIBC_2.14", "memcpy"},
           {"app::run::h0123456789abcdef", "app::run"},
           {"core[846817f741e54dfd]::fmt::write", "core::fmt::write"},
           {"JS:*fib /a.js:1:13", "JS:fib /a.js:1:13"},
           {"LazyCompile:~fib /a.js:1", "JS:fib /a.js:1"},
           {"App.Fib(int32)[OptimizedTier1]", "App.Fib(int32)"},
           {"App$$Lambda$7/0x0000000800c01234.run_[j]", "App$$Lambda$7.run"},
       }) {
    EXPECT_EQ(StableName(name), stable);
  }
}

TEST(StableName, LeavesOtherNamesAlone) {
  for (const std::string_view name : {"Function::call", "memcpy@plt", "text.part", "main.clone",
                                      "operator[]", "app::hash", ".cold", "work (app.py:12)"}) {
    EXPECT_EQ(StableName(name), name);
  }
}

TEST(NameFamily, JoinsTheSpellingsOfCompilers) {
  for (const auto& [one, other] : Names{
           {"main::{lambda(int)#2}::operator()(int) const", "main::$_1::operator()"},
           {"sort<f(int)::{lambda(auto:1&, auto:2&)#1}>", "sort<f(int)::$_0>"},
           {"f()::'lambda0'(void (*)(int))::operator()",
            "f()::{lambda(void (*)(int))#2}::operator()"},
           {"std::__cxx11::list<A<int> >::sort", "std::__1::list<A<int>>::sort"},
           {"app::run::{{closure}}", "app::run::{closure#1}"},
           {"int app.Grid.get(int)", "long app.Grid.get(long)"},
           {"main.serve.func1", "main.serve.func3"},
           {"work (/v1/app.py:12)", "work (/v2/app.py:14)"},
       }) {
    EXPECT_EQ(NameFamily(one), NameFamily(other));
  }
  EXPECT_NE(NameFamily("Matrix<float>::mul"), NameFamily("Matrix<double>::mul"));
  EXPECT_NE(NameFamily("work (a.py:12)"), NameFamily("work (b.py:12)"));
}

Comparison CompareTexts(std::string_view before, std::string_view after,
                        const DiffOptions& options = {}) {
  return CompareProfiles({Read(before)}, {Read(after)}, options).comparison();
}

/// The functions that are not the same.
std::map<std::string, std::string_view> Changes(const Comparison& comparison) {
  std::map<std::string, std::string_view> changes;
  for (const FunctionDiff& function : comparison.functions) {
    if (function.verdict == Verdict::kSame) continue;
    changes[comparison.NameOf(function.function)] = comparison.words.Key(function.verdict);
  }
  return changes;
}

/// `count` samples of perf script. `stack` is as in "main app;init libc.so", from the root.
std::string Perf(std::string_view command, std::string_view stack, int count) {
  std::string frames;
  for (std::string_view frame : Split(stack, ';')) {
    const std::string_view module = TakeLastWord(frame);
    frames.insert(0, fmt::format("\t1 {} (/build/{})\n", Trim(frame), module));
  }
  std::string text;
  for (int i = 0; i < count; ++i)
    text += fmt::format("{} 7 1.0: 1000 cpu-clock:\n{}\n", command, frames);
  return text;
}

TEST(Identity, ClonesAreOneFunctionAndCountOnceAStack) {
  const Comparison comparison =
      CompareTexts("main;f;f.part.0 600\nmain;f.cold 400\n", "main;f 1000\n");
  EXPECT_EQ(comparison.functions.size(), 2);
  EXPECT_EQ(comparison.matched, 1);
  EXPECT_THAT(Changes(comparison), IsEmpty());
}

TEST(Identity, LambdasPairByWhatTheyCallNotByTheirNumbers) {
  constexpr std::string_view kBefore =
      "main;main::{lambda()#1}::operator();a 900\nmain;main::{lambda()#2}::operator();b 100\n";
  EXPECT_THAT(Changes(CompareTexts(
                  kBefore, "main;main::$_1::operator();a 900\nmain;main::$_0::operator();b 100\n")),
              IsEmpty());
  EXPECT_THAT(Changes(CompareTexts(kBefore,
                                   "main;main::{lambda()#1}::operator();c 100\n"
                                   "main;main::{lambda()#2}::operator();a 900\n"
                                   "main;main::{lambda()#3}::operator();b 100\n")),
              ElementsAre(Pair("c", "new"), Pair("main::{lambda()#1}::operator()", "new")));
}

TEST(Identity, ATemplateOfALambdaPairsHoweverItsArgumentsAreSpelled) {
  EXPECT_EQ(NameFamily("std::sort<It<int*, std::vector<int> >, order()::<lambda(int, int)> >"),
            NameFamily("void std::sort<It<int*, std::vector<int, std::allocator<int> > >, "
                       "order()::$_0>(int*, order()::$_0)"));
  EXPECT_NE(NameFamily("std::sort<int*, order()::$_0>"),
            NameFamily("std::sort<int*, rank()::$_0>"));
}

TEST(Identity, ALambdaWithNoNumberStandsForAllOfItsFunction) {
  constexpr std::string_view kLumped =
      "main;call<main(int, char**)::<lambda()>&>;a 900\n"
      "main;call<main(int, char**)::<lambda()>&>;b 800\n";
  constexpr std::string_view kApart = "main;call<main::$_0&>;a 900\nmain;call<main::$_1&>;b 800\n";
  for (const Comparison& comparison :
       {CompareTexts(kLumped, kApart), CompareTexts(kApart, kLumped)}) {
    EXPECT_THAT(Changes(comparison), IsEmpty());
    std::multiset<std::string> names;
    for (const FunctionId id : comparison.functions.ids()) names.insert(comparison.NameOf(id));
    EXPECT_THAT(names, ElementsAre("a", "b", "call<main(int, char**)::<lambda()>&>", "main"));
  }
}

TEST(Identity, SurvivesAnotherBinaryName) {
  const Comparison perf = CompareTexts(Perf("v1", "main v1;[unknown] v1;init libz.so.1.2", 99),
                                       Perf("v2", "main v2;[unknown] v2;init libz.so.1.3", 99));
  EXPECT_EQ(perf.functions.size(), 4);  // With the command.
  EXPECT_THAT(Changes(perf), IsEmpty());
  EXPECT_THAT(Changes(CompareTexts("v1;main;[v1] 500\n", "v2;main;[v2] 500\n")), IsEmpty());
}

TEST(Identity, NamesakesInTwoModulesStayApart) {
  const auto profile = [](int in_a, int in_b) {
    return Perf("app", "main app;init a.so", in_a) + Perf("app", "main app;init b.so", in_b);
  };
  const Comparison comparison = CompareTexts(profile(200, 20), profile(20, 200));
  std::multiset<Verdict> verdicts;
  for (const FunctionDiff& function : comparison.functions) {
    if (comparison.NameOf(function.function) == "init") verdicts.insert(function.verdict);
  }
  EXPECT_THAT(verdicts, ElementsAre(Verdict::kMore, Verdict::kLess));
}

TEST(Identity, AFunctionThatReplacesAnotherIsNotIt) {
  const Comparison comparison =
      CompareTexts("main;old;hash 300\nmain;old 100\n", "main;fresh;hash 300\nmain;fresh 100\n");
  EXPECT_THAT(Changes(comparison), ElementsAre(Pair("fresh", "new"), Pair("old", "gone")));
  EXPECT_EQ(comparison.matched, 0.75);
}

TEST(Identity, ExactNamesAndMaskedAddresses) {
  constexpr std::string_view kBefore = "main;f.isra.0 500\nmain;stub_0x12ab 500\n";
  constexpr std::string_view kAfter = "main;f 500\nmain;stub_0x99 500\n";
  EXPECT_THAT(Changes(CompareTexts(kBefore, kAfter, {.exact_names = true, .strip_hex = true})),
              ElementsAre(Pair("f", "new"), Pair("f.isra.0", "gone")));
}

TEST(Inlining, AFunctionWhoseCostMovedToItsCallerHasNotGone) {
  constexpr std::string_view kApart =
      "main;work 300\nmain;work;step 500\nmain;work;step;hash 400\n";
  constexpr std::string_view kInlined = "main;work 800\nmain;work;hash 400\n";
  EXPECT_THAT(Changes(CompareTexts(kApart, kInlined)), IsEmpty());
  EXPECT_THAT(Changes(CompareTexts(kInlined, kApart)), IsEmpty());
}

TEST(Inlining, ARegressionShowsThroughIt) {
  EXPECT_THAT(Changes(CompareTexts("main;wrap;hash 400\n", "main;hash 900\n")),
              ElementsAre(Pair("hash", "slower"), Pair("main", "slower")));
}

TEST(Inlining, NoiseInALargeCallerDoesNotExplainAGoneFunction) {
  EXPECT_THAT(Changes(CompareTexts("main 10000\nmain;check 200\n", "main 10150\n")),
              ElementsAre(Pair("check", "gone")));
}

TEST(Inlining, AStraySampleProvesNothing) {
  const Comparison comparison =
      CompareTexts("main 90\nmain;rare;hash 1\n", "main 90\nmain;hash 1\n");
  EXPECT_TRUE(std::ranges::none_of(comparison.functions, &FunctionDiff::inlined));
}

TEST(Selection, PrefersWhereAChangeAroseToCallersOfEverything) {
  const auto profile = [](int hash) {
    return fmt::format("start;main;run;parse;hash {}\nstart;main;run;draw 4000\n", hash);
  };
  const Comparison comparison = CompareTexts(profile(1000), profile(6000));
  const Table<FunctionId, bool> keep = ChooseFunctions(comparison, 0, 3);
  std::set<std::string> kept;
  for (const FunctionId id : keep.ids()) {
    if (keep[id]) kept.insert(comparison.NameOf(id));
  }
  EXPECT_THAT(kept, ElementsAre("draw", "hash", "parse"));
}

TEST(Inlining, AnUnqualifiedInlinedNamePairsWithTheWholeOne) {
  EXPECT_EQ(CompareTexts("main;Grid::fill 500\n", "main;fill 500\n").matched, 1);
}

TEST(Inlining, AChainOfUnscopedNamesPairsWithTheOnlyNamesThatEndSo) {
  constexpr std::string_view kScoped =
      "main;std::sort<a::B>;std::order<a::B>;std::swap<a::B> 500\n";
  constexpr std::string_view kUnscoped = "main;sort<a::B>;order<a::B>;swap<a::B> 500\n";
  EXPECT_THAT(Changes(CompareTexts(kScoped, kUnscoped)), IsEmpty());
  EXPECT_THAT(Changes(CompareTexts(kUnscoped, kScoped)), IsEmpty());
  EXPECT_LT(CompareTexts("x;a::f<int> 500\ny;b::f<int> 500\n", "z;f<int> 500\n").matched, 0.1);
}

TEST(StackDiff, ShortensOnlyChainsThatAreTooNarrowToShow) {
  const Comparison comparison =
      CompareTexts("main;a;b 900\nmain;x;y;z 3\n", "main;a;b 900\nmain;x;y;z 5\n");
  const auto frames = [&](std::size_t most_shown) {
    const StackDiff diff =
        DiffStacks(comparison, ChooseFunctions(comparison, 0, 0), {}, most_shown);
    std::string text;
    for (std::size_t i = 1; i < diff.nodes.size(); ++i) {
      const StackDiff::Node& node = diff.nodes[i];
      text +=
          fmt::format("{}>{}:{} ", node.parent, comparison.NameOf(node.function), node.self.after);
    }
    return text;
  };
  EXPECT_EQ(frames(2), "0>main:0 1>a:0 2>b:900 1>x:5 ");
  EXPECT_EQ(frames(3), "0>main:0 1>a:0 2>b:900 1>x:0 4>y:0 5>z:5 ");
}

TEST(StackDiff, ShowsAChangeThatIsSpreadOverSmallFrames) {
  Sides<std::string> folded;
  for (int i = 0; i < 50; ++i) {
    folded.before += fmt::format("main;f{};hash 10\n", i);
    folded.after += fmt::format("main;f{};hash 16\n", i);
  }
  const Comparison comparison = CompareTexts(folded.before, folded.after);
  for (const StackDiff::Node& node :
       DiffStacks(comparison, ChooseFunctions(comparison, 0, 0)).nodes) {
    const bool is_caller =
        node.function != kNoFunction && comparison.NameOf(node.function)[0] == 'f';
    EXPECT_EQ(node.verdict, is_caller ? Verdict::kSame : Verdict::kMore);
  }
}

TEST(Identity, LinesThatMovedPairInTheirOrder) {
  constexpr std::string_view kBefore = "main;f (a.py:10) 3000\nmain;f (a.py:11) 1000\n";
  constexpr std::string_view kMoved = "main;f (a.py:11) 3000\nmain;f (a.py:12) 1000\n";
  EXPECT_THAT(Changes(CompareTexts(kBefore, kMoved)), IsEmpty());
  EXPECT_THAT(Changes(CompareTexts(kMoved, kBefore)), IsEmpty());
  // A stray sample keeps the old first line alive.
  EXPECT_THAT(Changes(CompareTexts(kBefore, std::string(kMoved) + "main;f (a.py:10) 1\n")),
              IsEmpty());
  EXPECT_THAT(Changes(CompareTexts(kBefore, "main;f (a.py:11) 3000\nmain;f (a.py:12) 3000\n")),
              ElementsAre(Pair("f (a.py:12)", "slower"), Pair("main", "slower")));
  EXPECT_THAT(Changes(CompareTexts(kBefore, kMoved, {.exact_names = true})),
              testing::Contains(Pair("f (a.py:11)", "slower")));
}

TEST(Identity, LinesThatStayedKeepTheirNames) {
  constexpr std::string_view kBefore = "f (a.py:10) 1000\nf (a.py:11) 10\n";
  EXPECT_THAT(Changes(CompareTexts(kBefore, "f (a.py:10) 950\nf (a.py:11) 9000\nf (a.py:12) 1\n")),
              ElementsAre(Pair("f (a.py:11)", "slower")));
  EXPECT_THAT(Changes(CompareTexts(kBefore, "f (a.py:5) 1000\n" + std::string(kBefore))),
              ElementsAre(Pair("f (a.py:5)", "new")));
  EXPECT_THAT(Changes(CompareTexts(kBefore, "f (a.py:10) 10\nf (a.py:11) 1000\n")),
              ElementsAre(Pair("f (a.py:10)", "faster"), Pair("f (a.py:11)", "slower")));
}

TEST(Identity, AScriptsTopLevelStaysWhileItsFunctionsMove) {
  const auto profile = [](int line) {
    return fmt::format(
        "(anonymous a.js:1);(anonymous a.js:{}:21) 4500\n"
        "(anonymous a.js:1);(anonymous a.js:{}:21) 900\n",
        line, line + 1);
  };
  const Comparison comparison = CompareTexts(profile(1), profile(2));
  EXPECT_THAT(Changes(comparison), IsEmpty());
  EXPECT_EQ(comparison.functions.size(), 3);
}

}  // namespace fg::diff_identity_test
