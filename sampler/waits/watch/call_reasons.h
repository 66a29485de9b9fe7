#pragma once

#include <cstdint>

#include "sampler/thread_monitor.h"
#include "sampler/waits/news.h"
#include "sampler/waits/watch/socket_names.h"

namespace fg::waits {

/// Tells from a blocked thread's system call what it waits for.
class CallReasons {
 public:
  /// Takes any futex for a condition.
  WaitReason Of(ThreadMonitor& thread, const BlockedCall& call);

 private:
  WaitReason OfDescriptor(const ThreadMonitor& thread, std::uint64_t descriptor);
  WaitReason OfPoll(const ThreadMonitor& thread, const BlockedCall& call);

  SocketNames sockets_;
};

}  // namespace fg::waits
