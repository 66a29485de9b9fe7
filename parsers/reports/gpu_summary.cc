#include "parsers/reports/gpu_summary.h"

#include "parsers/common/places.h"

namespace fg {

void GpuSummary::Add(std::string_view kind, std::string_view name, std::int64_t nanoseconds,
                     std::int64_t calls) {
  if (kind_ != kind) {
    kind_ = kind;
    time_ = out_.AddMetric(
        {.name = *kind_ + "-time", .unit = "nanoseconds", .kind = MetricKind::kWall});
    calls_ = out_.AddMetric({.name = *kind_ + "-calls", .unit = "calls"});
    if (kind == kGpu) out_.info().default_metric = time_;
  }
  const StackId stack = out_.AddStack(kRootStack, AddPlace({.name = name}, {}, out_));
  out_.AddSample({.stack = stack, .metric = time_, .value = nanoseconds});
  out_.AddSample({.stack = stack, .metric = calls_, .value = calls});
}

}  // namespace fg
