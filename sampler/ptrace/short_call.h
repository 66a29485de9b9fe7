#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sampler/thread_monitor.h"

namespace fg {

struct SystemCall {
  long number = -1;
  std::array<std::uint64_t, 6> arguments{};
};

/// A call that a stop ended half done, and that would have gone on to the end otherwise: a large
/// getrandom, a blocking write, recv with MSG_WAITALL and the like. The thread can be made to do
/// the rest with further calls.
class ShortCall {
 public:
  /// Nothing if `result` is the whole, or if the call may well return less with no stop.
  static std::optional<ShortCall> Find(const ThreadMonitor& thread, const SystemCall& call,
                                       std::int64_t result);

  /// The call that does the next part.
  SystemCall Next() const;
  /// Takes that call's result, and says whether it was whole and another must follow.
  bool Advance(std::int64_t result);
  /// What the first call should return.
  std::int64_t done() const { return done_; }

 private:
  struct Buffer {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
  };
  /// Where a call has its buffer, its size and its position in a file; negative for none.
  struct Shape {
    int buffer = 1;
    int size = 2;
    int position = -1;
  };

  void Skip(std::uint64_t bytes);

  SystemCall call_;
  Shape shape_;
  std::vector<Buffer> rest_;  ///< The next is the last.
  std::int64_t done_ = 0;
};

/// Whether a signal would have interrupted the thread's call without a tracer too.
bool IsNoticed(int tid, int signal);

}  // namespace fg
