#include "sampler/ptrace/short_call.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <csignal>
#include <span>

#include "base/text.h"
#include "sampler/procfs.h"

namespace fg {
namespace {

/// The most that one call moves.
constexpr std::uint64_t kLongestTransfer = 0x7ffff000;

/// What is behind a descriptor, as far as it decides whether transfers are whole.
struct OpenFile {
  OpenFile(const ThreadMonitor& thread, std::uint64_t descriptor)
      : path(thread.PathOf(fmt::format("fd/{}", static_cast<int>(descriptor)))),
        info_path(thread.PathOf(fmt::format("fdinfo/{}", static_cast<int>(descriptor)))) {
    stat(path.c_str(), &status);
  }

  bool Blocks() const {
    const std::string info = ReadProcFile(info_path);
    std::string_view rest =
        std::string_view(info).substr(std::min(info.find("flags:"), info.size()));
    TakeWord(rest);
    const std::string_view octal = TakeWord(rest);
    unsigned flags = O_NONBLOCK;
    std::from_chars(octal.data(), octal.data() + octal.size(), flags, 8);
    return (flags & O_NONBLOCK) == 0;
  }
  /// /dev/zero, /dev/urandom and their like, which never wait and never run dry.
  bool IsEndless() const { return S_ISCHR(status.st_mode) && major(status.st_rdev) == 1; }
  bool IsStreamSocket() const {
    const std::string protocol = ReadSocketProtocol(path);
    return protocol.starts_with("TCP") || protocol == "UNIX-STREAM";
  }
  bool TakesAll() const { return IsEndless() || (!S_ISREG(status.st_mode) && Blocks()); }

  std::string path;
  std::string info_path;
  struct stat status {};
};

template <typename Item>
bool ReadItems(const ThreadMonitor& thread, std::uint64_t address, std::span<Item> items) {
  return thread.ReadMemory(address, std::as_writable_bytes(items)) == items.size_bytes();
}

}  // namespace

std::optional<ShortCall> ShortCall::Find(const ThreadMonitor& thread, const SystemCall& call,
                                         std::int64_t result) {
  if (result <= 0) return std::nullopt;
  ShortCall rest;
  rest.call_ = call;
  long& number = rest.call_.number;
  std::array<std::uint64_t, 6>& arguments = rest.call_.arguments;

  // The rest of a list of buffers is done one at a time, by the plain call of its kind.
  Buffer list;
  if (number == SYS_sendmsg || number == SYS_recvmsg) {
    msghdr header{};
    if (!ReadItems(thread, arguments[1], std::span(&header, 1))) return std::nullopt;
    list = {reinterpret_cast<std::uint64_t>(header.msg_iov), header.msg_iovlen};
    number = number == SYS_sendmsg ? SYS_sendto : SYS_recvfrom;
    arguments[3] = arguments[2];
  } else if (number == SYS_readv || number == SYS_writev || number == SYS_preadv) {
    list = {arguments[1], arguments[2]};
    number = number == SYS_readv ? SYS_read : number == SYS_writev ? SYS_write : SYS_pread64;
  }
  if (number == SYS_sendto || number == SYS_recvfrom) arguments[4] = arguments[5] = 0;
  if (number == SYS_getrandom) rest.shape_ = {.buffer = 0, .size = 1};
  if (number == SYS_pread64) rest.shape_.position = 3;
  if (number == SYS_sendfile) rest.shape_ = {.buffer = -1, .size = 3};
  if (number == SYS_copy_file_range) rest.shape_ = {.buffer = -1, .size = 4};

  if (list.size == 0) {
    const Shape& shape = rest.shape_;
    rest.rest_ = {{shape.buffer < 0 ? 0 : arguments.at(shape.buffer), arguments.at(shape.size)}};
  } else {
    rest.rest_.resize(std::min<std::uint64_t>(list.size, IOV_MAX));
    if (!ReadItems(thread, list.address, std::span(rest.rest_))) return std::nullopt;
  }
  std::uint64_t room = kLongestTransfer;
  for (Buffer& buffer : rest.rest_) room -= buffer.size = std::min(buffer.size, room);
  std::ranges::reverse(rest.rest_);
  rest.Skip(result);
  if (rest.rest_.empty()) return std::nullopt;

  const auto file = [&] { return OpenFile(thread, arguments[0]); };
  const std::uint64_t flags = arguments[3];
  bool goes_on =
      number == SYS_getrandom || number == SYS_getdents64 || number == SYS_copy_file_range;
  if (number == SYS_read || number == SYS_pread64) goes_on = file().IsEndless();
  if (number == SYS_write) goes_on = file().TakesAll();
  if (number == SYS_sendto) goes_on = (flags & MSG_DONTWAIT) == 0 && file().Blocks();
  if (number == SYS_sendfile) goes_on = !S_ISFIFO(file().status.st_mode) && file().Blocks();
  if (number == SYS_recvfrom) {
    goes_on = (flags & (MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK)) == MSG_WAITALL &&
              file().IsStreamSocket() && file().Blocks();
  }
  return goes_on ? std::optional(std::move(rest)) : std::nullopt;
}

void ShortCall::Skip(std::uint64_t bytes) {
  done_ += static_cast<std::int64_t>(bytes);
  if (shape_.position >= 0) call_.arguments.at(shape_.position) += bytes;
  for (; !rest_.empty() && bytes >= rest_.back().size; rest_.pop_back()) bytes -= rest_.back().size;
  if (!rest_.empty()) rest_.back() = {rest_.back().address + bytes, rest_.back().size - bytes};
}

SystemCall ShortCall::Next() const {
  SystemCall next = call_;
  if (shape_.buffer >= 0) next.arguments.at(shape_.buffer) = rest_.back().address;
  next.arguments.at(shape_.size) = rest_.back().size;
  return next;
}

bool ShortCall::Advance(std::int64_t result) {
  if (result <= 0) return false;
  const bool is_whole = static_cast<std::uint64_t>(result) == rest_.back().size;
  Skip(result);
  return is_whole && !rest_.empty();
}

bool IsNoticed(int tid, int signal) {
  const std::string status = ReadProcFile(tid, "status");
  const auto is_in = [&](std::string_view field) {
    std::string_view rest =
        std::string_view(status).substr(std::min(status.find(field), status.size()));
    TakeWord(rest);
    return (ParseHex(TakeWord(rest)).value_or(0) >> (signal - 1) & 1U) != 0;
  };
  const bool is_ignored_by_default =
      signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;
  return is_in("\nSigCgt:") || !(is_ignored_by_default || is_in("\nSigIgn:"));
}

}  // namespace fg
