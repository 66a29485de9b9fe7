#include "model/facts.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "model/builder.h"
#include "tests/support.h"

namespace fg::facts_test {

using testing::HasSubstr;

TEST(Facts, AreJudgedOnlyWhereNobodyStatesThem) {
  ProfileBuilder out;
  const Profile& profile = out.profile();
  EXPECT_EQ(profile.modules[out.AddModule("/usr/lib/libz.so.1")].kind, ModuleKind::kLibrary);
  EXPECT_EQ(profile.modules[out.AddModule("/tmp/perf-7.map")].kind, ModuleKind::kJit);
  EXPECT_EQ(JudgeModule("/home/me/.nvm/v20/bin/node"), ModuleKind::kLibrary);
  EXPECT_EQ(JudgeModule("/home/me/.pyenv/bin/python3.12"), ModuleKind::kLibrary);
  EXPECT_EQ(JudgeModule("/home/me/build/node_server"), ModuleKind::kOwn);
  const ModuleId stated = out.AddModule({.path = "/opt/filter", .kind = ModuleKind::kKernel});
  EXPECT_EQ(out.AddModule("/opt/filter"), stated);
  EXPECT_EQ(profile.modules[stated].kind, ModuleKind::kKernel);

  EXPECT_EQ(profile.functions[out.AddFunction("_ZN4demo3putEi")].language, Language::kCpp);
  EXPECT_EQ(profile.functions[out.AddFunction("_ZN4demo3put17h0123456789abcdefE")].language,
            Language::kRust);
  EXPECT_EQ(profile.functions[out.AddFunction("work (app.py:12)")].language, Language::kPython);
  EXPECT_EQ(profile.functions[out.AddFunction("work(int)")].language, Language::kUnknown);

  EXPECT_EQ(JudgeMetric({"cpu-clock:pppH", "nanoseconds"}), MetricKind::kCpu);
  EXPECT_EQ(JudgeMetric({"inuse_space", "bytes"}), MetricKind::kMemory);
  EXPECT_EQ(JudgeMetric({"delay", "nanoseconds"}), MetricKind::kWait);
  EXPECT_EQ(JudgeMetric({"weight", "count"}), MetricKind::kUnknown);
  EXPECT_EQ(JudgeMetric({.name = "cpu", .kind = MetricKind::kCount}), MetricKind::kCount);
}

TEST(Facts, AMarkedFrameIsOfTheSameFunctionAndKeepsItsMark) {
  constexpr std::string_view kStacks = "main;f 1\nmain;f_[k] 2\nmain;g_[j];h_[i] 4\n";
  const Profile profile = Read(kStacks, "folded");
  EXPECT_EQ(profile.functions.size(), 4);
  EXPECT_EQ(SelfCosts(profile), (Costs{{"f", 3}, {"h", 4}}));
  EXPECT_EQ(Emit(ViewOf(profile), "folded"), kStacks);
  EXPECT_EQ(Emit(ViewOf(Read(Emit(ViewOf(profile), "native"))), "folded"), kStacks);
}

TEST(Facts, AllSurviveAnFgsFile) {
  ProfileBuilder out;
  const ModuleId module = out.AddModule({"/opt/app", "ab12", ModuleKind::kLibrary, true});
  const FunctionId function = out.AddFunction(
      {.name = "f", .module = module, .language = Language::kGo, .origin = ModuleKind::kJit});
  const MetricId metric = out.AddMetric({.name = "hits",
                                         .unit = "events",
                                         .kind = MetricKind::kWait,
                                         .more_is_worse = false,
                                         .period = 7});
  const ThreadId thread = out.AddThread({"app", 1, 2});
  out.AddSample({out.AddStack(kRootStack, out.AddFrame({.function = function})), thread, metric,
                 false, 7, 1});
  out.info() = {
      .host = "box", .start_time = 5, .elapsed = 6, .exit_code = 0, .exit_signal = 11, .inputs = 3};
  out.activity() = {{{1, "app -v"}},
                    {{thread, 3, {}}},
                    {{thread, ThreadState::kRunnable, 4, 5}},
                    {{thread, "frame", 6}},
                    {{thread, "heap", "bytes", 7, -8, 1}}};
  out.Report(DiagnosticCode::kLostEvents, "some were lost", 9, {.line = 4, .byte = 80});
  out.Note("a plain note");
  const Profile profile = std::move(out).Finish();
  EXPECT_TRUE(Read(Emit(ViewOf(profile), "native"), "native", {.detail = {true, true, true}}) ==
              profile);
}

TEST(Diagnostics, EachCodeHasItsRowAndEachLossShows) {
  std::set<std::string_view> names;
  for (const DiagnosticKind& kind : DiagnosticKinds()) {
    EXPECT_EQ(&KindOf(kind.code), &kind) << kind.name;
    EXPECT_TRUE(names.insert(kind.name).second) << kind.name;
    EXPECT_EQ(kind.advice.empty(), kind.code == DiagnosticCode::kNote) << kind.name;
    const bool shows = !kind.face.empty() || kind.code == DiagnosticCode::kLostSamples;
    EXPECT_EQ(shows, kind.severity == Severity::kDataLoss) << kind.name;
  }
}

TEST(Diagnostics, SkippedRecordsAreCountedInJsonAndOnEveryFace) {
  std::string text;
  for (int i = 0; i < 5; ++i)
    text += "main;a 1\nmain;b 1\nmain;c 1\nmain;d 1\nmain;e 1\nmain;damaged\n";
  const View view = ViewOf(Read(Emit(ViewOf(Read(text, "folded")), "native")));
  EXPECT_THAT(
      Emit(view, "json"),
      AllOf(
          HasSubstr(R"("diagnostics":[{"code":"damaged-record","severity":"data-loss","count":5,)"),
          HasSubstr(R"("line":6,)")));
  for (const char* type : {"flame", "dot", "graph", "html", "top", "tree", "info", "chrome"}) {
    EXPECT_THAT(Emit(view, type), HasSubstr("5 damaged records skipped")) << type;
  }
  EXPECT_THAT(Emit(ViewOf(Read("main;a 1\n", "folded")), "json"), HasSubstr(R"("diagnostics":[])"));
}

}  // namespace fg::facts_test
