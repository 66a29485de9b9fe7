// Real interpreters, JIT compilers, Go and containers.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <sstream>
#include <string>

#include "tests/sampler/recording.h"

namespace fg::runtimes_test {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

#ifdef FGKIT_SANITIZED
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

constexpr const char* kPython = "/usr/bin/python3";

class RuntimesTest : public RecordingTest {
 protected:
  void SetUp() override {
    if (const auto why = Refusal("perf"); !why.empty()) GTEST_SKIP() << why;
    Out("cp '" + SourcePath("samples/programs/runtimes") +
        "'/* . && cc -O1 -g -shared -fPIC spin.c -o spin.so");
  }

  std::string Out(const std::string& script) {
    const ProcessResult result = Run(script);
    EXPECT_EQ(result.status, 0) << script << "\n" << result.err;
    notes_ = result.err;
    return result.out;
  }
  std::string Stacks(const std::string& flags = "") {
    return Out("fg-convert out.fgs -t folded " + flags);
  }

  /// The program prints the true shares of its three parts, whose frames have these marks.
  void ExpectShares(const std::string& command, const std::array<std::string_view, 3>& marks,
                    double points) {
    std::istringstream truth(Out("fg-record -F 2500 -o out.fgs -- " + command));
    const Profile profile = Recorded();
    double all = 0;
    for (const std::string_view mark : marks) all += CostOf(profile, mark);
    for (const std::string_view mark : marks) {
      double share = -100;
      truth >> share;
      EXPECT_NEAR(100 * CostOf(profile, mark) / all, share, points) << mark;
    }
  }

  /// A C program whose time is in Mix, inlined into Secret: `full`, `app` without its symbols, and
  /// `symbols/app.debug`.
  void BuildStripped() {
    dir_.Write("app.c", R"(#include <time.h>
      volatile unsigned long state;
      static inline void Mix(void) { for (int i = 0; i < 1000000; ++i) state = state * 3 + 1; }
      __attribute__((noinline)) static void Secret(void) { Mix(); }
      int main(void) { while (clock() < CLOCKS_PER_SEC / 5) Secret(); })");
    Out("cc -O2 -g -Wl,--build-id app.c -o full && strip full -o app && mkdir symbols && "
        "objcopy --only-keep-debug full symbols/app.debug");
  }

  std::string notes_;
};

// It reads its CPU clock seldom, or on a busy machine the timer back end would get few samples.
constexpr std::string_view kAwkwardScript = R"(import os, spin, threading, time
def burn():
    end = time.thread_time() + 0.06
    while time.thread_time() < end:
        spin.spin(12000000)
def in_thread(): burn()
def deep(n): return sum(map(deep, [n - 1])) if n else burn() or 0
def generate(): yield burn()
def größe(): burn()
def in_child(): burn()
thread = threading.Thread(target=in_thread); thread.start(); thread.join()
deep(3); list(generate()); größe()
if os.fork() == 0:
    in_child(); os._exit(0)
os.wait()
)";

void ExpectAwkwardStacks(const std::string& stacks) {
  const std::string burning = "burn (a.py:5);Spin;SpinInC";
  EXPECT_THAT(stacks, ContainsRegex("run \\(threading.py:[0-9]+\\);in_thread \\(a.py:6\\);burn"));
  EXPECT_THAT(
      stacks,
      HasSubstr("<module> (a.py:12);deep (a.py:7);deep (a.py:7);deep (a.py:7);deep (a.py:7);" +
                burning));
  EXPECT_THAT(stacks, HasSubstr("<module> (a.py:12);generate (a.py:8);" + burning));
  EXPECT_THAT(stacks, HasSubstr("<module> (a.py:12);größe (a.py:9);" + burning));
  EXPECT_THAT(stacks, HasSubstr("<module> (a.py:14);in_child (a.py:10);" + burning));
}

