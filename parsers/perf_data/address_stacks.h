#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <vector>

#include "fgkit/parser.h"
#include "model/builder.h"
#include "model/sample_tally.h"
#include "model/stack_tree.h"
#include "parsers/perf_data/early_lookups.h"
#include "parsers/perf_data/recording.h"
#include "parsers/perf_data/sample_reader.h"
#include "parsers/waits/scheduling.h"
#include "symbols/code_module.h"

namespace fg::perf_data {

/// Sums samples by their stacks of addresses. Names wait for the end of the recording, when JIT
/// maps are complete.
class AddressStacks {
 public:
  explicit AddressStacks(const ParseOptions& options) : options_(options) {}

  /// `stack` is innermost first.
  void Add(const PendingSample& sample, std::span<const CodeLocation> stack, StackEnd end);

  /// Queues the new addresses in lookups(), for other threads to get on with.
  void LookUpEarly(const PerfLayout& layout);
  EarlyLookups& lookups() { return lookups_; }

  SchedulingLog& scheduling() { return scheduling_; }

  /// Names the addresses, and adds the metrics and samples to `out`.
  void Finish(const Recording& recording, ProfileBuilder& out) &&;

  /// Each mapped one once, in the order they were first seen.
  std::span<const CodeLocation> locations() const { return std::span(locations_).subspan(1); }

 private:
  FrameId FrameAt(CodeLocation location, FrameId guess);
  Table<StackId, StackId> NameStacks(const Recording& recording, ProfileBuilder& out) const;

  // Until Finish, a FrameId indexes locations_, and a MetricId the recording's events.
  const ParseOptions& options_;
  std::vector<CodeLocation> locations_ = {{}};  // The first stands for all that is not mapped.
  absl::flat_hash_map<CodeLocation, FrameId> location_ids_;
  StackTree tree_;
  std::vector<FrameId> frames_;  // The last stack, from its root.
  SampleTally tally_;
  std::vector<Moment> timeline_;
  SchedulingLog scheduling_;
  EarlyLookups lookups_;
  bool dwarf_skipped_ = false;  // By some early lookup.
};

}  // namespace fg::perf_data
