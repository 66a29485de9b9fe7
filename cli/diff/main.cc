#include "cli/compat/drop_in.h"
#include "cli/console.h"
#include "cli/diff/command.h"
#include "cli/heap/heap.h"

int main(int argc, char** argv) {
  fg::TuneHeap();
  if (const std::optional<int> status = fg::RunIfDropIn(argc, argv)) return *status;
  return fg::RunCommand("fg-diff", argc, argv,
                        [](const fg::Arguments& arguments) { return fg::RunDiff(arguments); });
}
