#include "sampler/sample_translator.h"

#include <utility>

#include "model/metrics.h"

namespace fg {

SampleTranslator::SampleTranslator(ProfileBuilder& builder, ProfileSettings settings)
    : builder_(builder),
      symbolizer_({.detail = settings.detail, .inlines = settings.inlines, .live = true}, builder) {
  builder_.info().command = std::move(settings.command);
  builder_.info().thread_roots = true;
}

void SampleTranslator::AddEvents(std::span<const SampledEvent> events) {
  for (const SampledEvent& event : events) {
    Metric metric = PerfEventMetric(event.name, true);
    if (event.is_time) metric.unit = "nanoseconds";
    metrics_.push_back(builder_.AddMetric(metric));
  }
}

Moment SampleTranslator::Translate(const UnwoundSample& sample, std::vector<FrameId>& frames) {
  frames.clear();
  symbolizer_.AppendStack(sample.stack, frames);
  if (frames.empty()) frames.push_back(symbolizer_.At({}).front());
  const ThreadId thread = builder_.AddThread(
      {.name = std::string(sample.thread_name), .pid = sample.pid, .tid = sample.tid});
  return {.sample = {.thread = thread,
                     .metric = metrics_[sample.event],
                     .cut = sample.end != StackEnd::kComplete,
                     .value = sample.weight,
                     .count = 1},
          .time = sample.time};
}

}  // namespace fg
