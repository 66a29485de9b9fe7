#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <string>

#include "base/descriptor.h"
#include "base/text.h"
#include "tests/support.h"

namespace fg {

/// Runs fg-record from scripts, in a folder where the sample programs are on PATH.
class RecordingTest : public testing::Test {
 protected:
  /// Scripts may use `await COMMAND...`, which tries until the command succeeds.
  ProcessResult Run(const std::string& script) const {
    return dir_.Shell("PATH='" + BuildPath("samples") +
                      "':$PATH\n"
                      "await() { for _ in {1..3000}; do \"$@\" &>/dev/null && return; sleep 0.02; "
                      "done; echo \"gave up on: $*\" >&2; return 1; }\n" +
                      script);
  }

  Profile Recorded(const std::string& name = "out.fgs", const ParseOptions& options = {}) const {
    return Read(ReadFile(dir_.Path(name)), "native", options);
  }

  /// Why the kernel refuses what a back end needs; empty if it does not. Our own code has no say in
  /// this, or a fault in it could skip the tests that would show it.
  std::string Refusal(const std::string& backend, const std::string& launcher = "") const {
    const ProcessResult result = Run(launcher + "try_call " + backend);
    if (result.status != 0 && result.out.empty()) ADD_FAILURE() << result.err;
    return result.out;
  }

  /// Goes before a command to run it with no privileges.
  static std::string AsOrdinaryUser() {
    return geteuid() == 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups " : "";
  }

  /// The inclusive cost of the functions whose names, mangled or not, contain `part`.
  static double CostOf(const Profile& profile, std::string_view part) {
    double cost = 0;
    for (const auto& [stack, value] : StackCosts(profile)) {
      if (Contains(stack, part)) cost += static_cast<double>(value);
    }
    return cost;
  }

  static double MillisecondsIn(const Profile& profile, std::string_view part) {
    return CostOf(profile, part) / 1e6;
  }

  static double PercentIn(const Profile& profile, std::string_view part) {
    return 100 * CostOf(profile, part) / CostOf(profile, "");
  }

  TempDir dir_;
};

/// The parameter names a back end.
class EachBackendTest : public RecordingTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (const auto why = Refusal(GetParam()); !why.empty()) GTEST_SKIP() << why;
  }

  std::string Recorder() const { return "fg-record --backend " + GetParam() + " -o out.fgs "; }
};

}  // namespace fg
