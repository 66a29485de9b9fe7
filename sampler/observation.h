#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sampler/heap/heap_event.h"
#include "sampler/sample.h"
#include "symbols/process/address_space.h"
#include "symbols/unwind/registers.h"

// What back ends report.
namespace fg {

struct PeriodEnd;
struct ScriptStack;
namespace waits {
struct News;
}

/// A thread's state at one moment.
struct ThreadCapture {
  std::vector<CodeLocation> known_frames;  ///< Innermost first; the kernel walks its own.
  Registers registers;                     ///< Of Arch::kOther if there is nothing to unwind.
  std::uint64_t stack_address = 0;
  std::vector<std::byte> stack;
  /// From UnwindQueue::ReadScript. Where it is left out, it is read as the sample is queued.
  std::shared_ptr<const ScriptStack> script;
};

/// A sample that is not yet unwound.
struct RawSample {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::string thread_name;
  std::chrono::nanoseconds time{};
  std::size_t event = 0;
  std::int64_t weight = 0;
  std::shared_ptr<const ThreadCapture> capture;
  std::shared_ptr<const AddressSpace> space;
  SampleLabels labels;
  std::optional<HeapBlock> block;  ///< Of an allocation, which has no event or weight.
};

struct ThreadStart {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::int32_t parent_pid = 0;  ///< Whose command a new process runs until its exec; or zero.
  std::chrono::nanoseconds time{};
  bool is_timed = false;  ///< Its ThreadEnd will tell what its samples missed.
};

struct ThreadEnd {
  NamedThread thread;
  std::chrono::nanoseconds time{};
  std::chrono::nanoseconds unsampled{};  ///< CPU time that is in no sample or blank period.
};

/// Periods of a thread that ended in the kernel, where we may not sample.
struct BlankPeriods {
  std::int32_t tid = 0;
  std::int64_t count = 0;
  std::chrono::nanoseconds period{};
};

/// Those about one thread come in time order. A Process tells of an exec.
using Observation =
    std::variant<RawSample, ThreadStart, ThreadEnd, BlankPeriods, Process, TimeInState, HeapEvent,
                 std::shared_ptr<const waits::News>, std::shared_ptr<const PeriodEnd>>;

}  // namespace fg
