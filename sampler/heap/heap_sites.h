#pragma once

#include <absl/container/node_hash_map.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/heap_metrics.h"
#include "sampler/heap/allocating_code.h"
#include "sampler/sample.h"

namespace fg {

/// A sum of sampled blocks' bytes, or of their number.
struct HeapEstimate {
  double value = 0;
  double variance = 0;

  /// Of one block of `size` that stands for `scale` such blocks.
  static HeapEstimate Of(double size, double scale) {
    return {size * scale, size * size * scale * std::abs(scale - 1)};
  }
  void Add(const HeapEstimate& other, double sign = 1) {
    value += sign * other.value;
    variance += sign * other.variance;
  }
};

/// The allocations of one thread from one stack.
struct HeapSite {
  struct Key {
    std::int32_t pid = 0;
    std::int32_t tid = 0;
    std::string thread_name;
    std::vector<CodeLocation> stack;
    StackEnd end{};
    bool is_estimated = false;  ///< See kEstimatedLabel.

    bool operator==(const Key&) const = default;
    template <typename Hash>
    friend Hash AbslHashValue(Hash hash, const Key& site) {
      return Hash::combine(std::move(hash), site.tid, site.stack, site.is_estimated);
    }
  };

  const Key* key = nullptr;
  AllocatingCode::Owner owner{};
  std::uint64_t number = 0;  ///< Counts the sites in the order that they came.
  std::int64_t made = 0;     ///< Sampled blocks.
  std::int64_t held = 0;     ///< Those that are not freed, and point here.

  HeapEstimate live;
  /// `live` is copied here only when it next changes after a peak, which `peak_number` counts.
  HeapEstimate at_peak;
  std::uint64_t peak_number = 0;

  /// Not yet passed on.
  HeapEstimate allocated, allocations, temporary;
  std::int64_t last_time = 0;
};

/// Gives values of sites to a sink, as model/heap_metrics.h describes them.
class HeapSampleWriter {
 public:
  /// `first_event` is the index that HeapMetric::kPeak has, or would have, among the sink's events.
  HeapSampleWriter(SampleSink& sink, std::size_t first_event) : sink_(sink), first_(first_event) {}

  /// Returns the whole number that was written. Nothing is for a zero.
  std::int64_t Write(const HeapSite& site, HeapMetric metric, const HeapEstimate& estimate,
                     std::int64_t time);
  std::int64_t written() const { return written_; }

 private:
  SampleSink& sink_;
  std::size_t first_;
  std::int64_t written_ = 0;
  /// Fractions are carried from sample to sample, so that rounding leaves the totals alone.
  std::array<double, kHeapMetricNames.size()> carried_{};
};

/// The sites that have something live, at the peak, or new.
class HeapSites {
 public:
  HeapSite& Find(const UnwoundSample& sample, bool is_estimated);

  /// Changes what is live at a site.
  void Change(HeapSite& site, const HeapEstimate& bytes, double sign);
  /// Makes this moment the peak.
  void MarkPeak() { ++peak_number_; }
  const HeapEstimate& AtPeak(const HeapSite& site) const {
    return site.peak_number == peak_number_ ? site.at_peak : site.live;
  }

  /// In the order that they came.
  std::span<HeapSite* const> all() const { return in_order_; }
  /// Forgets those that nothing refers to, and that have made nothing since `time`.
  void ForgetIdle(std::int64_t time);

 private:
  AllocatingCode code_;
  absl::node_hash_map<HeapSite::Key, HeapSite> sites_;
  std::vector<HeapSite*> in_order_;
  HeapSite::Key wanted_;
  std::uint64_t sites_made_ = 0;
  std::uint64_t peak_number_ = 0;
};

}  // namespace fg
