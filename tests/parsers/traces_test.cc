#include "tests/parsers/fixtures.h"

namespace fg::traces_test {

using testing::HasSubstr;

TEST(Strace, GivesTimeAndCallsByStack) {
  const Profile profile = ReadFixture("strace/threads.txt");
  EXPECT_EQ(DefaultMetric(profile), (Metric{"time", "nanoseconds", 0, false, MetricKind::kWall}));
  EXPECT_EQ(StackCosts(profile), (Costs{{"main;Load(char const*);open64;openat", 20'000},
                                        {"main;Load(char const*);read;read", 2'000'000},
                                        {"[app];write;write", 100'000}}));
  EXPECT_EQ(StackCosts(profile, "calls"), (Costs{{"main;Load(char const*);open64;openat", 1},
                                                 {"main;Load(char const*);read;read", 1},
                                                 {"[app];write;write", 1},
                                                 {"main;_exit;exit_group", 1},
                                                 {"pause", 1}}));
  EXPECT_EQ(NotesOf(profile), "");
}

TEST(Strace, AResumedCallStartsWhenItWasBegun) {
  const Profile profile = ReadFixture("strace/threads.txt", {.timeline = true});
  const auto& timeline = profile.stacks().timeline;
  const auto read = std::ranges::find(timeline, 2'000'000, &Moment::duration);
  ASSERT_NE(read, timeline.end());
  EXPECT_EQ(read->time, 36'000'000'200'000);
}

TEST(Strace, WithoutDurationsCountsCalls) {
  const Profile profile = Read(
      "close(3) = 0\nclose(4) = -1 EBADF (Bad file descriptor)\n"
      "dup(0</dev/pts/1>) = 3</dev/pts/1>\n");
  EXPECT_EQ(DefaultMetric(profile).unit, "calls");
  EXPECT_EQ(StackCosts(profile), (Costs{{"close", 2}, {"dup", 1}}));
}

TEST(Strace, ReadsStderrThatTheProgramAlsoWritesTo) {
  const Profile profile = Read(
      "clone(flags=CLONE_VM <unfinished ...>\nstrace: Process 8 attached\n"
      "[pid     7] <... clone resumed>) = 8 <0.000005>\n"
      "[pid     8]      0.000100 [  1] [00007f01] write(2, \"hi\\n\", 3hi\n) = 3 <0.000010>\n"
      " > /opt/app(say+0x1) [0x10]\na line of the program's\n"
      "[pid     7] wait4(8,  <unfinished ...>\n[pid     8] +++ exited with 0 +++\n"
      "<... wait4 resumed>NULL, 0, NULL) = 8 <0.000300>\n");
  EXPECT_EQ(StackCosts(profile),
            (Costs{{"clone", 5'000}, {"say;write", 10'000}, {"wait4", 300'000}}));
  EXPECT_EQ(StackCosts(profile, "calls"), (Costs{{"clone", 1}, {"say;write", 1}, {"wait4", 1}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("left out 1 line"));
}

TEST(FunctionGraph, FollowsATaskAcrossCpus) {
  const Profile profile = ReadFixture("ftrace/two-cpus.txt");
  EXPECT_EQ(StackCosts(profile), (Costs{{"vfs_read", 10'000},
                                        {"vfs_read;rw_verify_area", 500},
                                        {"vfs_read;schedule", 100'000},
                                        {"vfs_write", 1'250},
                                        {"vfs_write;ext4_file_write_iter", 2'000},
                                        {"irq_enter", 1'000}}));
  EXPECT_EQ(ModuleOf(profile, "ext4_file_write_iter"), "[ext4]");
  EXPECT_THAT(NotesOf(profile), HasSubstr("left out 1 call whose start is not in the trace"));
}

TEST(FunctionGraph, ReadsTraceCmd) {
  const Profile profile = ReadFixture("ftrace/trace-cmd.txt");
  EXPECT_EQ(
      StackCosts(profile),
      (Costs{{"vfs_read", 11'500}, {"vfs_read;rw_verify_area", 500}, {"process_one_work", 4'000}}));
  EXPECT_EQ(profile.threads[ThreadId{2}], (Thread{.name = "kworker/1:0", .tid = 9}));
}

TEST(FunctionGraph, ALostEndMisplacesNoOtherCall) {
  const Profile profile = Read(
      "  5.000001 |   0)  a b-7  | d..1. |               |  outer(fd=3) {\n"
      "  5.000002 |   0)  a b-7  | d..1. |               |    lost() {\n"
      "  5.000003 |   0)  a b-7  | d..1. |   1.000 us    |      leaf();\n"
      "  5.000004 |   0)  a b-7  | d..1. |   2.000 us    |    next();\n"
      "  7.000005 |   0)  a b-7  | d..1. | $ 2000003 us  |  }\n");
  EXPECT_EQ(StackCosts(profile),
            (Costs{{"outer", 2'000'000'000}, {"outer;lost;leaf", 1'000}, {"outer;next", 2'000}}));
  EXPECT_EQ(StackCosts(profile, "calls").at("outer;lost"), 1);
  EXPECT_THAT(NotesOf(profile), HasSubstr("1 call whose end is not in the trace"));
}

TEST(FunctionGraph, ReadsUftracesUnitsAndOperators) {
  EXPECT_EQ(
      StackCosts(Read("            [  7] | Box::operator() {\n"
                      "   1.500  s [  7] |   operator|(1, 2) = 3;\n"
                      "   1.002  m [  7] | } /* Box::operator() */\n")),
      (Costs{{"Box::operator()", 60'500'000'000}, {"Box::operator();operator|", 1'500'000'000}}));
}

TEST(FunctionGraph, ReadsTraceCmdsLatencyLayoutAndResults) {
  EXPECT_EQ(StackCosts(ReadFixture("ftrace/trace-cmd-latency.txt")),
            (Costs{{"vfs_read", 11'500}, {"vfs_read;rw_verify_area", 500}, {"vfs_write", 2'000}}));
}

TEST(FunctionGraph, WithoutDurationsCountsCalls) {
  EXPECT_EQ(StackCosts(ReadFixture("ftrace/no-durations.txt")),
            (Costs{{"vfs_read", 1}, {"vfs_read;rw_verify_area", 2}, {"vfs_write", 1}}));
}

TEST(FunctionGraph, TheMarkOfALongCallIsNoComment) {
  EXPECT_EQ(
      StackCosts(Read("# DURATION  FUNCTION CALLS\n# |   |     |   |\n              |  sync() {\n"
                      "  0.500 us    |    lock();\n# 1500.500 us |  }\n",
                      {}, {.strict = true})),
      (Costs{{"sync", 1'500'000}, {"sync;lock", 500}}));
}

}  // namespace fg::traces_test
