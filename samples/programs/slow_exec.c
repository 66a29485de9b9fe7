// Runs itself again with so many empty arguments that the kernel takes some 30 ms to put them in
// place, then sleeps. Meanwhile /proc shows it with none.

#include <sys/resource.h>
#include <unistd.h>

enum { kArguments = 600000 };

int main(int argc, char** argv) {
  if (argc > 1) return (int)sleep(1);
  static char* arguments[kArguments + 1];
  arguments[0] = argv[0];
  arguments[1] = "again";
  // They may fill a quarter of the stack.
  const struct rlimit stack = {32 << 20, 32 << 20};
  if (setrlimit(RLIMIT_STACK, &stack) == 0) {
    for (int i = 2; i < kArguments; ++i) arguments[i] = "";
  }
  return execv(argv[0], arguments);
}
