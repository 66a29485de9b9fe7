#include "sampler/agent/system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <ctime>

// Much goes through syscall(): the C library's wrappers are cancellation points, and the program
// may have replaced them.
namespace fg::agent {
namespace {

/// Whether a maps line, "START-END rwxp ...", has its x.
bool IsExecutable(const char* line, const char* end) {
  const char* space = std::find(line, end, ' ');
  return end - space > 3 && space[3] == 'x';
}

}  // namespace

void* MapRecordersMemory(const char* variable, std::size_t least_size, std::size_t& size) {
  const char* path = std::getenv(variable);
  // Once the recorder has ended, the path may name anything.
  struct stat info {};
  if (path == nullptr || stat(path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_nlink != 0) {
    return nullptr;
  }
  size = static_cast<std::size_t>(info.st_size);
  const long file =
      size >= least_size ? syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return nullptr;
  const long memory =
      syscall(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0L);
  syscall(SYS_close, file);
  if (memory == -1) return nullptr;
  syscall(SYS_madvise, memory, size, MADV_DONTDUMP);
  return reinterpret_cast<void*>(memory);
}

std::size_t ReadExecutableMaps(char* buffer, std::size_t room) {
  const long file = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  char* line = buffer;  // Where the line being read starts.
  char* end = buffer;
  for (long size = 0; (size = syscall(SYS_read, file, end, buffer + room - end)) > 0;) {
    for (const char *next = end, *stop = end + size; next != stop; ++next) {
      *end++ = *next;
      if (end[-1] != '\n') continue;
      if (!IsExecutable(line, end)) end = line;
      line = end;
    }
  }
  syscall(SYS_close, file);
  return static_cast<std::size_t>(line - buffer);
}

// The kernel reads a signal mask before it refuses the request.
std::size_t ReadableBytes(std::uintptr_t from, std::size_t size) {
  constexpr std::uintptr_t kSmallestPage = 4096;
  constexpr int kNoRequest = -1;
  for (std::uintptr_t page = from & ~(kSmallestPage - 1); page < from + size;
       page += kSmallestPage) {
    syscall(SYS_rt_sigprocmask, kNoRequest, page, nullptr, sizeof(std::uint64_t));
    if (errno == EFAULT) return std::max(page, from) - from;
  }
  return size;
}

std::size_t CopyWhileMapped(int own_pid, std::uintptr_t from, std::size_t most, char* to) {
  const iovec local{to, most};
  const iovec remote{reinterpret_cast<void*>(from), most};
  return std::max(0L, syscall(SYS_process_vm_readv, own_pid, &local, 1L, &remote, 1L, 0L));
}

std::int64_t ReadClock(int clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace fg::agent
