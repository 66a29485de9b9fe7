/* `touch_static N` touches N MiB of new memory in one function, and three times that in another. */

#include <stdlib.h>
#include <sys/mman.h>

static inline __attribute__((always_inline)) void touch(size_t mebibytes, char value) {
  const size_t size = mebibytes << 20;
  char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, size, MADV_NOHUGEPAGE);
  for (size_t i = 0; i < size; i += 4096) ((volatile char*)memory)[i] = value;
}

__attribute__((noinline)) void fill_small(size_t mebibytes) { touch(mebibytes, 1); }
__attribute__((noinline)) void fill_large(size_t mebibytes) { touch(3 * mebibytes, 2); }

int main(int argc, char** argv) {
  const size_t mebibytes = argc > 1 ? (size_t)atoi(argv[1]) : 1;
  fill_small(mebibytes);
  fill_large(mebibytes);
  return 0;
}
