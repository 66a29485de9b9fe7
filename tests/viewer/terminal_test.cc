// The commands in a real pseudo-terminal, whose screen a tmux server of the test's own keeps.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <csignal>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "base/descriptor.h"
#include "base/text.h"
#include "tests/support.h"

namespace fg::terminal_test {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class InTerminal : public ::testing::Test {
 protected:
  void TearDown() override { Tmux({"kill-server"}); }

  std::string Tmux(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"tmux", "-u", "-f", "/dev/null", "-S", dir_.Path("tmux")});
    return RunTool(arguments).out;
  }

  /// Runs `command` on a screen of 80×24, and then tells how it ended and what it left.
  void Start(const std::string& command) {
    dir_.Write("in.folded", "main;parse;lex 20\nmain;parse 10\nmain;render 70\n");
    dir_.Write("run.sh",
               fmt::format("cd '{}'; PATH='{}':$PATH; export LC_ALL=C.UTF-8; unset NO_COLOR\n"
                           "ulimit -c 0; trap : INT; modes=$(stty -g)\n{}\nstatus=$?\n"
                           "[ $modes = $(stty -g) ] && same=same\n"
                           "echo \"ended with $status, $same modes\"; read -r",
                           dir_.path(), BuildPath("bin"), command));
    Tmux({"new-session", "-d", "-x", "80", "-y", "24", "bash", dir_.Path("run.sh")});
  }

  void Keys(std::vector<std::string> keys) const {
    keys.insert(keys.begin(), "send-keys");
    Tmux(keys);
  }

  /// The screen, once it has `text`.
  std::string Await(std::string_view text) const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    while (!Contains(Screen(), text)) {
      if (std::chrono::steady_clock::now() > deadline) {
        throw std::runtime_error(fmt::format("no \"{}\" in:\n{}", text, Screen()));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return Screen();
  }

  std::string Screen() const { return Tmux({"capture-pane", "-p"}); }

  void ExpectRestored(int status) const {
    EXPECT_THAT(Await(" modes"), HasSubstr(fmt::format("ended with {}, same modes", status)));
    EXPECT_EQ(Tmux({"display", "-p", "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"}),
              "0 1 0\n");
  }

  TempDir dir_;
};

TEST_F(InTerminal, BrowsesAPipeFollowsTheWindowAndSaves) {
  Start("cat in.folded | fg-view");
  Await("3 Flame");
  Keys({"Down", "Enter"});
  Await("1 caller");
  Keys({"3"});
  Await("\n[all" + std::string(69, ' ') + "100.0%]\n");
  EXPECT_THAT(Tmux({"capture-pane", "-pe"}), HasSubstr("\x1b[4"));
  for (const int columns : {10, 120})
    Tmux({"resize-window", "-x", std::to_string(columns), "-y", "30"});
  Await("[all" + std::string(109, ' ') + "100.0%]");
  Keys({"s", "q"});
  ExpectRestored(0);
  EXPECT_THAT(ReadFile(dir_.Path("fg-view.svg")), HasSubstr("render"));
}

TEST_F(InTerminal, NeedsNoColourNoUtf8AndNoKnownTerminal) {
  Start("NO_COLOR=1 LC_ALL=C TERM=unheard-of fg-view in.folded");
  EXPECT_THAT(Await("q quit"), HasSubstr("fg-view - in.folded"));
  Keys({"3"});
  Await(">render");
  const std::string screen = Tmux({"capture-pane", "-pe"});
  for (const char* color : {"[30", "[38", "[43", "[48"}) EXPECT_THAT(screen, Not(HasSubstr(color)));
  Keys({"C-c"});
  ExpectRestored(130);
}

TEST_F(InTerminal, IsRestoredWhenASignalEndsIt) {
  for (const int signal : {SIGTERM, SIGHUP, SIGABRT}) {
    Start("sh -c 'echo $$ >pid; exec fg-view in.folded'");
    Await("q quit");
    kill(std::stoi(ReadFile(dir_.Path("pid"))), signal);
    ExpectRestored(128 + signal);
    Tmux({"set", "-g", "exit-empty", "off", ";", "kill-session"});
  }
}

TEST_F(InTerminal, GivesTheTerminalBackWhileItIsStopped) {
  Start(
      "set -m; fg-view in.folded; [ $modes = $(stty -g) ] && echo 'stopped, as before'; read -r; "
      "fg");
  Await("q quit");
  Keys({"C-z"});
  EXPECT_THAT(Await("stopped, as before"), Not(HasSubstr("q quit")));
  Keys({"Enter"});
  Await("q quit");
  Keys({"q"});
  ExpectRestored(0);
}

TEST_F(InTerminal, ComparesTwoProfiles) {
  Start("echo 'main;parse;lex 20\nmain;parse 10' >after; fg-view --diff in.folded after");
  EXPECT_THAT(Await("changed"), testing::ContainsRegex("gone[^\n]*render"));
}

TEST_F(InTerminal, WatchesARunningProcessDownToItsInstructions) {
  Start(fmt::format("'{}' 1000000 1 & echo $! >pid; fg-view -p $! --source-path '{}'",
                    BuildPath("samples/workload"), SourcePath("")));
  Await("Function\n");
  Keys({"/", "Histogram::Add", "Enter"});
  Await("text::Histogram::Add");
  Keys({"4"});
  Await("void Add(");
  Keys({"5"});
  Await("Instruction");
  kill(std::stoi(ReadFile(dir_.Path("pid"))), SIGKILL);
  Await("the process has ended");
  Keys({"q"});
  ExpectRestored(0);
}

TEST_F(InTerminal, BadInputIsToldOnTheOrdinaryScreen) {
  Start("fg-view missing; fg-view -p 2147483647");
  EXPECT_THAT(Await("ended with"), AllOf(HasSubstr("missing"), HasSubstr("2147483647")));
  ExpectRestored(1);
  const ProcessResult piped = RunTool({"fg-view", dir_.Path("in.folded")});
  EXPECT_EQ(piped.status, 2);
  EXPECT_THAT(piped.err, HasSubstr("fg-convert"));
}

TEST_F(InTerminal, LongWorkShowsProgressButNotInAPipe) {
  Start(
      "slow() { cat in.folded; read -r </dev/tty; :; }; "
      "{ sleep 1; cat in.folded; } | fg-diff in.folded - -o d.txt 2>errors; slow | fg-convert -o "
      "a.svg");
  Await("fg-convert: reading");
  Keys({"C-d"});
  EXPECT_THAT(Await("ended with 0"), Not(HasSubstr("reading")));
  EXPECT_THAT(ReadFile(dir_.Path("errors")), Not(HasSubstr("reading")));
}

}  // namespace fg::terminal_test
