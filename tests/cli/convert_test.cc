#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "base/descriptor.h"
#include "tests/support.h"

namespace fg::convert_test {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view kStacks = "main;load 1\nmain;work 3\n";

class Convert : public testing::Test {
 protected:
  Convert() { dir_.Write("in", kStacks); }

  /// The standard output of a script that must succeed.
  std::string Out(const std::string& script) const {
    const ProcessResult run = dir_.Shell(script);
    EXPECT_EQ(run.status, 0) << script << "\n" << run.err;
    return run.out;
  }

  /// The standard error of a script that must end with `status`.
  std::string Failure(int status, const std::string& script) const {
    const ProcessResult run = dir_.Shell(script);
    EXPECT_EQ(run.status, status) << script << "\n" << run.err;
    return run.err;
  }

  /// What a command shows on a terminal.
  std::string OnTerminal(const std::string& command) const {
    return Out("TERM=xterm script -qec '" + command + "' /dev/null");
  }

  const std::string recording_ = SourcePath("samples/profiles/workload.perf.zst");
  TempDir dir_;
};

TEST_F(Convert, TypeFollowsTheFileTheTerminalOrThePipe) {
  Out("fg-convert in -o a.svg -o a.FOLDED && fg-convert in > b.folded && fg-convert in -t folded "
      "-o c.svg");
  EXPECT_THAT(ReadFile(dir_.Path("a.svg")), HasSubstr("<svg"));
  for (const char* name : {"a.FOLDED", "b.folded", "c.svg"})
    EXPECT_EQ(ReadFile(dir_.Path(name)), kStacks);
  EXPECT_THAT(Out("fg-convert in | cat"), HasSubstr("digraph"));
  EXPECT_THAT(OnTerminal("fg-convert in"), AllOf(HasSubstr("75.0"), Not(HasSubstr("digraph"))));
}

TEST_F(Convert, TakesPprofsSpellings) {
  EXPECT_EQ(Out("fg-convert -text -focus=work -nodefraction 0.1 in"),
            Out("fg-convert -ttop --focus work -n10 in"));
  EXPECT_THAT(Out("fg-convert --dot in"), HasSubstr("digraph"));
  EXPECT_THAT(Out("fg-convert --svg --lines in"), HasSubstr("<svg"));
}

TEST_F(Convert, SampleIndexMayBeANumber) {
  dir_.Write("two", "events: Ir Dr\nfn=main\n1 70 9\n");
  EXPECT_EQ(Out("fg-convert two -t folded -sample_index=1"), "main 9\n");
  EXPECT_THAT(Failure(1, "fg-convert two -sample_index=2"), HasSubstr("Ir, Dr"));
}

TEST_F(Convert, AnEventOfTheSameNameIsOfferedByNumber) {
  dir_.Write("a", "app 1 1.0: 5 cpu-clock:\n\t20 main (/opt/app)\n");
  dir_.Write("b", "app 1 1.0: cpu-clock:\n\t20 main (/opt/app)\n");
  EXPECT_THAT(Failure(0, "fg-convert a b"), HasSubstr("another: 1 (the same in samples)"));
}

TEST_F(Convert, AReportByModuleIsNotBlamedOnMissingSymbols) {
  dir_.Write("report",
             "# Event count (approx.): 1000\n# Overhead  Shared Object\n  100.00%  app\n");
  EXPECT_THAT(Failure(0, "fg-convert report"),
              AllOf(HasSubstr("no Symbol column"), Not(HasSubstr("debug symbols"))));
}

TEST_F(Convert, AGprofReportOfMainAloneIsExact) {
  dir_.Write("report",
             "Flat profile:\n\nEach sample counts as 0.01 seconds.\n"
             "  %   cumulative   self              self     total\n"
             " time   seconds   seconds    calls  Ts/call  Ts/call  name\n"
             "100.00      0.08     0.08                             main\n");
  EXPECT_THAT(Out("fg-convert report -t top 2>&1"),
              AllOf(HasSubstr("80.0 ms"), Not(HasSubstr("≈")), Not(HasSubstr("-p"))));
}

TEST_F(Convert, ADepthThatCannotBeKeptIsNoted) {
  dir_.Write("calls",
             "events: Ir\nfn=a\n1 -1\ncfn=b\ncalls=1 1\n1 9\nfn=b\n1 4\ncfn=c\ncalls=1 1\n1 "
             "5\nfn=c\n1 5\n");
  EXPECT_THAT(Failure(0, "fg-convert calls --depth 1"), HasSubstr("deeper stacks remain"));
}

TEST_F(Convert, WeightsThatRoundToNothingAreNoted) {
  EXPECT_THAT(Failure(0, "printf 'a;b 1\\na;c 1e-12\\n' | fg-convert"), HasSubstr("count as 0"));
  EXPECT_EQ(Failure(0, "printf 'a;b 1\\na;c 0.0\\n' | fg-convert"), "");
}

TEST_F(Convert, ValueMayLookLikeAFlagOrAList) {
  EXPECT_THAT(Out("fg-convert in -t flame --title --all --subtitle='[a,b]'"),
              AllOf(HasSubstr("--all"), HasSubstr("[a,b]")));
  EXPECT_EQ(Out("cp in ./-x && fg-convert -t folded -- -x"), kStacks);
}

TEST_F(Convert, SumsFilesFoldersListsAndStandardInput) {
  EXPECT_EQ(Out("mkdir -p d/e && cp in d/1 && gzip <in >d/e/2 && : >d/empty && printf 'in\\r\\n' "
                ">list && "
                "zstd <in | fg-convert -t folded in d @list -"),
            "main;load 5\nmain;work 15\n");
}

TEST_F(Convert, SumInStagesEqualsSumAtOnce) {
  Out("mkdir a b; for i in $(seq 40); do echo \"main;f$((i % 7)) $i\" >a/$i; echo \"main;g$i 0.5\" "
      ">b/$i; done;"
      "fg-convert a -o a.fgs && fg-convert -j1 b -o b.fgs");
  EXPECT_EQ(Out("fg-convert -t json a.fgs b.fgs"), Out("fg-convert -t json -j3 a b"));
}

TEST_F(Convert, OutputIsTheSameForAnyThreadsPipeOrInstructionSet) {
  Out("for i in 1 2 3; do zstd -dc " + recording_ + "; done >big");
  for (const std::string type : {"flame", "json", "folded"}) {
    const std::string serial = Out("fg-convert -j1 big -t " + type);
    EXPECT_TRUE(Out("cat big | fg-convert -f perf -j4 -t " + type) == serial);
    EXPECT_TRUE(Out("fg-convert -j3 big -t " + type) == serial);
    EXPECT_TRUE(Out("FGKIT_PORTABLE=1 LC_ALL=de_DE.UTF-8 fg-convert big -t " + type) == serial);
  }
}

TEST_F(Convert, MoreNamesThanTheSmallBlocksHoldComeOutWhole) {
  Out("seq 100000 199999 | sed 's/.*/main;&_" + std::string(170, 'f') + " &/' >many");
  EXPECT_EQ(Out("fg-convert -j3 many -t folded | cksum"), Out("cksum <many"));
}

TEST_F(Convert, SlipsGetSuggestions) {
  EXPECT_THAT(Failure(2, "fg-convert in --titel x"), HasSubstr("did you mean --title?"));
  EXPECT_THAT(Failure(2, "fg-convert in -f calgrind"), HasSubstr("did you mean callgrind?"));
  EXPECT_THAT(Failure(2, "fg-convert in -t flmae"), HasSubstr("did you mean flame?"));
  EXPECT_THAT(Failure(2, "fg-convert in -t svg"), HasSubstr("did you mean flame?"));
  EXPECT_THAT(Failure(0, "fg-convert in -t dot -o a.png"), HasSubstr("-t graph"));
  EXPECT_THAT(Failure(1, "fg-convert /bin/sh"), HasSubstr("--binary"));
  EXPECT_THAT(Failure(1, "cat in | zstd --long=31 | fg-convert"), HasSubstr("zstd -dc --long"));
  EXPECT_THAT(Failure(2, "fg-convert in -n lots"), HasSubstr("takes a number"));
  EXPECT_THAT(Failure(2, "fg-diff --before in in --after in in --tid"), HasSubstr("--split name"));
  EXPECT_THAT(Failure(2, "fg-convert in -o"), HasSubstr("needs a value"));
}

TEST_F(Convert, BadInputIsNamedAndCostsNoFile) {
  dir_.Write("old.svg", "precious");
  EXPECT_THAT(Failure(1, "fg-convert -o old.svg </dev/null"), HasSubstr("empty"));
  EXPECT_THAT(Failure(1, "fg-convert -o old.svg missing"), HasSubstr("missing: cannot open"));
  EXPECT_THAT(Failure(1, "echo 'Dear diary,' | fg-convert -o old.svg"), HasSubstr("not a profile"));
  EXPECT_THAT(Failure(1, "fg-convert -f perf -o old.svg in"), HasSubstr("looks like folded"));
  EXPECT_THAT(Failure(1, "head -c 3000 " + recording_ + " | fg-convert -o old.svg"),
              HasSubstr("cut short"));
  EXPECT_EQ(Out("ls -A; cat old.svg"), "in\nold.svg\nprecious");
}

TEST_F(Convert, FailedWriteCostsNoFile) {
  dir_.Write("old.svg", "precious");
  dir_.Write("old.folded", "precious");
  EXPECT_THAT(Failure(1, "ulimit -f 1; fg-convert in -o old.folded -o old.svg"),
              HasSubstr("old.svg: cannot write"));
  EXPECT_THAT(Failure(1, "fg-convert in -t folded >/dev/full"), HasSubstr("No space left"));
  EXPECT_THAT(Failure(1, "fg-convert in -o old.svg -o nowhere/a.svg"), HasSubstr("nowhere/a.svg"));
  EXPECT_THAT(Failure(2, "ln -s in alias.folded; fg-convert in -o alias.folded"),
              HasSubstr("both an input and an output"));
  EXPECT_EQ(Out("rm alias.folded; ls -A; cat old.*"), "in\nold.folded\nold.svg\npreciousprecious");
  EXPECT_EQ(ReadFile(dir_.Path("in")), kStacks);
}

TEST_F(Convert, NothingThatIsReadIsReplaced) {
  Out("echo in >list; cp in program; cp in a.c");
  dir_.Write("lines", "events: Ir\nob=program\nfl=a.c\nfn=main\n1 5\n");
  for (const char* command :
       {"fg-convert @list -o list", "fg-convert in --binary program -o program",
        "fg-diff in @list -o list", "fg-diff in in --after-binary program -o program",
        "fg-diff in --binary program -o program", "fg-convert lines -o program",
        "fg-convert lines --list main -o a.c"}) {
    EXPECT_THAT(Failure(2, command), HasSubstr("both an input and an output"));
  }
  Out("cmp in program && cmp in a.c");
}

TEST_F(Convert, ALinkedFolderIsNotLeftOutSilently) {
  EXPECT_THAT(Failure(0, "mkdir a b; cp in a; cp in b; ln -s ../b a/more; fg-convert a"),
              HasSubstr("a/more: this link"));
}

TEST_F(Convert, SignalWhileWritingCostsNoFile) {
  dir_.Write("old.folded", "precious");
  // The second output is a pipe that is never drained, so the first is written but not yet in
  // place.
  EXPECT_EQ(Out("mkfifo pipe; seq 50000 | sed 's/.*/main;f& 1/' >big;"
                "fg-convert big -t folded -o old.folded -o pipe & exec 3<pipe; read -r -u 3;"
                "kill -KILL $!; wait; ls -A; cat old.folded"),
            "big\nin\nold.folded\npipe\nprecious");
}

TEST_F(Convert, ReplacedFileKeepsItsLinkAndMode) {
  EXPECT_EQ(Out("touch real; chmod 640 real; ln -s real link.folded; fg-convert in -o link.folded;"
                "stat -c '%a %s' real; readlink link.folded"),
            "640 24\nreal\n");
}

TEST_F(Convert, ClosedPipeEndsQuietly) {
  for (const std::string setup : {"", "trap '' PIPE;"}) {
    const ProcessResult run =
        dir_.Shell(setup + "seq 50000 | sed 's/.*/main;f& 1/' | fg-convert -t folded | head -1");
    EXPECT_EQ(run.out, "main;f1 1\n");
    EXPECT_EQ(run.err, "");
  }
}

TEST_F(Convert, ClosedPipeCostsNoOtherOutput) {
  EXPECT_EQ(
      Failure(128 + SIGPIPE,
              "seq 50000 | sed 's/.*/main;f& 1/' | fg-convert -t folded -o a -o - -o b | head -1"),
      "");
  EXPECT_EQ(Out("cmp a b && wc -l <b"), "50000\n");
}

TEST_F(Convert, ProgressShowsOnATerminalOnly) {
  // More than a pipe holds, so that the pause starts only once the command is reading.
  Out("seq -f 'main;work %.0f' 100000 >long");
  const std::string slow = "(cat long; sleep 0.7; cat in) | fg-convert -o out.svg";
  EXPECT_THAT(OnTerminal(slow), HasSubstr("reading"));
  EXPECT_EQ(dir_.Shell(slow).err, "");
}

TEST_F(Convert, TerminalGetsNoEscapesFromNamesOrWithNoColor) {
  dir_.Write("hostile", "main;\x1b]0;title\x07 1\nbad \x1b[2J\n");
  EXPECT_THAT(OnTerminal("NO_COLOR=1 fg-convert -f folded hostile"), Not(HasSubstr("\x1b")));
}

class Manual : public Convert, public testing::WithParamInterface<std::string> {};

TEST_P(Manual, HelpLeadsWithExamples) {
  const std::string help = Out(GetParam() + " --help");
  EXPECT_LT(help.find("Examples:"), help.find("Usage:"));
  EXPECT_THAT(Out(GetParam() + " --version"), StartsWith(GetParam() + " (fgkit) "));
}

TEST_P(Manual, ManPageRendersWithoutWarnings) {
  const ProcessResult page = dir_.Shell(GetParam() + " --man | groff -k -man -ww -Tascii -P-cbou");
  EXPECT_EQ(page.err, "");
  EXPECT_THAT(page.out, HasSubstr("-o, --output FILE"));
}

TEST_P(Manual, ShellsCompleteFlags) {
  const std::string command = GetParam();
  EXPECT_EQ(Out("source <(" + command + " --completion bash); _fg_" + command.substr(3) +
                " x --subti x; echo $COMPREPLY"),
            "--subtitle\n");
  EXPECT_THAT(
      Out(command +
          " --completion zsh >script; zsh -fc '_arguments() { print -l -- $@; }; source ./script'"),
      HasSubstr("*--output[Write FILE"));
}

INSTANTIATE_TEST_SUITE_P(Commands, Manual, testing::Values("fg-convert", "fg-diff", "fg-record"));

}  // namespace fg::convert_test
