#include "model/sum.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/builder.h"
#include "model/metrics.h"
#include "model/names/module_name.h"
#include "tests/support.h"

namespace fg::sum_test {

/// Where one function called `burn` is.
struct Burn {
  std::string module;
  std::string build_id;
  std::string file;
};

Profile RunOf(const std::vector<Burn>& burns, std::string_view event = "cpu-clock") {
  ProfileBuilder out;
  const MetricId metric = out.AddMetric(PerfEventMetric(event, true));
  for (const Burn& burn : burns) {
    const FunctionId function =
        out.AddFunction("burn", out.AddModule(burn.module, burn.build_id), out.AddFile(burn.file));
    const FrameId frame =
        out.AddFrame({.function = function, .address_kind = AddressKind::kLinked, .address = 16});
    out.AddSample({.stack = out.AddStack(kRootStack, frame), .metric = metric, .value = 1});
  }
  return std::move(out).Finish();
}

Profile Sum(std::vector<Profile> profiles, bool keep_builds_apart = false) {
  ProfileSum sum(keep_builds_apart);
  for (Profile& profile : profiles) sum.Add(profile);
  return std::move(sum).Finish();
}

std::size_t Functions(const std::vector<Burn>& a, const std::vector<Burn>& b, bool apart = false) {
  return Sum({RunOf(a), RunOf(b)}, apart).functions.size();
}

TEST(SumIdentity, OneFunctionIsOneWhereverItRan) {
  EXPECT_EQ(Functions({{"/a/app", "11"}}, {{"/b/renamed", "11"}}), 1);
  EXPECT_EQ(Functions({{"/a/app"}}, {{"/b/app"}}), 1);
  EXPECT_EQ(Functions({{"/lib/libx.so.1"}}, {{"/usr/lib/libx-2.3.so"}}), 1);
  EXPECT_EQ(Functions({{"/tmp/perf-1.map"}, {"/tmp/perf-2.map"}}, {{"/tmp/perf-3.map"}}), 1);
  EXPECT_EQ(Functions({{"/a/app", "", "/a/burn.c"}}, {{"/b/app", "", "/b/burn.c"}}), 1);
  EXPECT_EQ(Functions({{"/a/app"}}, {{"/a/app", "", "/a/burn.c"}}), 1);
}

TEST(SumIdentity, WhatAnInputTellsApartStaysApart) {
  EXPECT_EQ(Functions({{"/a/app"}}, {{"/a/other"}}), 2);
  EXPECT_EQ(Functions({{"/a/libx.so"}, {"/b/libx.so"}}, {{"/b/libx.so"}, {"/a/libx.so"}}), 2);
  EXPECT_EQ(Functions({{"/b/libx.so"}}, {{"/a/libx.so"}, {"/b/libx.so"}}), 2);
  EXPECT_EQ(Functions({{"/app", "", "/a/x.c"}, {"/app", "", "/a/y.c"}},
                      {{"/app", "", "/b/y.c"}, {"/app", "", "/b/x.c"}}),
            2);
  EXPECT_EQ(Functions({{"/app", "", "net/util.c"}, {"/app", "", "db/util.c"}},
                      {{"/app", "", "db/util.c"}}),
            2);
  EXPECT_EQ(Functions({{"", "", "net/__init__.py"}}, {{"", "", "db/__init__.py"}}), 2);
}

TEST(SumIdentity, OtherBuildsSumByNameWithANoteUnlessAskedApart) {
  for (const char* second : {"/a/app", "/b/app"}) {
    const Profile sum = Sum({RunOf({{"/a/app", "11"}}), RunOf({{second, "22"}})});
    EXPECT_EQ(sum.functions.size(), 1);
    EXPECT_EQ(sum.diagnostics.at(0).code, DiagnosticCode::kMixedBuilds);
    EXPECT_EQ(sum.frames[FrameId{1}].address_kind, AddressKind::kNone);
    EXPECT_EQ(Functions({{"/a/app", "11"}}, {{second, "22"}}, true), 2);
  }
  EXPECT_EQ(Functions({{"/a/app", "11"}}, {{"/b/app", "11"}}, true), 1);
}

TEST(SumIdentity, GeneratedCodeGoesByItsRuntime) {
  const auto on = [](const char* runtime, const char* map) {
    return std::vector<Burn>{{runtime}, {map}};
  };
  EXPECT_EQ(Functions(on("/bin/node", "/tmp/perf-1.map"), on("/bin/node", "/tmp/perf-2.map")), 2);
  EXPECT_EQ(Functions(on("/bin/node", "/tmp/perf-1.map"), on("/jdk/libjvm.so", "/tmp/perf-1.map")),
            4);
}

TEST(SumIdentity, ANameWithoutArgumentsJoinsItsOnlyOverload) {
  const auto run = [](std::initializer_list<const char*> names) {
    std::string text;
    for (const char* name : names)
      text += std::string("app 1 1.0: 1 cycles:\n\t1 ") + name + "+0x1 (/app)\n\n";
    return Read(text, "perf");
  };
  EXPECT_EQ(
      SelfCosts(Sum({run({"burn", "put", "operator()"}), run({"_Z4burni", "_Z3puti", "_Z3putl"})})),
      (Costs{{"_Z4burni", 2}, {"put", 1}, {"operator()", 1}, {"_Z3puti", 1}, {"_Z3putl", 1}}));
}

TEST(SumIdentity, ModifiersMakeNoOtherMetric) {
  const auto sum_of = [](const char* a, const char* b) {
    return Sum({RunOf({{"/app"}}, a), RunOf({{"/app"}}, b)});
  };
  for (const char* other : {"cpu-clock:pppH", "cpu-clock:u", "task-clock:uppp"}) {
    EXPECT_EQ(TotalOf(sum_of("cpu-clock", other), MetricId{0}), 2) << other;
  }
  for (const char* other : {"cycles:k", "instructions:u"}) {
    const Profile sum = sum_of("cycles:u", other);
    EXPECT_EQ(TotalOf(sum, MetricId{0}), 1) << other;
    EXPECT_THAT(sum.notes,
                testing::Contains(testing::HasSubstr("1 of 2 inputs did not record cycles:u")));
  }
}

TEST(SumIdentity, ModuleNamesLoseOnlyWhatChanges) {
  EXPECT_EQ(StableModuleName("/lib/libc-2.31.so (deleted)"), "libc.so");
  EXPECT_EQ(StableModuleName("/lib/libssl.so.3.0"), "libssl.so");
  EXPECT_EQ(StableModuleName("/jit/jitted-12-345.so"), "jitted.so");
  EXPECT_EQ(StableModuleName("/bin/net.socket"), "net.socket");
  EXPECT_EQ(StableModuleName("/bin/gcc-12"), "gcc-12");
}

}  // namespace fg::sum_test
