// Reads what the installed perf really prints, in many forms, for recordings made here.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "model/metrics.h"
#include "tests/support.h"

namespace fg::perf_script_real_test {

class RealPerfScript : public testing::Test {
 protected:
  /// False where this machine does not let perf record.
  bool Record(const std::string& options) const {
    return dir_.Shell("perf record -q -N -o perf.data " + options + " -- " +
                      BuildPath("samples/workload") + " 20 2")
               .status == 0;
  }

  std::string Script(const std::string& options) const {
    const ProcessResult script = dir_.Shell("perf script -i perf.data " + options);
    EXPECT_EQ(script.status, 0) << script.err;
    return script.out;
  }

  /// Samples by stack, whatever the periods. Unknown symbols are named after a field that not every
  /// form has, so they all get one name.
  Costs CountsOf(const std::string& options) const {
    Profile profile = Read(Script(options), "", {.strict = true});
    for (Sample& sample : profile.stacks().samples) sample.value = sample.count;
    for (Function& function : profile.functions) {
      if (function.name.starts_with('[')) function.name = "?";
    }
    return StackCosts(profile);
  }

  void ExpectSameInEveryForm(const std::vector<std::string>& forms) const {
    const Costs usual = CountsOf("");
    std::int64_t samples = 0;
    for (const auto& [stack, count] : usual) samples += count;
    const std::string one_line_each = Script("-G -F tid");
    EXPECT_EQ(samples, std::count(one_line_each.begin(), one_line_each.end(), '\n'));
    for (const std::string& form : forms) {
      SCOPED_TRACE(form);
      EXPECT_EQ(CountsOf(form), usual);
    }
  }

 private:
  TempDir dir_;
};

const std::vector<std::string> kForms = {
    "--header --ns --show-task-events --show-mmap-events",
    "-F +pid,+cpu,+misc",
    "-F +addr",
    "-F +insn,+insnlen",
    "-F -time",
    "-F -comm",
    "-F -dso",
    "-F -period,-event",
    "-F ip,sym",
    "-F comm,ip,sym,dso",
    "-F period,ip,sym",
    "-F event,ip,sym",
    "-F tid,ip,sym,symoff",
    "-F comm,pid,event,ip,sym",
    "-F comm,tid,period,ip,sym",
    "-F +phys_addr",
    "-F +addr,+data_src,+weight,+ins_lat,+flags",
    "-F +insn,+insnlen,+phys_addr,+data_page_size,+code_page_size",
    "-F +iregs,+uregs,+code_page_size",
    "-F +misc,+tod,+metric,+ipc",
    "-F comm,period,addr,ip,sym,dso",
    "-F comm,pid,tid,misc,period,flags,weight,ip,sym",
    "-F comm,period,data_src,ip,sym,data_page_size",
    "-F comm,period,ip,sym,dso,insnlen",
    "-F comm,tid,ip,sym,insn,phys_addr",
    "-F event,ip,sym,uregs,insnlen",
    "-F weight,ip,sym",
    "-F ip,sym,data_page_size"};

constexpr std::string_view kAllFields =
    "-e cpu-clock -F 999 -d --phys-data --sample-cpu -W --data-page-size --code-page-size -I "
    "--user-regs -k mono";

TEST_F(RealPerfScript, CallChainsInEveryForm) {
  if (!Record(std::string(kAllFields) + " -g")) GTEST_SKIP() << "perf cannot record here";
  ExpectSameInEveryForm(kForms);
}

TEST_F(RealPerfScript, NoCallChainsInEveryForm) {
  if (!Record(std::string(kAllFields))) GTEST_SKIP() << "perf cannot record here";
  ExpectSameInEveryForm(kForms);
}

TEST_F(RealPerfScript, InlinedFramesAndSourceLines) {
  if (!Record("-e cpu-clock:u -F 300 --call-graph dwarf"))
    GTEST_SKIP() << "perf cannot record here";
  ExpectSameInEveryForm({"-F +srcline", "-F +uregs", "-F +srccode"});
  EXPECT_GT(InclusiveCosts(Read(Script("")))["IndexBooks"], 0);
}

TEST_F(RealPerfScript, TracepointsWithPayloads) {
  if (!Record("-e sched:sched_switch -g")) GTEST_SKIP() << "perf cannot read tracepoints here";
  ExpectSameInEveryForm({"-F +pid,+ip,+sym", "-F comm,tid,event,trace,ip,sym"});
  const Profile profile = Read(Script(""));
  EXPECT_EQ(profile.metrics[MetricId{0}].name, "sched:sched_switch");
}

}  // namespace fg::perf_script_real_test
