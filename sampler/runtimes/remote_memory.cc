#include "sampler/runtimes/remote_memory.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/descriptor.h"

namespace fg {

void RemoteMemory::Fetch(std::uint64_t address, Block& block) {
  if (address == 0 || refused_) return;
  const iovec local{block.data(), block.size()};
  const iovec remote{reinterpret_cast<void*>(address), block.size()};
  if (process_vm_readv(tid_, &local, 1, &remote, 1, 0) >= 0) return;
  if (errno != EPERM && errno != ENOSYS) return;
  // Some containers forbid the call, but not the file.
  const Descriptor file(open(fmt::format("/proc/{}/mem", tid_).c_str(), O_RDONLY | O_CLOEXEC));
  refused_ = !file.valid() && errno != ENOENT && errno != ESRCH;
  if (pread(file.get(), block.data(), block.size(), static_cast<off_t>(address)) < 0) block = {};
}

void RemoteMemory::Copy(std::uint64_t address, char* out, std::size_t size) {
  while (size > 0) {
    const std::size_t into = address % sizeof(Block);
    const auto [entry, added] = blocks_.try_emplace(address - into);
    if (added) Fetch(entry->first, entry->second);
    const std::size_t part = std::min(size, sizeof(Block) - into);
    std::memcpy(out, entry->second.data() + into, part);
    address += part;
    out += part;
    size -= part;
  }
}

std::string RemoteMemory::Bytes(std::uint64_t address, std::size_t size) {
  std::string bytes(size, '\0');
  Copy(address, bytes.data(), size);
  return bytes;
}

}  // namespace fg