class PythonVersionTest : public RuntimesTest, public testing::WithParamInterface<std::string> {};

TEST_P(PythonVersionTest, IsWovenAmongNativeFrames) {
  const std::string python = SourcePath("build-conda/python" + GetParam() + "/bin/python3");
  if (kIsSanitized) GTEST_SKIP() << "Debian's version reaches the same code";
  if (access(python.c_str(), X_OK) != 0) GTEST_SKIP() << "./dev test gets this one with micromamba";
  dir_.Write("a.py", kAwkwardScript);
  Out("fg-record -o out.fgs -- '" + python + "' a.py");
  ExpectAwkwardStacks(Stacks());
}

INSTANTIATE_TEST_SUITE_P(Conda, PythonVersionTest,
                         testing::Values("3.9", "3.10", "3.12", "3.13", "3.14"));

TEST_F(RuntimesTest, EveryBackendReadsPython) {
  dir_.Write("a.py", kAwkwardScript);
  for (const std::string backend : {"perf", "timer", "ptrace"}) {
    if (!Refusal(backend).empty()) continue;
    SCOPED_TRACE(backend);
    Out(fmt::format("fg-record --backend {} -o out.fgs -- {} a.py", backend, kPython));
    ExpectAwkwardStacks(Stacks());
    EXPECT_THAT(Stacks("--focus SpinInC"), Not(HasSubstr("_PyEval_")));
  }
  EXPECT_THAT(Stacks("--my-code --focus in_thread"), Not(HasSubstr("threading.py")));
  EXPECT_THAT(Out("fg-convert out.fgs --list '^burn$'"), ContainsRegex("ms +5 +spin.spin"));
}

TEST_F(RuntimesTest, AFlagKeepsTheInterpretersFramesOfARunningProcess) {
  Out(
      fmt::format("{} -c 'import spin\nopen(\"up\", \"w\")\nwhile True: spin.spin(1000000)' & trap "
                  "'kill $!' EXIT\n"
                  "await test -e up; fg-record -p $! --duration 1 --interpreter-frames -o out.fgs",
                  kPython));
  EXPECT_THAT(Stacks(),
              ContainsRegex("_PyEval_EvalFrameDefault;<module> \\(<string>:3\\);[^ ]*SpinInC"));
}

TEST_F(RuntimesTest, NativeCodeStaysUnderItsCallerWhenPythonMovesOnQuickly) {
  // Each part lasts some 50 µs, and this back end reads the frames up to a millisecond later.
  Out(fmt::format("fg-record --backend timer -o out.fgs -- {} planted.py 5000 300", kPython));
  double all = 0;
  double right = 0;
  for (const auto& [stack, cost] : StackCosts(Recorded())) {
    if (!Contains(stack, "SpinInC") || Contains(stack, "[dropped")) continue;
    all += static_cast<double>(cost);
    if (Contains(stack, "thirty (planted.py:23);Spin")) right += static_cast<double>(cost);
  }
  EXPECT_GT(right, 0.9 * all);
}

TEST_F(RuntimesTest, PythonsLargeAllocationsHaveTheirCallers) {
  dir_.Write("a.py", R"(import time
def make(): return bytearray(4 << 20)
def one(): return make()
def three(): return [make(), make(), make()]
time.sleep(0.5)
kept = one(), three()
time.sleep(0.5)
)");
  Out(fmt::format("fg-record --heap -o out.fgs -- {} a.py", kPython));
  // On a busy machine a thread gives up waiting, and only the innermost function is certain.
  EXPECT_THAT(Stacks("--focus '^(one|three)$'"), HasSubstr(";make (a.py:2) "));
}

