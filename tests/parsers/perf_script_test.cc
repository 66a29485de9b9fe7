#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "model/metrics.h"
#include "tests/support.h"

namespace fg::perf_script_test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kHeader = "shop  7001    52.000100:        250 cpu-clock: \n";

std::string FrameText(std::string_view rest, std::uint64_t address = 0x1a2b) {
  return fmt::format("\t{:16x} {}\n", address, rest);
}

std::string Chain() {
  return FrameText("price+0x4 (/srv/shop)") + FrameText("main+0x9 (/srv/shop)", 0x2000) + "\n";
}

std::string OneSample() { return std::string(kHeader) + Chain(); }

const Thread& ThreadOfFirst(const Profile& profile) {
  return profile.threads[profile.stacks().samples.front().thread];
}

struct HeaderCase {
  const char* line;
  const char* comm;
  std::optional<std::int64_t> tid;
  const char* event;
  std::int64_t weight;
};

TEST(PerfScript, ReadsEveryShapeOfHeader) {
  const std::vector<HeaderCase> cases = {
      {"io pool 3  7001    52.000100:        250 cycles:u: ", "io pool 3", 7001, "cycles:u", 250},
      {"v1.2: gc 4  7001    52.000100:   9 faults: ", "v1.2: gc 4", 7001, "faults", 9},
      {"ace  7000/7001  [003]    52.000100123: cpu/event=0x3c/: ", "ace", 7001, "cpu/event=0x3c/",
       1},
      {":-1    -1 [000]    52.000100:   5 cycles: ", ":-1", -1, "cycles", 5},
      {"shop  7001 [001] K    2024-02-29 12:00:00.000001    52.000100:   5 cycles: ", "shop", 7001,
       "cycles", 5},
      {"shop  7001 [001]    52.000100: sched:sched_switch: prev_comm=a 1.500: b ==> next_pid=0",
       "shop", 7001, "sched:sched_switch", 1},
      {"db: log 12  7001 cycles: ", "db: log 12", 7001, "cycles", 1},
      {"shop 12  7001        250 cycles: ", "shop 12", 7001, "cycles", 250},
      {"shop        250 cycles: ", "shop", std::nullopt, "cycles", 250},
      {"cycles: ", "", std::nullopt, "cycles", 1},
      {" 7001    52.000100:        250 ", "", 7001, "samples", 250},
      {"shop  7001 ", "shop", 7001, "samples", 1},
      {"       250 ", "", std::nullopt, "samples", 250},
      {"", "", std::nullopt, "samples", 1},
  };
  for (const HeaderCase& want : cases) {
    SCOPED_TRACE(want.line);
    const std::string sample = want.line + ("\n" + Chain());
    const Profile profile = Read(sample + sample);
    EXPECT_EQ(StackCosts(profile), (Costs{{"main;price", 2 * want.weight}}));
    EXPECT_EQ(ThreadOfFirst(profile).name, want.comm);
    EXPECT_EQ(ThreadOfFirst(profile).tid, want.tid);
    EXPECT_EQ(profile.metrics[MetricId{0}].name, want.event);
    EXPECT_THAT(profile.notes, IsEmpty());
  }
}

TEST(PerfScript, SeparatesOddSymbolsFromOddPaths) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"(anonymous namespace)::Cart::operator()(int) const+0x1f (/srv/shop)",
       "(anonymous namespace)::Cart::operator()(int) const", "/srv/shop"},
      {"Ptr<Item>::operator->() (/srv/my apps (old)/a.so (deleted))", "Ptr<Item>::operator->()",
       "/srv/my apps (old)/a.so (deleted)"},
      {"net/http.(*conn).serve+0x3 (/srv/smile :)/shop)", "net/http.(*conn).serve",
       "/srv/smile :)/shop"},
      {"JS:*total (cart.js:3) (/tmp/perf-7.map)", "JS:*total (cart.js:3)", "/tmp/perf-7.map"},
      {"RegExp:a.b->c.d (/tmp/perf-7.map)", "RegExp:a.b->c.d", "/tmp/perf-7.map"},
      {"call<void (int)> (int)", "call<void (int)> (int)", ""},
      {"[unknown] (/lib/libz.so.1)", "[libz.so.1]", "/lib/libz.so.1"},
      {"[unknown] ([unknown])", "[unknown]", ""},
      {"([vdso])", "[vdso]", "[vdso]"},
  };
  for (const auto& [text, name, module] : cases) {
    const Profile profile = Read(std::string(kHeader) + FrameText(text));
    ASSERT_EQ(profile.functions.size(), 1U) << text;
    EXPECT_EQ(profile.functions[FunctionId{0}].name, name);
    EXPECT_EQ(profile.modules[profile.functions[FunctionId{0}].module].path, module);
  }
}

