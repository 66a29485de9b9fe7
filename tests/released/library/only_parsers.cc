#include "check.h"
#include "model/metrics.h"
#include "parsers/read.h"

int main() {
  fg::Input input = fg::Input::FromBytes("main;parse 3\nmain;draw 4\n");
  CHECK(fg::TotalOf(fg::ReadProfile(input), fg::MetricId{0}) == 7);
}
