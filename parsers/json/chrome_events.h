#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "parsers/json/stream.h"

namespace fg {

/// The fields of a trace event or a sample that matter to a profile. Times are nanoseconds.
struct TraceEvent {
  char phase = '\0';
  std::string name;
  std::string category;
  std::string pid;  ///< A number, or in PyTorch's traces a name.
  std::string tid;
  std::string id;
  std::optional<std::int64_t> time;
  std::optional<std::int64_t> duration;
  std::optional<std::int64_t> thread_duration;
  std::optional<std::int64_t> stack_frame;
  std::optional<std::int64_t> weight;
  bool damaged = false;  ///< A number could not be read.

  // From "args".
  std::string given_name;
  std::string detail;
  std::string file;
  /// Each key whose value is a number, with that in thousandths. Only on request.
  std::vector<std::pair<std::string, std::int64_t>> numbers;
  bool has_average = false;
  bool has_arguments = false;
};

/// Hands each element of the array that is routed to scope() to `on_event`.
class TraceEventReader {
 public:
  /// "args": {"data": ...} is routed on to `data`.
  TraceEventReader(const JsonScope& data, std::function<void(const TraceEvent&)> on_event);
  TraceEventReader(const TraceEventReader&) = delete;
  TraceEventReader& operator=(const TraceEventReader&) = delete;

  void KeepNumbers() { keeps_numbers_ = true; }

  const JsonScope& scope() const { return list_; }

 private:
  void Clear();
  void ReadField(std::string_view key, std::string_view text);
  void ReadArgument(std::string_view key, std::string_view text);
  std::optional<std::int64_t> Fixed(std::string_view text, int decimals);

  TraceEvent event_;
  bool keeps_numbers_ = false;
  JsonScope list_, fields_, arguments_;
};

}  // namespace fg