TEST_F(RuntimesTest, AnUnknownPythonGetsNativeFramesAndANote) {
  dir_.Write("python.c", R"(#include <time.h>
    const unsigned long Py_Version = 0x036300f0;
    void PyEval_EvalCode(void) { while (clock() < CLOCKS_PER_SEC / 10) {} }
    int main(void) { PyEval_EvalCode(); })");
  Out("cc -rdynamic python.c -o python3.99 && fg-record -o out.fgs -- ./python3.99");
  EXPECT_THAT(notes_, HasSubstr("is Python 3.99, whose frames cannot be read"));
  EXPECT_THAT(Stacks(), HasSubstr("main;PyEval_EvalCode"));
}

// bench/runtimes.sh measures the true error. These limits leave room for a busy machine.
TEST_F(RuntimesTest, PlantedSharesOfPython) {
  if (kIsSanitized) GTEST_SKIP() << "slow";
  ExpectShares(std::string(kPython) + " planted.py 40 40000", {";sixty (", ";thirty (", ";ten ("},
               5);
}

TEST_F(RuntimesTest, PlantedSharesOfNode) {
  if (kIsSanitized) GTEST_SKIP() << "slow";
  ExpectShares("node planted.js 40 1000000", {"sixty /", "thirty /", "ten /"}, 5);
  EXPECT_THAT(notes_, HasSubstr("Node was given NODE_OPTIONS="));
  EXPECT_THAT(Out("fg-convert out.fgs -t top --my-code"),
              AllOf(HasSubstr(" sixty (planted.js:"), Not(HasSubstr("node:"))));
}

TEST_F(RuntimesTest, PlantedSharesOfJava) {
  if (kIsSanitized) GTEST_SKIP() << "slow";
  Out("javac Planted.java");
  ExpectShares("java Planted 150 600000", {"Planted.sixty", "Planted.thirty", "Planted.ten"}, 5);
  EXPECT_THAT(Out("fg-convert out.fgs -t tree -n 20"),
              ContainsRegex("\\[interpreted Java method\\]\n[^\n]* Planted.sixty\n"));
}

TEST_F(RuntimesTest, RuntimeOptionsKeepTheUsersAndLeaveNoFiles) {
  const std::string show = " -o out.fgs -- sh -c 'echo \"$NODE_OPTIONS|$DOTNET_PerfMapEnabled\"'";
  const std::string record = "NODE_OPTIONS=--no-warnings DOTNET_PerfMapEnabled=0 fg-record";
  EXPECT_THAT(Out(record + show), testing::MatchesRegex("--perf-.* --no-warnings\\|0\n"));
  EXPECT_EQ(Out(record + " --no-runtime-options" + show), "--no-warnings|0\n");
  EXPECT_EQ(
      Out("mkdir empty && cd empty && pid=$(fg-record -o ../out.fgs -- node -p process.pid) && "
          "test ! -e /tmp/perf-$pid.map && ls"),
      "");
}

TEST_F(RuntimesTest, JavaPrintsNothingOfItsOptions) {
  Out("env -u JAVA_TOOL_OPTIONS fg-record -o out.fgs -- java -version");
  EXPECT_THAT(notes_, AllOf(HasSubstr("Java was given '-XX:"), Not(HasSubstr("Picked up"))));
}

TEST_F(RuntimesTest, NodesJitDumpGivesNamesAndLines) {
  const std::string node = " -- node --perf-prof --perf-prof-unwinding-info planted.js 20 500000";
  const auto listed = ContainsRegex("ms +[0-9]+ +for \\(let i = 0; i < 6");
  Out("fg-record --no-runtime-options -o out.fgs" + node);
  EXPECT_THAT(Out("fg-convert out.fgs --list '^sixty$'"), listed);
  Out("perf record -q -N -k mono -e cpu-clock -F 999 -g -o perf.data" + node);
  EXPECT_THAT(Out("fg-convert perf.data --list '^sixty$'"), listed);
}

