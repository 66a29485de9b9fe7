#include "parsers/heap/heap_stacks.h"

#include <algorithm>
#include <string>

#include "model/names/word_lists.h"

namespace fg {
namespace {

bool NamesAnAllocator(std::string_view name, std::string_view module) {
  if (StartsWithAny(Basename(module), {"libjemalloc", "libheaptrack", "vgpreload_"}) ||
      StartsWithAny(name, {"_Znwm", "_Znam", "_Znwj", "_Znaj", "operator new(unsigned long)",
                           "operator new[](unsigned long)", "operator new(unsigned long, std::",
                           "operator new[](unsigned long, std::", "<dhat::Alloc as "})) {
    return true;
  }
  // jemalloc has a prefix where it is linked into the program.
  if (!ConsumePrefix(name, "_rjem_")) ConsumePrefix(name, "je_");
  return IsAny(name, {"malloc", "calloc", "realloc", "reallocarray", "memalign", "posix_memalign",
                      "aligned_alloc", "valloc", "pvalloc", "mallocx", "rallocx", "malloc_default",
                      "je_malloc_default", "prof_backtrace", "je_prof_backtrace"});
}

}  // namespace

HeapStacks::HeapStacks(ProfileBuilder& out, std::span<const HeapMetric> metrics) : out_(out) {
  for (const HeapMetric metric : metrics) {
    ids_.at(static_cast<std::size_t>(metric)) = out.AddMetric(MetricOf(metric));
  }
}

bool HeapStacks::IsAllocator(FrameId frame) {
  const Profile& profile = out_.profile();
  const FunctionId id = profile.frames[frame].function;
  while (!is_allocator_.has(id)) {
    const Function& next = profile.functions[static_cast<FunctionId>(is_allocator_.size())];
    is_allocator_.Add(NamesAnAllocator(next.name, profile.modules[next.module].path) ? 1 : 0);
  }
  return is_allocator_[id] != 0;
}

StackId HeapStacks::AddStack(std::span<const FrameId> frames) {
  const auto first = std::ranges::find_if(frames, [&](FrameId id) { return IsAllocator(id); });
  const auto callers = static_cast<std::size_t>(first - frames.begin());
  return out_.AddStack(callers == 0 ? frames : frames.first(callers));
}

void HeapStacks::Add(StackId stack, HeapMetric metric, std::int64_t value, std::int64_t samples) {
  if (value == 0) return;
  const ThreadId thread = samples == 0
                              ? kNoThread
                              : out_.AddThread({.labels = {{std::string(kEstimatedLabel), "yes"}}});
  out_.AddSample({.stack = stack,
                  .thread = thread,
                  .metric = ids_.at(static_cast<std::size_t>(metric)),
                  .value = value,
                  .count = samples});
}

}  // namespace fg
