#include "sampler/sample_translator.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "model/metrics.h"

namespace fg {

SampleTranslator::SampleTranslator(ProfileBuilder& builder, ProfileSettings settings)
    : builder_(builder),
      symbolizer_({.detail = settings.detail, .inlines = settings.inlines, .live = true}, builder),
      keeps_timeline_(settings.detail.timeline),
      labels_(std::move(settings.labels)) {
  builder_.info().command = std::move(settings.command);
  builder_.info().thread_roots = true;
}

void SampleTranslator::Start(const RecordingStart& start) {
  builder_.info().host = start.host;
  builder_.info().start_time = start.date;
  builder_.info().cpus = start.cpus;
  for (const SampledEvent& event : start.events) {
    Metric metric = PerfEventMetric(event.name, true);
    if (event.is_time) metric.unit = "nanoseconds";
    if (!event.unit.empty()) metric.unit = event.unit;
    units_per_weight_.push_back(event.units_per_weight);
    metric.kind = event.kind;
    metric.period = event.period;
    metrics_.push_back(builder_.AddMetric(metric));
  }
  if (start.default_event < metrics_.size())
    builder_.info().default_metric = metrics_[start.default_event];
}

ThreadId SampleTranslator::AddThread(NamedThread thread, const SampleLabels& labels) {
  Thread row{.name = std::move(thread.name), .pid = thread.pid, .tid = thread.tid};
  if (labels) {
    std::ranges::merge(*labels, labels_, std::back_inserter(row.labels));
  } else {
    row.labels = labels_;
  }
  return builder_.AddThread(row);
}

template <typename Row>
void SampleTranslator::AddOnTimeline(const NamedThread& thread, Row row, std::vector<Row>& rows) {
  row.thread = AddThread(thread);  // In any case, so that ids do not depend on Detail.
  if (keeps_timeline_) rows.push_back(std::move(row));
}

void SampleTranslator::AddActivity(const ActivityRow& row) {
  Activity& activity = builder_.activity();
  if (const auto* process = std::get_if<Process>(&row)) {
    activity.processes.push_back(*process);
  } else if (const auto* life = std::get_if<Lifetime>(&row)) {
    activity.lives.push_back({AddThread(life->thread), life->start, life->end});
  } else if (const auto* mark = std::get_if<OfThread<Mark>>(&row)) {
    AddOnTimeline(mark->thread, mark->row, activity.marks);
  } else if (const auto* reading = std::get_if<OfThread<CounterReading>>(&row)) {
    AddOnTimeline(reading->thread, reading->row, activity.counters);
  } else {
    const auto& [thread, state, time, duration, idle] = std::get<TimeInState>(row);
    AddOnTimeline(thread, StateSpan{kNoThread, state, time, duration, idle}, activity.states);
  }
}

void SampleTranslator::Finish(const RecordingEnd& end) {
  ProfileInfo& info = builder_.info();
  info.lost_samples = end.lost_samples;
  info.elapsed = end.elapsed;
  info.exit_code = end.exit_code;
  info.exit_signal = end.exit_signal;
  for (const Diagnostic& shortcoming : end.shortcomings) {
    builder_.Report(shortcoming.code, shortcoming.message, shortcoming.count);
  }
}

Moment SampleTranslator::Translate(const UnwoundSample& sample, std::vector<FrameId>& frames) {
  frames.clear();
  symbolizer_.AppendStack(sample.stack, frames);
  if (frames.empty()) frames.push_back(symbolizer_.At({}).front());
  const ThreadId thread =
      AddThread({sample.pid, sample.tid, std::string(sample.thread_name)}, sample.labels);
  return {.sample = {.thread = thread,
                     .metric = metrics_[sample.event],
                     .cut = sample.end != StackEnd::kComplete,
                     .value = sample.weight * units_per_weight_[sample.event],
                     .count = sample.count},
          .time = sample.time,
          .duration = sample.duration};
}

}  // namespace fg