TEST(PerfScript, SplitsArrowsOnlyInJavaJitNames) {
  const Profile profile = Read(std::string(kHeader) +
                               FrameText("Lshop/Cart;::sum->Lshop/Item;::price (/tmp/perf-7.map)") +
                               FrameText("a::b->c::d (/srv/shop)"));
  EXPECT_EQ(StackCosts(profile), (Costs{{"a::b->c::d;Lshop/Cart;::sum;Lshop/Item;::price", 250}}));
  EXPECT_TRUE(
      profile.frames[profile.stacks().nodes[profile.stacks().samples[0].stack].frame].inlined);
}

TEST(PerfScript, InlinedFunctionIsTheSameAsItsOutOfLineCopy) {
  const Profile profile = Read(std::string(kHeader) + FrameText("price+0x9 (inlined)") +
                               FrameText("main+0x9 (/srv/shop)") + "\n" + OneSample());
  EXPECT_EQ(profile.functions.size(), 2U);
  EXPECT_EQ(StackCosts(profile), (Costs{{"main;price", 500}}));
}

TEST(PerfScript, KeepsSourceLinesOnRequest) {
  const std::string text = std::string(kHeader) + FrameText("price+0x9") +
                           "  cart.h:12 (inlined)\n" + FrameText("main+0x9 (/srv/shop)") +
                           "  shop[1a2b]\n\n";
  const Profile profile = Read(text, "", {.detail = {.lines = true}});
  const Frame& leaf =
      profile.frames[profile.stacks().nodes[profile.stacks().samples[0].stack].frame];
  EXPECT_EQ(profile.files[leaf.file], "cart.h");
  EXPECT_EQ(leaf.line, 12U);
  EXPECT_TRUE(leaf.inlined);
  EXPECT_THAT(profile.notes, IsEmpty());
}

TEST(PerfScript, AllOnesFrameMarksACutStack) {
  const Profile profile = Read(OneSample() + std::string(kHeader) + FrameText("price (/srv/shop)") +
                               FrameText("[unknown] ([unknown])", UINT64_MAX));
  EXPECT_EQ(StackCosts(profile), (Costs{{"main;price", 250}, {"price", 250}}));
  EXPECT_EQ(CutCostOf(profile, MetricId{0}), 250);
}

TEST(PerfScript, SampleWithNoFramesStillCounts) {
  EXPECT_EQ(StackCosts(Read(std::string(kHeader) + "\n" + OneSample())),
            (Costs{{"[unknown]", 250}, {"main;price", 250}}));
}

TEST(PerfScript, HybridCoresAreSummedByDefault) {
  const Profile profile = Read("shop 1 1.000000: 3 cpu_atom/cycles/P:\n" + Chain() +
                               "shop 1 2.000000: 4 cpu_core/cycles/P:\n" + Chain());
  EXPECT_EQ(StackCosts(profile), (Costs{{"main;price", 7}}));
  EXPECT_EQ(StackCosts(profile, "cycles"), (Costs{{"main;price", 7}}));
  EXPECT_EQ(StackCosts(profile, "cpu_core/cycles/"), (Costs{{"main;price", 4}}));
}

TEST(PerfScript, PassesOnLostSamplesAndPerfsMessages) {
  const Profile profile =
      Read(OneSample() + "shop  7001    52.1000000: PERF_RECORD_LOST lost 31\n" +
               "Failed to open /srv/gone.so, continuing without symbols\n" + OneSample(),
           "perf", {.strict = true});
  EXPECT_EQ(SampleCountOf(profile, MetricId{0}), 2);
  EXPECT_EQ(profile.info.lost_samples, 31);
  EXPECT_THAT(profile.notes, ElementsAre(HasSubstr("input:6: perf said")));
}

