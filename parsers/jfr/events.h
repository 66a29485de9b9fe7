#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/builder.h"
#include "parsers/jfr/chunk.h"
#include "parsers/jfr/stacks.h"

namespace fg::jfr {

struct EventRule;

/// Turns the events of a recording into samples.
class EventReader {
 public:
  EventReader(Detail detail, ProfileBuilder& out) : detail_(detail), out_(out) {}

  void Read(const Chunk& chunk, const Chunk::DamageHandler& on_damage);
  /// Call it after the last chunk.
  void Finish();

 private:
  /// Where the events of one type go.
  struct Target {
    MetricId metric{};
    std::int64_t period = 1;  ///< What a sample weighs.
  };

  void ReadFacts(const Chunk& chunk, const Value& event);
  void ReadEvent(const Value& event, StackTraces& traces);
  const EventRule& RuleOf(const Value& event);
  Target TargetOf(const EventRule& rule, const Type& type);
  Metric SampledMetric(const EventRule& rule) const;
  ThreadId ThreadOf(const Value& event, const EventRule& rule);
  std::string_view Setting(std::string_view name) const;
  void Add(const Moment& moment);

  Detail detail_;
  ProfileBuilder& out_;
  std::map<std::string, std::string, std::less<>> settings_;  // async-profiler's.
  std::optional<std::int64_t> pid_;
  bool samples_allocations_ = false;
  const EventRule* best_rule_ = nullptr;
  std::int64_t start_ = INT64_MAX;
  std::int64_t end_ = 0;
  std::int64_t last_chunk_end_ = 0;
  std::int64_t lost_bytes_ = 0;
  std::int64_t lost_stacks_ = 0;
  std::vector<Moment> timeline_;

  // These hold for one chunk.
  absl::flat_hash_map<const Type*, const EventRule*> rules_;
  absl::flat_hash_map<std::tuple<const EventRule*, const Type*>, Target> targets_;
  absl::flat_hash_map<std::tuple<const EventRule*, const char*, const char*>, ThreadId> threads_;
};

}  // namespace fg::jfr
