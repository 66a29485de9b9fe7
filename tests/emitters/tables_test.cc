#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "base/descriptor.h"
#include "fgkit/read.h"
#include "fgkit/render.h"
#include "tests/support.h"

namespace fg::tables_test {

using testing::HasSubstr;

TEST(Tables, HoldEachSampleWithItsStackAndLabels) {
  const TempDir dir;
  Input input = Input::FromBytes("main;work 2\nmain 0.5\n");
  RenderFile(ReadProfile(input, {.labels = {{"v", "1.9"}, {"host", "a"}, {"v", "1.10"}}}),
             dir.Path("out"), {.type = "tables"});

  EXPECT_THAT(ReadFile(dir.Path("out/samples.jsonl")),
              testing::MatchesRegex(R"(.*"stack":2,"label_set":1,[^}]*"value":2\.0,.*)"
                                    R"("stack":1,"label_set":1,[^}]*"value":0\.5,.*)"));
  EXPECT_EQ(ReadFile(dir.Path("out/stacks.jsonl")), R"({"stack":1,"leaf":0,"frames":[0]}
{"stack":2,"leaf":1,"frames":[0,1]}
)");
  EXPECT_EQ(ReadFile(dir.Path("out/frames.jsonl")),
            R"({"frame":0,"name":"main","module":"","file":"","line":0,"inlined":false}
{"frame":1,"name":"work","module":"","file":"","line":0,"inlined":false}
)");
  EXPECT_EQ(ReadFile(dir.Path("out/labels.jsonl")), R"({"label_set":1,"key":"host","value":"a"}
{"label_set":1,"key":"v","value":"1.10"}
{"label_set":1,"key":"thread","value":""}
)");
}

TEST(Tables, OfACallGraphSayThatTheyAreEstimates) {
  const TempDir dir;
  const ProcessResult result =
      RunTool({"fg-convert", SourcePath("tests/data/callgrind/calls.callgrind"), "--label", "a=b",
               "-t", "tables", "-o", dir.path()});
  EXPECT_THAT(result.err, HasSubstr("--label has no effect on a call graph"));
  EXPECT_THAT(result.err, HasSubstr("an estimate"));
  EXPECT_THAT(ReadFile(dir.Path("samples.jsonl")), HasSubstr(R"("estimated":true)"));
}

TEST(Tables, ReplaceOnlyTablesAndOnlyWhole) {
  const TempDir dir;
  dir.Write("old", "main;old 1\n");
  dir.Write("new", "main;new 1\n");
  const ProcessResult result = dir.Shell(R"(set -e
    fg-convert old -t tables -o out/ && fg-convert new -t tables -o out
    (ulimit -f 0; fg-convert old -t tables -o out) || echo full
    fg-convert old -t tables -o new || echo file
    fg-convert old -t tables || echo "stdout $?"
    touch out/mine
    fg-convert old -t tables -o out || echo others
    grep -c '"new"' out/frames.jsonl
    LC_ALL=C ls -A . out | xargs)");
  EXPECT_EQ(result.out,
            "full\nfile\nstdout 2\nothers\n1\n.: new old out out: frames.jsonl labels.jsonl mine "
            "samples.jsonl stacks.jsonl\n");
  EXPECT_THAT(result.err, HasSubstr("out: the folder holds other files"));
}

TEST(Labels, NeedAKeyAndAValue) {
  for (const char* label : {"service", "=shop"}) {
    const ProcessResult result = RunTool({"fg-convert", "--label", label}, "main 1\n");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("KEY=VALUE"));
  }
}

}  // namespace fg::tables_test
