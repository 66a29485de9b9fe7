#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "symbols/code_module.h"
#include "symbols/unwind/unwinder.h"

namespace fg {

/// What the weights of some samples measure.
struct SampledEvent {
  std::string name;
  bool is_time = false;  ///< Nanoseconds; otherwise occurrences.
};

struct UnwoundSample {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::string_view thread_name;
  std::int64_t time = 0;  ///< CLOCK_MONOTONIC, in nanoseconds.
  std::size_t event = 0;  ///< Indexes the events given to SampleSink::Start.
  std::int64_t weight = 0;
  std::span<const CodeLocation> stack;  ///< Innermost first.
  StackEnd end = StackEnd::kComplete;
};

/// Receives a recording as it is made, on a thread of the recorder's. Modules stay valid until
/// Finish returns. Samples come roughly in time order, and exactly so for each thread.
class SampleSink {
 public:
  virtual ~SampleSink() = default;

  virtual void Start(std::span<const SampledEvent> events) = 0;
  virtual void Add(const UnwoundSample& sample) = 0;
  /// Called several times a second, between samples: a chance to save them.
  virtual void Checkpoint() = 0;
  virtual void Finish(std::int64_t lost_samples) = 0;
};

}  // namespace fg
