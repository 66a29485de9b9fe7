#include "cli/compat/drop_in.h"
#include "cli/heap/heap.h"
#include "fgkit/command.h"

int main(int argc, char** argv) {
  fg::TuneHeap();
  if (const std::optional<int> status = fg::RunIfDropIn(argc, argv)) return *status;
  return fg::ConvertMain(argc, argv);
}
