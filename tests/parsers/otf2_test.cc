// Traces that the OTF2 library writes, against what they were made of and against otf2-print.
#include <fmt/format.h>
#include <otf2/otf2.h>

#include <filesystem>
#include <functional>

#include "base/descriptor.h"
#include "fgkit/read.h"
#include "tests/parsers/fixtures.h"

namespace fg::otf2_test {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// Each is a string, and the first three are regions too.
enum Name : std::uint32_t { kMain, kSolve, kSend, kFile, kThread, kRank, kCycles, kPower, kTimer };
constexpr std::uint64_t kStart = 7'000'000'000'000'000;  ///< A tick is half a nanosecond.
constexpr std::uint32_t kNothing = OTF2_UNDEFINED_UINT32;

struct Events {
  void Enter(std::uint64_t time, std::uint32_t region) const {
    OTF2_EvtWriter_Enter(writer, nullptr, kStart + 2 * time, region);
  }
  void Leave(std::uint64_t time, std::uint32_t region) const {
    OTF2_EvtWriter_Leave(writer, nullptr, kStart + 2 * time, region);
  }
  void Cycles(std::uint64_t time, std::uint64_t count) const {
    const OTF2_Type type = OTF2_TYPE_UINT64;
    const OTF2_MetricValue value{.unsigned_int = count};
    OTF2_EvtWriter_Metric(writer, nullptr, kStart + 2 * time, 0, 1, &type, &value);
  }
  void Sample(std::uint64_t time, std::uint32_t context) const {
    OTF2_EvtWriter_CallingContextSample(writer, nullptr, kStart + 2 * time, context, 1, 0);
  }

