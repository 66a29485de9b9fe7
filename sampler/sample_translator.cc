#include "sampler/sample_translator.h"

#include <utility>

#include "model/metrics.h"

namespace fg {

SampleTranslator::SampleTranslator(ProfileBuilder& builder, ProfileSettings settings)
    : builder_(builder),
      symbolizer_({.detail = settings.detail, .inlines = settings.inlines, .live = true}, builder),
      keeps_states_(settings.detail.timeline) {
  builder_.info().command = std::move(settings.command);
  builder_.info().thread_roots = true;
}

void SampleTranslator::Start(const RecordingStart& start) {
  builder_.info().host = start.host;
  builder_.info().start_time = start.date;
  for (const SampledEvent& event : start.events) {
    Metric metric = PerfEventMetric(event.name, true);
    if (event.is_time) metric.unit = "nanoseconds";
    metric.kind = event.kind;
    metric.period = event.period;
    metrics_.push_back(builder_.AddMetric(metric));
  }
}

ThreadId SampleTranslator::AddThread(NamedThread thread) {
  return builder_.AddThread({.name = std::move(thread.name), .pid = thread.pid, .tid = thread.tid});
}

void SampleTranslator::AddActivity(const ActivityRow& row) {
  Activity& activity = builder_.activity();
  if (const auto* process = std::get_if<Process>(&row)) {
    activity.processes.push_back(*process);
  } else if (const auto* life = std::get_if<Lifetime>(&row)) {
    activity.lives.push_back({AddThread(life->thread), life->start, life->end});
  } else {
    const auto& [thread, state, time, duration] = std::get<TimeInState>(row);
    const ThreadId id = AddThread(thread);  // In any case, so that ids do not depend on Detail.
    if (keeps_states_) activity.states.push_back({id, state, time, duration});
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
  const ThreadId thread = AddThread({sample.pid, sample.tid, std::string(sample.thread_name)});
  return {.sample = {.thread = thread,
                     .metric = metrics_[sample.event],
                     .cut = sample.end != StackEnd::kComplete,
                     .value = sample.weight,
                     .count = 1},
          .time = sample.time};
}

}  // namespace fg
