#include "parsers/dumps/backtraces.h"

#include <algorithm>
#include <array>

#include "parsers/common/places.h"

namespace fg {

Backtraces::Backtraces(ProfileBuilder& out)
    : out_(out),
      metric_(out.AddMetric(
          {.name = "samples", .unit = "samples", .sampled = true, .kind = MetricKind::kWall})) {}

void Backtraces::SetThread(const Thread& thread) {
  End();
  thread_ = out_.AddThread(thread);
}

void Backtraces::Push(FrameId frame) { PushFrame(frames_, frame); }

void Backtraces::End(bool cut) {
  if (frames_.empty()) return;
  out_.AddSample({.stack = TakeLeafFirstStack(frames_, out_),
                  .thread = thread_,
                  .metric = metric_,
                  .cut = cut,
                  .value = 1,
                  .count = 1});
}

bool IsKernelEntry(std::string_view symbol) {
  static constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"entry_SYS", "entry_INT80", "asm_int80", "ret_from_fork", "ret_from_kernel_",
       "ret_from_exception", "ret_fast_syscall", "system_call_fastpath", "system_call_common",
       "system_call_vectored_common", "tracesys", "int_signal", "el0_svc_naked", "work_pending"});
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"el0t_64_sync", "el0t_64_irq", "el0t_32_sync", "el0_sync", "system_call"});
  return std::ranges::any_of(kPrefixes, [&](auto prefix) { return symbol.starts_with(prefix); }) ||
         std::ranges::find(kNames, symbol) != kNames.end();
}

}  // namespace fg
