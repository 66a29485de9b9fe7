#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "sampler/thread_monitor.h"
#include "sampler/waits/watch/allowance.h"

namespace fg::waits {

/// Tells whom a socket leads to, from the tables in /proc/PID/net. It asks no name server.
class SocketNames {
 public:
  /// Empty if the socket is not found, or if the tables have been read too often of late.
  std::string Find(const ThreadMonitor& thread, const std::string& path, std::int64_t inode);

 private:
  void ReadInternetTable(std::string_view table);
  void ReadUnixTable(std::string_view table);

  std::unordered_map<std::int64_t, std::string> names_;
  Allowance time_{5 * kMillisecond, 40 * kMillisecond};  // The kernel walks all its buckets.
};

}  // namespace fg::waits