TEST(PerfScript, FramesUnderADamagedHeaderJoinNoOtherSample) {
  const std::string text = OneSample() + "sh#@!\n" + Chain() + OneSample();
  const Profile profile = Read(text);
  EXPECT_EQ(StackCosts(profile), (Costs{{"main;price", 500}}));
  EXPECT_THAT(profile.notes, ElementsAre(HasSubstr("input:5: neither")));
  EXPECT_THAT(ReadError(text, "perf", {.strict = true}), HasSubstr("input:5:"));
}

TEST(PerfScript, InputCutAnywhereInventsNoFunctionOrEvent) {
  const std::string whole = OneSample() + OneSample() + OneSample();
  for (std::size_t size = 2 * OneSample().size(); size < whole.size(); ++size) {
    const Profile profile = Read(whole.substr(0, size));
    EXPECT_EQ(profile.metrics.size(), 1U) << size;
    for (const Function& function : profile.functions) {
      EXPECT_THAT((std::vector<std::string>{"main", "price", "[unknown]"}), Contains(function.name))
          << size;
    }
  }
}

TEST(PerfScript, RecordingWithNoSamplesSaysSo) {
  EXPECT_THAT(ReadError("# ========\n# perf version : 6.1\n# ========\n#\n"),
              HasSubstr("no samples"));
}

/// A few megabytes, so that it spans many chunks. Fills `expected` as it goes.
std::string RandomRecording(Costs& expected) {
  std::mt19937 random(7);
  std::string text;
  for (int sample = 0; sample < 9000; ++sample) {
    const std::int64_t period = 1 + random() % 9;
    text += fmt::format("pool {} {:5} {}.000001: {:10} cycles: \n", random() % 3, random() % 40,
                        sample, period);
    std::string stack;
    for (auto depth = 1 + random() % 7; depth > 0; --depth) {
      // Lines of one address and length that differ in a single byte, at any place.
      std::string name(1 + random() % 3 * 70, 'f');
      name[random() % name.size()] = 'g';
      text += FrameText(name + " (/srv/shop)", random() % 4);
      stack.insert(0, stack.empty() ? name : name + ";");
    }
    text += sample % 1000 == 0 ? "\nstray words\n" : "\n";
    expected[stack] += period;
  }
  return text;
}

TEST(PerfScript, AnyNumberOfThreadsGivesTheSameProfile) {
  Costs expected;
  const std::string text = RandomRecording(expected);
  const Profile serial = Read(text, "perf", {.detail = {.timeline = true}, .jobs = 1});
  EXPECT_TRUE(StackCosts(serial) == expected);
  for (const int jobs : {2, 5}) {
    EXPECT_TRUE(Read(text, "perf", {.detail = {.timeline = true}, .jobs = jobs}) == serial);
  }
  // A comment in front moves the boundary of every chunk.
  const Profile shifted =
      Read("#" + std::string(50'000, '=') + "\n" + text, "perf", {.detail = {.timeline = true}});
  EXPECT_TRUE(shifted.stacks() == serial.stacks());
}

TEST(PerfScript, IsDetectedWithOnlyCommandTimeAndEvent) {
  const Profile profile = Read(
      "             app 27035.112556: cpu-clock:ppp: \n"
      "          wk 1:a 27035.115130: cpu-clock:ppp: \n");
  EXPECT_EQ(StackCosts(profile, "cpu-clock"), (Costs{{"[unknown]", 2}}));
}

TEST(PerfScript, RawEventsStayApart) {
  for (const char* time : {"10.000001: ", ""}) {
    const Profile profile = Read(
        fmt::format("a 1/1 {0}5 raw 0x1c2: \n\t1 f (/a)\n\na 1/1 {0}7 raw 0x3c:u: \n\t1 g (/a)\n",
                    time),
        "perf");
    EXPECT_EQ(StackCosts(profile, "raw 0x1c2"), (Costs{{"f", 5}}));
    EXPECT_EQ(StackCosts(profile, "raw 0x3c"), (Costs{{"g", 7}}));
  }
}

TEST(PerfScript, SimpleperfsTracingDataIsNoFrame) {
  const std::string sample =
      "app\t12/13 [001] 10.000001: 1 syscalls:sys_enter_read:\n\t      7b12 read (/a)\n"
      "\t      7b13 main (/a)\n\ttracing data:\n\t\tfd : 3\n\t\tcount : 9\n\n";
  EXPECT_EQ(StackCosts(Read(sample + sample, "", {.strict = true})), (Costs{{"main;read", 2}}));
}

}  // namespace fg::perf_script_test
