#include "parsers/perf_data/address_stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <tuple>

#include "base/text.h"
#include "parsers/common/code_frames.h"
#include "symbols/runtimes/jit_dump.h"
#include "symbols/runtimes/kernel_symbols.h"

namespace fg::perf_data {
namespace {

constexpr FrameId kUnmapped{0};

// As in perf script, only DWARF stacks get inlined frames unasked. The others are so quick to read
// that opening the C library's debug file would take most of the time.
bool WantsInlines(const ParseOptions& options, const PerfLayout& layout) {
  return options.inlines &&
         (options.always_inline || (layout.sample_type & PERF_SAMPLE_STACK_USER) != 0);
}

// The file itself has lines and inlined calls too, so it comes first where it is surely the one.
bool IsNamedByRecording(const CodeLocation& at, const RecordedSymbols& recorded) {
  return at.module != nullptr && recorded.Has(at.module->path()) &&
         (at.module->identity().build_id.empty() || at.module->object() == nullptr);
}

FrameId RecordedFrame(const CodeLocation& at, const RecordedSymbols& recorded,
                      ProfileBuilder& out) {
  const ModuleIdentity& module = at.module->identity();
  std::string_view name = recorded.NameAt(module.path, at.offset);
  if (name.empty() && module.kind == ModuleIdentity::Kind::kKernel) {
    name = recorded.NameAt(kKernelModule, at.offset);
  }
  // Each method that ART compiles has a path of its own. These are the names that simpleperf
  // prints.
  std::string_view path = module.path;
  if (Contains(path, "_jit_app_cache")) path = "[JIT app cache]";
  if (Contains(path, "_jit_zygote_cache")) path = "[JIT zygote cache]";
  return out.AddFrame({.function = out.AddFunction(name, out.AddModule(path, module.build_id))});
}

}  // namespace

void AddressStacks::LookUpEarly(const PerfLayout& layout) {
  const bool dwarf = WantsInlines(options_, layout) || options_.detail.lines;
  dwarf_skipped_ |= !dwarf;
  lookups_.Add(locations_, dwarf ? SymbolDetail::kInlines : SymbolDetail::kNames);
}

inline FrameId AddressStacks::FrameAt(CodeLocation location, FrameId guess) {
  if (locations_[Index(guess)] == location) return guess;
  const auto [entry, added] =
      location_ids_.try_emplace(location, FrameId{static_cast<std::uint32_t>(locations_.size())});
  if (added) locations_.push_back(location);
  return entry->second;
}

void AddressStacks::Add(const PendingSample& sample, std::span<const CodeLocation> stack,
                        StackEnd end) {
  // Most frames are those of the last stack.
  frames_.resize(stack.size());
  for (std::size_t depth = 0; depth < stack.size(); ++depth) {
    CodeLocation location = stack[stack.size() - 1 - depth];
    if (IsInJitDump(location)) {
      location.offset = location.module->jit_dump()->Pin(
          location.offset, sample.layout.MonotonicTime(sample.sample.time));
    }
    // Without frame pointers, the kernel's walk yields garbage that is seldom the same twice.
    frames_[depth] = location.module == nullptr ? kUnmapped : FrameAt(location, frames_[depth]);
  }
  const Sample one = {.stack = tree_.Add(frames_),
                      .thread = sample.thread,
                      .metric = MetricId{sample.event},
                      .cut = end != StackEnd::kComplete,
                      .value = sample.weight,
                      .count = 1};
  tally_.Add(one);
  if (!sample.scheduling_event.empty()) {
    const auto time = static_cast<std::int64_t>(sample.sample.time);
    if (sample.sample.raw.empty()) {
      scheduling_.entries().push_back(
          {time, sample.sample.tid, SchedulingLog::Entry::Kind::kBlocked, one});
    } else {
      scheduling_.AddRaw(sample.scheduling_event, sample.sample.raw, one, time);
    }
  }
  if (options_.detail.timeline) {
    // --off-cpu stamps its sums with a time past any clock's.
    const std::uint64_t time = sample.sample.time <= INT64_MAX ? sample.sample.time : 0;
    timeline_.push_back({.sample = one, .time = static_cast<std::int64_t>(time)});
  }
}

Table<StackId, StackId> AddressStacks::NameStacks(const Recording& recording,
                                                  ProfileBuilder& out) const {
  SymbolizerOptions naming = SymbolizerOptionsOf(options_);
  naming.inlines = std::ranges::any_of(recording.events(), [this](const Event& event) {
    return WantsInlines(options_, event.layout);
  });
  if (naming.tail_calls == TailCallSearch::kAll && !naming.inlines && !naming.detail.lines) {
    naming.tail_calls = TailCallSearch::kQuick;
  }
  Symbolizer native(naming, out);
  std::vector<std::uint32_t> stand_ins = lookups_.StandIns();
  const RecordedSymbols& recorded = recording.symbols();
  if (naming.detail.addresses || !recorded.empty() || (naming.inlines && dwarf_skipped_)) {
    std::iota(stand_ins.begin(), stand_ins.end(), 0);
  }
  if (!naming.inlines && !naming.detail.lines) {
    std::vector<CodeLocation> one_a_symbol;
    for (std::size_t i = 0; i < stand_ins.size(); ++i) {
      if (stand_ins[i] == i) one_a_symbol.push_back(locations_[i]);
    }
    native.Prepare(one_a_symbol);
  }

  std::vector<bool> may_hide_frames;
  may_hide_frames.reserve(locations_.size());
  for (const CodeLocation& at : locations_) may_hide_frames.push_back(native.MayHideFrames(at));

  std::vector<FrameId> frames;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> runs(locations_.size());  // In `frames`.
  const Table<StackId, StackNode>& nodes = tree_.nodes();
  Table<StackId, StackId> named(nodes.size(), kRootStack);
  for (const StackId id : nodes.ids()) {
    if (id == kRootStack) continue;
    const std::size_t location = stand_ins[Index(nodes[id].frame)];
    const StackId parent = nodes[id].parent;
    named[id] = named[parent];
    if (const std::size_t caller = Index(nodes[parent].frame);
        parent != kRootStack && may_hide_frames[caller]) {
      for (const FrameId frame : native.Between(locations_[caller], locations_[location])) {
        named[id] = out.AddStack(named[id], frame);
      }
    }
    auto& [start, end] = runs[location];
    if (end == 0) {
      start = frames.size();
      if (const CodeLocation& at = locations_[location]; IsNamedByRecording(at, recorded)) {
        frames.push_back(RecordedFrame(at, recorded, out));
      } else {
        std::ranges::copy(native.At(at), std::back_inserter(frames));
      }
      end = frames.size();
    }
    for (std::uint32_t i = start; i < end; ++i) named[id] = out.AddStack(named[id], frames[i]);
  }
  return named;
}

void AddressStacks::Finish(const Recording& recording, ProfileBuilder& out) && {
  const std::vector<Event>& events = recording.events();
  std::vector<Sample> samples = std::move(tally_.Sums());
  tally_ = {};
  location_ids_ = {};
  Table<MetricId, bool> sampled(events.size(), false);
  for (const Sample& sample : samples) sampled[sample.metric] = true;
  Table<MetricId, MetricId> metrics(events.size());
  std::map<std::tuple<std::string, std::uint32_t, std::uint64_t>, int> copies;
  for (const MetricId id : metrics.ids()) {
    if (!sampled[id]) continue;
    const Event& event = events[Index(id)];
    Metric metric = event.ToMetric();
    // An event that leads two groups measures the same time twice.
    const int copy = ++copies[{event.name, event.attr.type, event.attr.config}];
    if (copy > 1) metric.name += fmt::format("#{}", copy);
    metrics[id] = out.AddMetric(metric);
  }

  const Table<StackId, StackId> named = NameStacks(recording, out);
  const auto rename = [&](Sample sample) {
    sample.stack = named[sample.stack];
    sample.metric = metrics[sample.metric];
    return sample;
  };
  for (Sample& sample : samples) sample = rename(sample);
  out.AddSamples(samples);
  for (const Moment& moment : timeline_) out.AddMoment({rename(moment.sample), moment.time});
  for (SchedulingLog::Entry& entry : scheduling_.entries()) entry.sample = rename(entry.sample);
  scheduling_.AddWaits(options_.detail, out);
}

}  // namespace fg::perf_data
