// Apart from the other cases, as <regex> takes long to compile. See harness.h.
#include <regex>

#include "harness.h"

constexpr const char* kDate = "(19|20)[0-9]{2}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])";

void Compile() {
  for (int i = 0; i < 20; ++i) {
    const std::regex date(kDate);  // planted: regex-construction
    Mix(date.mark_count(), 200);
  }
}
void CompileFixed() {
  for (int i = 0; i < 2000; ++i) {
    static const std::regex date(kDate);
    Mix(date.mark_count(), 200);
  }
}

int main(int argc, char** argv) {
  return RunCases(argc, argv, 0.04, {{"regex-construction", Compile, CompileFixed}});
}
