#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/builder.h"
#include "parsers/otf2/records.h"

namespace fg::otf2 {

/// A trace's definitions. Each enters the profile when an event first refers to it, as Score-P
/// defines hundreds of regions that never run. A reference to none gives nothing.
class Definitions {
 public:
  Definitions(const Detail& detail, ProfileBuilder& out) : detail_(detail), out_(out) {}

  void Add(const Record& record, std::string_view text);

  /// Since the start of the trace. Throws Error if the trace has no clock.
  std::int64_t Nanoseconds(std::uint64_t ticks) const;

  std::string_view String(std::uint64_t id) const;
  std::string_view GroupName(std::uint64_t id) const;
  std::optional<FrameId> FrameOfRegion(std::uint64_t id);
  std::optional<StackId> StackOfContext(std::uint64_t id);
  std::uint64_t RegionOfContext(std::uint64_t id) const;  ///< Or kNone.

  /// The metric of an interrupt generator's samples, and what each of them weighs.
  std::optional<MetricId> MetricOfGenerator(std::uint64_t id);
  std::int64_t WeightOfGenerator(std::uint64_t id) const;

  /// The metric of a counter, if its readings tell what each region cost.
  std::optional<MetricId> MetricOfCounter(std::uint64_t set, std::uint64_t index);

  /// The names of the counters that have no metric, whatever set they are in.
  std::vector<std::string> UnusedCounters() const;

 private:
  using Fields = std::array<std::uint64_t, 4>;

  const Fields* Find(Kind kind, std::uint64_t id) const;
  std::optional<FrameId> FrameOfContext(const Fields& context);

  const Detail& detail_;
  ProfileBuilder& out_;
  std::uint64_t ticks_in_second_ = 0;
  std::uint64_t first_tick_ = 0;
  absl::flat_hash_map<std::uint64_t, std::string> strings_;
  absl::flat_hash_map<std::pair<Kind, std::uint64_t>, Fields> rows_;
  absl::flat_hash_map<std::uint64_t, std::vector<std::uint64_t>> counter_sets_;
  /// The FrameId, StackId or MetricId that a row has become, or kNone if it cannot become one.
  absl::flat_hash_map<std::pair<Kind, std::uint64_t>, std::uint64_t> ids_;
};

}  // namespace fg::otf2
