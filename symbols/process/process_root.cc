#include "symbols/process/process_root.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <optional>

#include "base/text.h"

namespace fg {
namespace {

std::optional<std::pair<std::uint64_t, std::uint64_t>> RootInodes(const std::string& process) {
  struct stat mounts {};
  struct stat directory {};
  if (stat((process + "/ns/mnt").c_str(), &mounts) != 0 ||
      stat((process + "/root").c_str(), &directory) != 0) {
    return std::nullopt;
  }
  return std::pair<std::uint64_t, std::uint64_t>(mounts.st_ino, directory.st_ino);
}

}  // namespace

std::int64_t IdInOwnNamespace(std::int32_t id) {
  try {
    const std::string status = ReadFile(fmt::format("/proc/{}/status", id));
    for (std::string_view rest = status; !rest.empty();) {
      std::string_view line = TakeLine(rest);
      if (line.starts_with("NSpid:")) return ParseInteger(TakeLastWord(line)).value_or(id);
    }
    return id;
  } catch (const Error&) {
    return id;
  }
}

std::string ProcessRoots::Of(std::int32_t pid) {
  constexpr std::size_t kMostHeld = 32;
  const std::string process = fmt::format("/proc/{}", pid);
  const auto inodes = RootInodes(process);
  if (!inodes || inodes == RootInodes("/proc/self")) return {};
  if (!roots_.contains(*inodes) && roots_.size() < kMostHeld) {
    roots_[*inodes] = {Descriptor(open((process + "/ns/mnt").c_str(), O_RDONLY | O_CLOEXEC)),
                       Descriptor(open((process + "/root").c_str(), O_PATH | O_CLOEXEC))};
  }
  const auto held = roots_.find(*inodes);
  return held != roots_.end() && held->second.directory.valid()
             ? fmt::format("/proc/self/fd/{}", held->second.directory.get())
             : process + "/root";
}

}  // namespace fg
