// Go's own tools must take our pprof output in place of the file that it was made from.
#include "tests/parsers/fixtures.h"

namespace fg::real_go_test {

using testing::HasSubstr;

constexpr std::string_view kProgram = R"(package main

import (
	"os"
	"runtime/pprof"
	"time"
)

var sink int

//go:noinline
func spin() {
	for i := 0; i < 20000000; i++ {
		sink += i * i
	}
}

func main() {
	cpu, _ := os.Create("cpu.pprof")
	pprof.StartCPUProfile(cpu)
	for i := 0; i < 40; i++ {
		spin()
	}
	pprof.StopCPUProfile()
	heap, _ := os.Create("heap.pprof")
	pprof.WriteHeapProfile(heap)
	go time.Sleep(time.Hour)
	pprof.Lookup("goroutine").WriteTo(os.Stdout, 2)
}
)";

TEST(RealGo, TakesOurPprofAndWritesDumpsThatWeRead) {
  if (!RunProcess({"go", "version"})) GTEST_SKIP() << "go is not on PATH";
  const TempDir dir;
  const auto run = [&](const std::string& script) {
    const ProcessResult result =
        dir.Shell("set -e; export GOTOOLCHAIN=local GOPROXY=off CGO_ENABLED=0; " + script);
    EXPECT_EQ(result.status, 0) << script << "\n" << result.err;
    return result.out;
  };
  dir.Write("main.go", kProgram);
  dir.Write("lib.go", "package lib\nfunc One() int { return 1 }\n");
  const Profile dump = Read(run("go build -o app main.go; ./app"), "", {.strict = true});
  EXPECT_EQ(InclusiveCosts(dump)["main.main"], 1);

  run("fg-convert cpu.pprof -o our-cpu.pprof; fg-convert heap.pprof -o our-heap.pprof");
  run("go build -pgo=our-cpu.pprof lib.go");
  // The compiler finds a call by its line's distance from the start of its function.
  const std::string calls = run("go tool preprofile -i cpu.pprof");
  EXPECT_THAT(calls, HasSubstr("main.main\nmain.spin\n4 "));
  EXPECT_EQ(run("go tool preprofile -i our-cpu.pprof"), calls);

  EXPECT_THAT(run("go tool pprof -top -diff_base cpu.pprof our-cpu.pprof"),
              HasSubstr("accounting for 0, 0% of"));
  run("go tool pprof -top -diff_base heap.pprof our-heap.pprof");
}

}  // namespace fg::real_go_test
