#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "symbols/fields.h"
#include "symbols/object_file.h"

namespace fg {

struct FrameRule;

/// The generated code that a runtime describes in a jit-PID.dump file, as it was at each moment.
/// Times are CLOCK_MONOTONIC's nanoseconds; with INT64_MAX for an unknown one, the code that came
/// last is taken. Thread-safe.
class JitDump {
 public:
  /// Opens the file at once. One that is missing or damaged describes nothing, or less.
  explicit JitDump(const std::string& path);

  /// Reads what the runtime has added. The other methods do so now and then.
  void ReadNewRecords();
  bool empty();

  /// A number that stands for `address` in the code that was there at `time`, and is no address
  /// itself; or `address`, if no code is known there.
  std::uint64_t Pin(std::uint64_t address, std::int64_t time);
  static bool IsPinned(std::uint64_t place) { return place >> 63U != 0; }
  /// These two take what Pin gave. The views live as long as this does.
  std::optional<SourceFrame> Resolve(std::uint64_t place);
  std::uint64_t Address(std::uint64_t place);

  /// How to unwind from `address`, if the runtime said.
  std::optional<FrameRule> RuleAt(std::uint64_t address, std::int64_t time, Arch arch);

  /// Forgets code that other code had replaced by `time`. Pinned places and views become void.
  void DropReplaced(std::int64_t time);

 private:
  struct Line {
    std::uint64_t offset = 0;  // From here on.
    std::uint32_t number = 0;
    const std::string* file = nullptr;
  };
  struct Body {
    std::string name;
    std::vector<Line> lines;
    std::string eh_frame;
  };
  // One stay of a body at an address.
  struct Placing {
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    std::int64_t since = 0;
    const Body* body = nullptr;
    std::uint64_t id = 0;
  };

  void Refresh();
  void ReadRecord(std::uint32_t kind, std::int64_t time, FieldReader fields);
  void ReadLines(FieldReader fields);
  void RepairV8Lines(std::uint64_t code_size);
  void Place(const Placing& placing);
  std::optional<std::size_t> Find(std::uint64_t address, std::int64_t time);
  const Placing* PlacingOf(std::uint64_t place) const;

  std::mutex mutex_;
  Descriptor file_;
  std::uint64_t bytes_read_ = 0;
  std::chrono::steady_clock::time_point next_refresh_;
  bool has_our_clock_ = true;
  Body next_;  // Lines and unwinding rules come before the code that they are for.
  std::deque<Body> bodies_;
  std::deque<std::string> files_;
  std::map<std::uint64_t, const Body*> by_id_;
  std::vector<Placing> placings_;
  std::map<std::uint64_t, std::vector<std::uint32_t>> by_page_;  // Oldest first.
};

}  // namespace fg
