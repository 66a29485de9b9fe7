#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "model/profile.h"
#include "symbols/code_module.h"
#include "symbols/unwind/unwinder.h"

// What a recording gives to its sink. Times are CLOCK_MONOTONIC, in nanoseconds.
namespace fg {

/// What the weights of some samples measure.
struct SampledEvent {
  std::string name;
  bool is_time = false;  ///< Nanoseconds; otherwise occurrences.
  MetricKind kind = MetricKind::kUnknown;
  std::int64_t period = 0;  ///< As asked for; zero if the kernel keeps adjusting it.
  std::string unit;         ///< As in Metric, if it is neither of those two.
  std::int64_t units_per_weight = 1;
};

struct RecordingStart {
  std::vector<SampledEvent> events;
  std::string host;
  std::int64_t date = 0;  ///< In nanoseconds since 1970.
  std::size_t default_event = 0;
  std::int64_t cpus = 0;  ///< As in ProfileInfo.
};

using LabelList = std::vector<std::pair<std::string, std::string>>;
/// As Thread::labels, shared by the samples that have them. Null for none.
using SampleLabels = std::shared_ptr<const LabelList>;

struct UnwoundSample {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::string_view thread_name;
  std::int64_t time = 0;
  std::size_t event = 0;  ///< Indexes RecordingStart::events.
  std::int64_t weight = 0;
  std::span<const CodeLocation> stack;  ///< Innermost first.
  StackEnd end = StackEnd::kComplete;
  SampleLabels labels;
  std::int64_t count = 1;     ///< Of the samples that this one sums up.
  std::int64_t duration = 0;  ///< As in Moment.
};

struct NamedThread {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::string name;
};

/// A ThreadLife whose thread has no id yet.
struct Lifetime {
  NamedThread thread;
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> end;
};

/// A StateSpan whose thread has no id yet.
struct TimeInState {
  NamedThread thread;
  ThreadState state{};
  std::int64_t time = 0;
  std::int64_t duration = 0;
  bool idle = false;
};

/// A Mark or a CounterReading whose thread has no id yet.
template <typename Row>
struct OfThread {
  NamedThread thread;
  Row row;
};

/// One row of a profile's Activity.
using ActivityRow =
    std::variant<Process, Lifetime, TimeInState, OfThread<Mark>, OfThread<CounterReading>>;

/// The fields are those of ProfileInfo.
struct RecordingEnd {
  std::int64_t lost_samples = 0;
  std::int64_t elapsed = 0;
  std::optional<std::int64_t> exit_code;
  std::int64_t exit_signal = 0;
  std::vector<Diagnostic> shortcomings;
};

/// Receives a recording as it is made, from one thread at a time. Modules stay valid until Finish
/// returns. Each thread's samples come in time order, and up to a few seconds late.
/// With RecordOptions::every, Start and Finish come once for each period.
class SampleSink {
 public:
  virtual ~SampleSink() = default;

  virtual void Start(const RecordingStart& start) = 0;
  virtual void Add(const UnwoundSample& sample) = 0;
  virtual void AddActivity(const ActivityRow& row) = 0;
  /// Called several times a second, between samples: a chance to save them.
  virtual void Checkpoint() = 0;
  virtual void Finish(const RecordingEnd& end) = 0;
};

}  // namespace fg
