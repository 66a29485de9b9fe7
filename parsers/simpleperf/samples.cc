#include "parsers/simpleperf/samples.h"

#include <algorithm>
#include <utility>

#include "model/metrics.h"
#include "parsers/common/places.h"

namespace fg::simpleperf {

FrameId SampleSink::AddFrame(std::string_view symbol, std::string_view file,
                             std::uint64_t address) {
  const auto known = [](std::string_view name) { return name == "unknown" ? "" : name; };
  Frame frame{.function = out_.AddFunction(known(symbol), out_.AddModule(known(file)))};
  if (detail_.addresses && address != 0) {
    frame.address_kind = AddressKind::kLinked;
    frame.address = address;
  }
  return out_.AddFrame(frame);
}

void SampleSink::Add(const ReportedSample& reported, std::vector<FrameId>& frames) {
  const Sample sample{.stack = TakeLeafFirstStack(frames, out_),
                      .thread = reported.thread,
                      .metric = out_.AddMetric(PerfEventMetric(reported.event, true)),
                      .cut = reported.cut,
                      .value = reported.weight,
                      .count = 1};
  out_.AddSample(sample);
  if (detail_.timeline) timeline_.push_back({sample, reported.time});
  first_time_ = std::min(first_time_, reported.time);
  last_time_ = std::max(last_time_, reported.time);
  if (!has_waits_) return;

  // Any other sample shows that its thread is back, on a kernel that does not record switches.
  const std::int64_t tid = out_.profile().threads[sample.thread].tid.value_or(0);
  using Kind = SchedulingLog::Entry::Kind;
  const Kind kind = reported.event.starts_with(kSwitchEvent) ? Kind::kBlocked : Kind::kIn;
  scheduling_.entries().push_back({reported.time, tid, kind, sample});
  if (kind == Kind::kIn && !std::exchange(has_default_, true)) {
    out_.info().default_metric = sample.metric;
  }
}

void SampleSink::Finish() {
  // simpleperf holds back the samples that have incomplete stacks.
  std::ranges::stable_sort(timeline_, {}, &Moment::time);
  for (const Moment& moment : timeline_) out_.AddMoment(moment);
  if (has_waits_) scheduling_.AddWaits(detail_, out_);
  out_.info().elapsed = last_time_ - std::min(first_time_, last_time_);
  out_.info().thread_roots = true;
}

}  // namespace fg::simpleperf
