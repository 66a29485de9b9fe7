#include "sampler/waits/watch/socket_names.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <array>
#include <set>
#include <vector>

#include "base/text.h"
#include "sampler/procfs.h"

namespace fg::waits {
namespace {

struct Endpoint {
  std::string host;
  std::uint64_t port = 0;

  std::string Text() const { return fmt::format("{}:{}", host, port); }
};

/// From "0100007F:1F90": words of 32 bits in this machine's byte order, then the port.
Endpoint ParseEndpoint(std::string_view text) {
  const std::string_view digits = TakeUntil(text, ':');
  std::array<std::uint32_t, 4> words{};
  for (std::size_t i = 0; i < words.size() && 8 * i < digits.size(); ++i) {
    words[i] = static_cast<std::uint32_t>(ParseHex(digits.substr(8 * i, 8)).value_or(0));
  }
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  inet_ntop(digits.size() > 8 ? AF_INET6 : AF_INET, words.data(), buffer.data(), buffer.size());
  std::string_view host = buffer.data();
  if (Contains(host, ".")) ConsumePrefix(host, "::ffff:");
  return {Contains(host, ":") ? fmt::format("[{}]", host) : std::string(host),
          ParseHex(text).value_or(0)};
}

}  // namespace

void SocketNames::ReadInternetTable(std::string_view table) {
  constexpr std::size_t kLocal = 1, kRemote = 2, kState = 3, kInode = 9;
  std::set<std::uint64_t> served_ports;  // Listeners come first.
  while (!table.empty()) {
    const std::vector<std::string_view> fields = SplitWords(TakeLine(table));
    const std::int64_t inode =
        fields.size() > kInode ? ParseInteger(fields[kInode]).value_or(0) : 0;
    if (inode == 0) continue;
    const Endpoint local = ParseEndpoint(fields[kLocal]);
    const Endpoint remote = ParseEndpoint(fields[kRemote]);
    if (fields[kState] == "0A") served_ports.insert(local.port);
    // A client's own port means nothing, and would make each connection another peer.
    names_[inode] = remote.port == 0 ? "listening on " + local.Text()
                    : served_ports.contains(local.port)
                        ? fmt::format("client {} of {}", remote.host, local.Text())
                        : remote.Text();
  }
}

void SocketNames::ReadUnixTable(std::string_view table) {
  constexpr int kFieldsBeforeInode = 6;
  while (!table.empty()) {
    std::string_view line = TakeLine(table);
    for (int i = 0; i < kFieldsBeforeInode; ++i) TakeWord(line);
    const std::optional<std::int64_t> inode = ParseInteger(TakeWord(line));
    if (inode) names_[*inode] = Trim(line).empty() ? "unix socket" : Trim(line);
  }
}

std::string SocketNames::Find(const ThreadMonitor& thread, const std::string& path,
                              std::int64_t inode) {
  constexpr std::size_t kMostKept = 100'000;
  if (const auto known = names_.find(inode); known != names_.end()) return known->second;
  const Nanos start = Now();
  if (!time_.HasLeft(start)) return {};
  if (names_.size() > kMostKept) names_.clear();

  const std::string protocol = ToLower(ReadSocketProtocol(path));
  if (protocol.starts_with("unix")) {
    ReadUnixTable(ReadProcFile(thread.PathOf("net/unix")));
  } else if (protocol.starts_with("tcp") || protocol.starts_with("udp")) {
    const std::string table = protocol.substr(0, 3) + (protocol.ends_with("v6") ? "6" : "");
    ReadInternetTable(ReadProcFile(thread.PathOf("net/" + table)));
  }
  time_.Spend(static_cast<double>(Now() - start));
  return names_.try_emplace(inode, protocol.empty() ? "" : protocol + " socket").first->second;
}

}  // namespace fg::waits
