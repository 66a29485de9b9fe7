#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "base/descriptor.h"
#include "base/text.h"
#include "model/metrics.h"
#include "model/waits/reasons.h"
#include "tests/support.h"

namespace fg::off_cpu_test {

Costs ByState(const Profile& profile, std::string_view event = {}) {
  Costs costs;
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric != FindMetric(profile, event)) continue;
    const auto& labels = profile.threads[sample.thread].labels;
    costs[labels.empty() ? "" : labels.front().second] += sample.value;
  }
  return costs;
}

TEST(OffCpu, AStackTellsItsReason) {
  const std::vector<std::pair<std::string_view, std::string_view>> stacks = {
      {"lock",
       "schedule futex_wait do_futex __x64_sys_futex __lll_lock_wait ___pthread_mutex_lock"},
      {"lock", "syscall std::sys::sync::mutex::futex::Mutex::lock_contended main"},
      {"condition", "__futex_abstimed_wait_common ___pthread_cond_wait wait_under_mutex"},
      {"child", "futex_wait __pthread_clockjoin_ex main"},
      {"gil", "futex_wait pthread_cond_timedwait take_gil _PyEval_EvalFrameDefault"},
      {"gil", "pthread_cond_timedwait PyEval_RestoreThread"},
      {"gil", "pthread_cond_timedwait PyCOND_TIMEDWAIT take_gil.lto_priv.0"},
      {"page-fault", "schedule io_schedule filemap_fault handle_mm_fault asm_exc_page_fault scan"},
      {"file", "schedule io_schedule folio_wait_bit ext4_sync_file __x64_sys_fsync fsync"},
      {"file", "schedule __mutex_lock ext4_file_write_iter vfs_write write"},
      {"pipe", "schedule pipe_read vfs_read ksys_read read"},
      {"network", "schedule sk_wait_data tcp_recvmsg vfs_read read"},
      {"poll", "schedule ep_poll __x64_sys_epoll_wait epoll_wait"},
      {"sleep", "clock_nanosleep@GLIBC_2.2.5 usleep"},
      {"child", "schedule do_wait kernel_wait4 wait4"},
      {"runnable", "schedule exit_to_user_mode_loop asm_sysvec_apic_timer_interrupt sleep"},
      {"other", "__libc_read fill connect"}};
  for (const auto& [state, names] : stacks) {
    EXPECT_EQ(StateName(JudgeWait(SplitWords(names))), state) << names;
  }
}

TEST(OffCpu, OffcputimesFoldedStacksGetStatesAndOthersDoNot) {
  EXPECT_EQ(ByState(Read("app;main;read;-;vfs_read;pipe_read;schedule 70\n"
                         "app;main;usleep;-;do_nanosleep_[k];schedule_[k] 30\n")),
            (Costs{{"pipe", 70}, {"sleep", 30}}));
  EXPECT_EQ(ByState(Read("app;main;usleep 3\napp;main;work 9\n")), (Costs{{"", 12}}));
}

TEST(OffCpu, PerfsOffCpuTimeGetsStates) {
  const Profile profile = Read(
      "a 7 1.000000: 1000 cpu-clock:\n\t1 usleep (/a)\n\n"
      "a 7 18446744069.414584: 7000 offcpu-time:\n\t1 epoll_wait (/a)\n\t2 main (/a)\n");
  EXPECT_EQ(ByState(profile, "offcpu-time"), (Costs{{"poll", 7000}}));
  EXPECT_EQ(ByState(profile, "cpu-clock"), (Costs{{"", 1000}}));
}

TEST(OffCpu, SwitchesGiveWaitsAndWakeUpsSplitThem) {
  const std::string start =
      "a 7 [000] 1.000000: sched:sched_switch: prev_comm=a prev_pid=7 prev_prio=120 prev_state=S "
      "==> "
      "next_comm=b next_pid=8 next_prio=120\n\t1 schedule (/k)\n\t2 pipe_read (/k)\n\n"
      "b 8 [000] 1.000300: sched:sched_wakeup: comm=a pid=7 prio=120 target_cpu=000\n\t3 wake "
      "(/k)\n\n";
  const Profile profile =
      Read(start +
               "b 8 [000] 1.000400: sched:sched_switch: b:8 [120] R ==> a:7 [120]\n"
               "\t1 schedule (/k)\n\t4 work (/b)\n\n"
               "b 8 [001] 1.000450: PERF_RECORD_SWITCH IN\n",
           "perf", {.detail = {.timeline = true}});
  EXPECT_EQ(ByState(profile, "wait"), (Costs{{"pipe", 300'000}, {"runnable", 150'000}}));
  EXPECT_EQ(StackCosts(profile, "wait"),
            (Costs{{"pipe_read;schedule", 400'000}, {"work;schedule", 50'000}}));
  EXPECT_EQ(profile.activity.states.size(), 3);
  EXPECT_EQ(TotalOf(profile, profile.info.default_metric), 2);
}

TEST(OffCpu, ARealRecordingOfSwitchesReadsTheSameAsTextAndAsData) {
  const TempDir dir;
  const ProcessResult text = dir.Shell(
      "perf record -q -e sched:sched_switch -g --switch-events -o data -- sleep 0.3 && "
      "perf script -i data --ns --show-switch-events");
  if (text.status != 0) GTEST_SKIP() << "perf cannot read tracepoints here";
  const Costs costs = ByState(Read(text.out), "wait");
  EXPECT_GE(costs.at("sleep"), 299'000'000);
  EXPECT_EQ(ByState(Read(ReadFile(dir.Path("data"))), "wait"), costs);
}

}  // namespace fg::off_cpu_test