TEST_F(RuntimesTest, AContainersFilesAndIdsAreItsOwn) {
  const std::string container =
      "bwrap --unshare-pid --ro-bind /usr /usr --ro-bind /etc /etc --ro-bind /lib /lib "
      "--ro-bind-try "
      "/lib64 /lib64 --proc /proc --dev /dev --tmpfs /tmp --ro-bind . /inside --chdir /inside ";
  if (const ProcessResult result = Run(container + "/usr/bin/true"); result.status != 0) {
    GTEST_SKIP() << result.err;
  }
  BuildStripped();
  dir_.Write("a.py", kAwkwardScript);
  Out("mv symbols .debug && objcopy --add-gnu-debuglink=.debug/app.debug app\n"
      "fg-record -o out.fgs -- " +
      container +
      "/usr/bin/sh -c './app; /usr/bin/python3 a.py; node planted.js 20 500000; sleep 0.1'");
  const std::string stacks = Stacks();
  EXPECT_THAT(stacks, AllOf(HasSubstr("main;Secret;Mix"), HasSubstr("sixty /inside/planted.js")));
  ExpectAwkwardStacks(stacks);
}

TEST_F(RuntimesTest, AStrippedProgramIsNamedLater) {
  BuildStripped();
  const std::string id(Trim(Out("readelf -n app | sed -n 's/.*Build ID: //p'")));
  Out("fg-record -o out.fgs -- ./app && rm app");
  EXPECT_THAT(notes_, HasSubstr("`debuginfod-find debuginfo " + id + "`"));
  EXPECT_THAT(Stacks("--binary spin.so"), Not(HasSubstr("Secret")));
  EXPECT_THAT(notes_, HasSubstr("spin.so is not used"));

  const std::string named = Stacks("--binary full");
  EXPECT_THAT(named, HasSubstr("main;Secret;Mix "));
  EXPECT_THAT(notes_, Not(HasSubstr("no symbols")));
  EXPECT_EQ(Stacks("--debug-dir symbols"), named);
  EXPECT_EQ(Out(fmt::format("mkdir -p cache/{0} && cp symbols/app.debug cache/{0}/debuginfo && "
                            "DEBUGINFOD_CACHE_PATH=cache fg-convert out.fgs -t folded",
                            id)),
            named);
  EXPECT_THAT(Out("fg-convert out.fgs --debug-dir symbols --list Mix"),
              ContainsRegex("ms +3 +static inline"));
}

TEST_F(RuntimesTest, PerfDataIsNamedFromADebugFolder) {
  BuildStripped();
  Out("perf record -q -N -e cpu-clock -F 499 -o perf.data ./app");
  EXPECT_THAT(Out("fg-convert perf.data --debug-dir symbols -t folded"), HasSubstr("Secret"));
  EXPECT_THAT(
      Out("rm app && mv full symbols && fg-convert perf.data --debug-dir symbols -t folded"),
      HasSubstr("Secret"));
}

using GoTest = RuntimesTest;

TEST_F(GoTest, AStrippedProgramHasNamesLinesAndInlinedCalls) {
  if (kIsSanitized) GTEST_SKIP() << "building Go's runtime is slow";
  if (Run("command -v go").status != 0) GTEST_SKIP() << "./dev test gets go with micromamba";
  dir_.Write("main.go", R"(package main
var state uint64 = 1
func mix(x uint64) uint64 { return (x^x>>7)*0x9e3779b97f4a7c15 + 1 }
//go:noinline
func leaf() { for i := 0; i < 1000000; i++ { state = mix(mix(state)) } }
func middle() { leaf() }
func main() { for i := 0; i < 80; i++ { middle() } }
)");
  Out("go build -ldflags='-s -w' -o app main.go && fg-record -o out.fgs -- ./app");
  EXPECT_THAT(Stacks(), HasSubstr("runtime.main;main.main;main.middle;main.leaf;main.mix "));
  EXPECT_THAT(Out("fg-convert out.fgs --list main.middle"), ContainsRegex("ms +6 +func middle"));
}

}  // namespace fg::runtimes_test
