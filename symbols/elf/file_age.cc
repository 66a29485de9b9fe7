#include "symbols/elf/file_age.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

namespace fg {
namespace {

constexpr std::int64_t kNanosecondsInSecond = 1'000'000'000;

std::int64_t Nanoseconds(const timespec& time) {
  constexpr std::int64_t kLastSecond = INT64_MAX / kNanosecondsInSecond - 1;
  return std::clamp<std::int64_t>(time.tv_sec, 0, kLastSecond) * kNanosecondsInSecond +
         time.tv_nsec;
}

}  // namespace

std::int64_t WrittenAt(int descriptor, const std::string& path) {
  struct stat status {};
  const int failure = descriptor >= 0 ? fstat(descriptor, &status) : stat(path.c_str(), &status);
  if (failure != 0 || !S_ISREG(status.st_mode)) return 0;
  if (status.st_mtim.tv_nsec == 0) status.st_mtim.tv_nsec = kNanosecondsInSecond - 1;
  return Nanoseconds(status.st_mtim);
}

bool ChangedAfter(const std::string& path, std::int64_t time) {
  struct stat status {};
  return time != 0 && stat(path.c_str(), &status) == 0 && Nanoseconds(status.st_mtim) > time;
}

bool HasInode(const std::string& path, std::uint64_t inode) {
  struct stat status {};
  // overlayfs keeps the number of the layer in the upper bits.
  return stat(path.c_str(), &status) == 0 &&
         static_cast<std::uint32_t>(status.st_ino) == static_cast<std::uint32_t>(inode);
}

std::string NewerBinaryWarning(const std::string& path) {
  return fmt::format(
      "{} is newer than the profile, which has no build id to check it by; if it was rebuilt and "
      "not just copied, its names and lines may be wrong",
      path);
}

}  // namespace fg
