#include "base/descriptor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/errors.h"
#include "base/limits.h"

namespace fg {
namespace {

/// After a failed call: true if it should be repeated. A parent may leave a pipe non-blocking.
bool WaitToRetry(int fd, short events) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd request{.fd = fd, .events = events};
  return poll(&request, 1, -1) >= 0 || errno == EINTR;
}

}  // namespace

bool Descriptor::Close() { return !valid() || close(std::exchange(fd_, -1)) == 0; }

std::size_t ReadSome(int fd, std::span<char> out, std::string_view name) {
  while (true) {
    const ssize_t size = read(fd, out.data(), out.size());
    if (size >= 0) return size;
    if (!WaitToRetry(fd, POLLIN)) ThrowSystemError(fmt::format("{}: cannot read", name));
  }
}

void WriteAll(int fd, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t size = write(fd, bytes.data(), bytes.size());
    if (size >= 0) {
      bytes.remove_prefix(size);
    } else if (errno == EPIPE) {
      throw ClosedPipe(fmt::format("{}: cannot write: nothing reads the pipe", name));
    } else if (!WaitToRetry(fd, POLLOUT)) {
      ThrowSystemError(fmt::format("{}: cannot write", name));
    }
  }
}

std::string ReadRest(int fd, std::string_view name) {
  std::string bytes;
  std::array<char, 65536> block;
  while (const std::size_t size = ReadSome(fd, block, name)) {
    if (bytes.size() > kMaxWholeInputBytes) throw Error(fmt::format("{}: too large to read", name));
    bytes.append(block.data(), size);
  }
  return bytes;
}

std::string ReadFile(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) ThrowSystemError(fmt::format("{}: cannot open", path));
  return ReadRest(file.get(), path);
}

}  // namespace fg
