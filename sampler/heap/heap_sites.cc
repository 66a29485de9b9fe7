#include "sampler/heap/heap_sites.h"

#include <algorithm>
#include <memory>

namespace fg {

std::int64_t HeapSampleWriter::Write(const HeapSite& site, HeapMetric metric,
                                     const HeapEstimate& estimate, std::int64_t time) {
  constexpr double kMostSamples = 1e6;
  static const SampleLabels kEstimated = std::make_shared<SampleLabels::element_type>(
      1, std::pair(std::string(kEstimatedLabel), std::string("yes")));
  if (estimate.value <= 0) return 0;
  const HeapSite::Key& key = *site.key;
  double& carried = carried_.at(static_cast<std::size_t>(metric));
  const std::int64_t value = std::llround(estimate.value + (key.is_estimated ? carried : 0));
  if (key.is_estimated) carried += estimate.value - static_cast<double>(value);
  if (value <= 0) return 0;
  const double samples = estimate.value * estimate.value / std::max(estimate.variance, 1e-9);
  sink_.Add({.pid = key.pid,
             .tid = key.tid,
             .thread_name = key.thread_name,
             .time = time,
             .event = first_ + static_cast<std::size_t>(metric),
             .weight = value,
             .stack = key.stack,
             .end = key.end,
             .labels = key.is_estimated ? kEstimated : nullptr,
             .count = key.is_estimated ? std::llround(std::clamp(samples, 1.0, kMostSamples)) : 0});
  ++written_;
  return value;
}

HeapSite& HeapSites::Find(const UnwoundSample& sample, bool is_estimated) {
  const std::span<const CodeLocation> stack = code_.FromCaller(sample.stack);
  wanted_.pid = sample.pid;
  wanted_.tid = sample.tid;
  wanted_.thread_name = sample.thread_name;
  wanted_.stack.assign(stack.begin(), stack.end());
  wanted_.end = sample.end;
  wanted_.is_estimated = is_estimated;
  const auto [entry, is_new] = sites_.try_emplace(wanted_);
  if (is_new) {
    entry->second = {.key = &entry->first,
                     .owner = code_.OwnerOf(stack),
                     .number = sites_made_++,
                     .peak_number = peak_number_};
    in_order_.push_back(&entry->second);
  }
  return entry->second;
}

void HeapSites::Change(HeapSite& site, const HeapEstimate& bytes, double sign) {
  if (std::exchange(site.peak_number, peak_number_) != peak_number_) site.at_peak = site.live;
  site.live.Add(bytes, sign);
  if (site.live.value < 0.5) site.live = {};  // What rounding has left.
}

void HeapSites::ForgetIdle(std::int64_t time) {
  std::erase_if(in_order_, [&](const HeapSite* site) {
    if (site->held > 0 || site->last_time >= time || AtPeak(*site).value > 0) return false;
    sites_.erase(sites_.find(*site->key));
    return true;
  });
}

}  // namespace fg