  OTF2_EvtWriter* writer;
  int rank;
};

using Definer = std::function<void(OTF2_GlobalDefWriter*)>;

/// Writes run/traces.otf2, with two ranks of one thread. Returns its path.
std::string WriteTrace(const TempDir& dir, const std::function<void(const Events&)>& write,
                       const Definer& define = {}) {
  OTF2_Archive* const archive =
      OTF2_Archive_Open(dir.Path("run").c_str(), "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                        OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  const OTF2_FlushCallbacks flush{[](auto...) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};
  OTF2_Archive_SetFlushCallbacks(archive, &flush, nullptr);
  OTF2_Archive_SetSerialCollectiveCallbacks(archive);
  OTF2_Archive_OpenEvtFiles(archive);
  OTF2_GlobalDefWriter* const defs = OTF2_Archive_GetGlobalDefWriter(archive);
  std::uint32_t id = 0;
  for (const char* text : {"main", "solve", "MPI_Send", "app.c", "Master thread", "MPI Rank",
                           "PAPI_TOT_CYC", "power", "timer", "#"}) {
    OTF2_GlobalDefWriter_WriteString(defs, id++, text);
  }
  for (const Name name : {kMain, kSolve, kSend}) {
    OTF2_GlobalDefWriter_WriteRegion(defs, name, name, name, name, OTF2_REGION_ROLE_FUNCTION,
                                     OTF2_PARADIGM_USER, OTF2_REGION_FLAG_NONE, kFile, 1, 9);
  }
  OTF2_GlobalDefWriter_WriteSystemTreeNode(defs, 0, kMain, kMain, kNothing);
  const auto define_clock_and_ranks = [&](auto... since_otf2_3) {
    OTF2_GlobalDefWriter_WriteClockProperties(defs, 2'000'000'000, kStart, 1, since_otf2_3...);
    for (const int rank : {0, 1}) {
      OTF2_GlobalDefWriter_WriteLocationGroup(defs, rank, kRank, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                              0, static_cast<std::uint32_t>(since_otf2_3)...);
    }
  };
#if OTF2_VERSION_MAJOR >= 3
  define_clock_and_ranks(OTF2_UNDEFINED_TIMESTAMP);
#else
  define_clock_and_ranks();
#endif
  if (define) define(defs);
  for (const int rank : {0, 1}) {
    OTF2_EvtWriter* const writer = OTF2_Archive_GetEvtWriter(archive, 10 + rank);
    write({writer, rank});
    std::uint64_t count = 0;
    OTF2_EvtWriter_GetNumberOfEvents(writer, &count);
    OTF2_Archive_CloseEvtWriter(archive, writer);
    OTF2_GlobalDefWriter_WriteLocation(defs, 10 + rank, kThread, OTF2_LOCATION_TYPE_CPU_THREAD,
                                       count, rank);
  }
  OTF2_Archive_CloseEvtFiles(archive);
  EXPECT_EQ(OTF2_Archive_Close(archive), OTF2_SUCCESS);
  return dir.Path("run/traces.otf2");
}

void TwoCalls(const Events& events) {
  events.Enter(0, kMain);
  for (const int start : {10, 40}) {
    events.Enter(start, kSolve);
    events.Enter(start + 5, kSend);
    events.Leave(start + 7 + events.rank, kSend);
    events.Leave(start + 20, kSolve);
  }
  events.Leave(100, kMain);
}

Costs TimesOfTwoCalls() { return {{"main", 120}, {"main;solve", 70}, {"main;solve;MPI_Send", 10}}; }

TEST(Otf2, KeepsTimesVisitsRanksAndTheTimeline) {
  const TempDir dir;
  const Profile profile = ReadProfile(WriteTrace(dir, TwoCalls));
  EXPECT_THAT(profile.notes, IsEmpty());
  EXPECT_EQ(StackCosts(profile), TimesOfTwoCalls());
  EXPECT_EQ(SelfCosts(profile, "visits"), (Costs{{"main", 2}, {"solve", 4}, {"MPI_Send", 4}}));
  EXPECT_EQ(profile.files[FunctionNamed(profile, "solve").file], "app.c");
  EXPECT_EQ(profile.info.elapsed, 100);
  ASSERT_EQ(profile.threads.size(), 3U);
  EXPECT_EQ(profile.threads[ThreadId{2}], (Thread{"MPI Rank", 1, 11}));
  EXPECT_EQ(profile.activity.processes.back(), (Process{1, "MPI Rank"}));
  std::string sends;
  for (const auto& [sample, time, duration] : profile.stacks().timeline) {
    if (duration == 0 || profile.functions[profile.LeafFunction(sample.stack)].name != "MPI_Send")
      continue;
    sends += fmt::format("{}:{}+{} ", *profile.threads[sample.thread].pid, time, duration);
  }
  EXPECT_EQ(sends, "0:15+2 0:45+2 1:15+3 1:45+3 ");
}

TEST(Otf2, AgreesWithOtf2PrintOverSeveralChunks) {
  const TempDir dir;
  const std::string path = WriteTrace(dir, [](const Events& events) {
    std::vector<std::uint32_t> open;
    std::uint64_t time = 0;
    for (std::uint32_t step = 0, luck = events.rank; step < 24'000 || !open.empty(); ++step) {
      luck = luck * 1'103'515'245 + 12'345;
      time += 1 + (luck >> 24);
      if (step < 24'000 && open.size() <= (luck >> 16) % 5) {
        events.Enter(time, open.emplace_back((luck >> 20) % 3));
      } else {
        events.Leave(time, open.back());
        open.pop_back();
      }
    }
  });
  ASSERT_GT(std::filesystem::file_size(dir.Path("run/traces/10.evt")), OTF2_CHUNK_SIZE_MIN);
  const ProcessResult printed = dir.Shell(R"(otf2-print run/traces.otf2 | awk '
    $1 != "ENTER" && $1 != "LEAVE" { next }
    stack[$2] != "" { self[substr(stack[$2], 2)] += ($3 - last[$2]) / 2 }
    { last[$2] = $3; gsub(/"/, "") }
    $1 == "ENTER" { stack[$2] = stack[$2] ";" $5 }
    $1 == "LEAVE" { sub(/;[^;]*$/, "", stack[$2]) }
    END { for (key in self) printf "%s %d\n", key, self[key] }')");
  ASSERT_EQ(printed.status, 0) << printed.err;
  EXPECT_EQ(StackCosts(ReadProfile(path)), StackCosts(Read(printed.out, "folded")));
}

TEST(Otf2, ChargesCountersToTheInnermostRegion) {
  const TempDir dir;
  const auto write = [](const Events& events) {
    events.Cycles(0, 1000);
    events.Enter(0, kMain);
    events.Cycles(1, 1010);
    events.Enter(1, kSolve);
    events.Cycles(2, 1310);
    events.Leave(2, kSolve);
    events.Cycles(3, 1315);
    events.Leave(3, kMain);
  };
  const auto define = [](OTF2_GlobalDefWriter* defs) {
    for (const std::uint32_t id : {0, 1}) {
      OTF2_GlobalDefWriter_WriteMetricMember(
          defs, id, kCycles + id, kCycles, OTF2_METRIC_TYPE_OTHER,
          id == 0 ? OTF2_METRIC_ACCUMULATED_START : OTF2_METRIC_ABSOLUTE_POINT, OTF2_TYPE_UINT64,
          OTF2_BASE_DECIMAL, 0, kTimer + 1);
      OTF2_GlobalDefWriter_WriteMetricClass(defs, id, 1, &id, OTF2_METRIC_SYNCHRONOUS_STRICT,
                                            OTF2_RECORDER_KIND_CPU);
    }
  };
  const Profile profile = ReadProfile(WriteTrace(dir, write, define));
  EXPECT_EQ(DefaultMetric(profile).name, "time");
  EXPECT_EQ(StackCosts(profile, "PAPI_TOT_CYC"), (Costs{{"main", 30}, {"main;solve", 600}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("power"));
}

TEST(Otf2, ReadsCallingContexts) {
  const TempDir dir;
  const auto write = [](const Events& events) {
    if (events.rank == 1) return events.Sample(0, 4);
    events.Sample(0, 0);
    events.Sample(10, 1);
    OTF2_EvtWriter_CallingContextEnter(events.writer, nullptr, kStart + 30, 2, 2);
    events.Sample(20, 2);
    OTF2_EvtWriter_CallingContextLeave(events.writer, nullptr, kStart + 50, 3);
    events.Sample(30, 1);
  };
  const auto define = [](OTF2_GlobalDefWriter* defs) {
    OTF2_GlobalDefWriter_WriteInterruptGenerator(
        defs, 0, kTimer, OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -6, 10);
    OTF2_GlobalDefWriter_WriteSourceCodeLocation(defs, 0, kFile, 7);
    OTF2_GlobalDefWriter_WriteCallingContext(defs, 0, kMain, kNothing, kNothing);
    OTF2_GlobalDefWriter_WriteCallingContext(defs, 1, kSolve, 0, 0);
    OTF2_GlobalDefWriter_WriteCallingContext(defs, 2, kSend, kNothing, 1);
    OTF2_GlobalDefWriter_WriteCallingContext(defs, 3, kSend, 0, 1);
    OTF2_GlobalDefWriter_WriteCallingContext(defs, 4, kMain, kNothing, 4);  // Its own parent.
  };
  const Profile profile = ReadProfile(WriteTrace(dir, write, define));
  EXPECT_EQ(DefaultMetric(profile).unit, "nanoseconds");
  EXPECT_EQ(StackCosts(profile),
            (Costs{{"main", 10'000}, {"main;solve", 20'000}, {"main;solve;MPI_Send", 10'000}}));
  EXPECT_EQ(StackCosts(profile, "time"), (Costs{{"main;solve;MPI_Send", 10}}));
  EXPECT_EQ(profile.frames[FrameId{2}].line, 7U);
  EXPECT_THAT(NotesOf(profile), HasSubstr("location 11 refers to no sound definition"));
}

TEST(Otf2, TellsOfVisitsWithOneEnd) {
  const TempDir dir;
  const Profile profile = ReadProfile(WriteTrace(dir, [](const Events& events) {
    if (events.rank == 1) return;
    events.Leave(0, kSend);
    events.Enter(1, kMain);
    events.Enter(2, kSolve);
    events.Enter(4, kSend);
    events.Leave(8, kSolve);
  }));
  EXPECT_EQ(StackCosts(profile),
            (Costs{{"main", 1}, {"main;solve", 2}, {"main;solve;MPI_Send", 4}}));
  EXPECT_THAT(NotesOf(profile),
              AllOf(HasSubstr("1 visit with no start"), HasSubstr("2 visits with no end")));
}

TEST(Otf2, IsReadFromItsFolderOrAnArchive) {
  const TempDir dir;
  WriteTrace(dir, TwoCalls);
  dir.Write("run/scorep.cfg", "SCOREP_ENABLE_TRACING=true\n");
  EXPECT_EQ(StackCosts(ReadProfile(dir.Path("run"))), TimesOfTwoCalls());
  for (const char* script : {"fg-convert run -t folded", "tar -cz run | fg-convert -t folded"}) {
    const ProcessResult result = dir.Shell(script);
    EXPECT_EQ(result.out, "main 120\nmain;solve 70\nmain;solve;MPI_Send 10\n") << result.err;
  }
}

TEST(Otf2, SaysWhichFilesItNeeds) {
  const TempDir dir;
  const std::string anchor = ReadFile(WriteTrace(dir, TwoCalls));
  EXPECT_THAT(ReadError(anchor), HasSubstr("Give the path of NAME.otf2"));
  EXPECT_THAT(ReadError(dir.Shell("otf2-print run/traces.otf2").out), HasSubstr("otf2-print's"));
  EXPECT_THAT([&] { ReadProfile(dir.Write("lone.otf2", anchor)); },
              ThrowsMessage<Error>(HasSubstr("lone.def is missing")));
  EXPECT_THAT([&] { ReadProfile(dir.Path("run/traces/10.evt")); },
              ThrowsMessage<Error>(HasSubstr("Give its anchor")));
}

TEST(Otf2, LeavesOutALocationThatIsCutShort) {
  const TempDir dir;
  const std::vector<std::string> paths = {WriteTrace(dir, TwoCalls)};
  std::filesystem::resize_file(dir.Path("run/traces/11.evt"), 50);
  const Profile profile = ReadProfiles(paths);
  EXPECT_EQ(SelfCosts(profile), (Costs{{"main", 60}, {"solve", 36}, {"MPI_Send", 4}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("11.evt is cut short"));
  EXPECT_THROW(ReadProfiles(paths, {.parse = {.strict = true}}), Error);
}

TEST(Otf2, NeitherPrintsNorCrashesOnDamage) {
  const TempDir dir;
  const std::string path = WriteTrace(dir, TwoCalls);
  int refused = 0;
  testing::internal::CaptureStderr();
  for (const char* name : {"run/traces.otf2", "run/traces.def", "run/traces/10.evt"}) {
    const std::string sound = ReadFile(dir.Path(name));
    for (std::size_t place = 0; place < sound.size(); place += 1 + sound.size() / 20) {
      std::string damaged = sound;
      damaged[place] ^= 0x7F;
      dir.Write(name, damaged);
      try {
        ReadProfile(path);
      } catch (const Error&) {
        ++refused;
      }
    }
    dir.Write(name, sound);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_GT(refused, 0);
}

}  // namespace fg::otf2_test
