#include "parsers/sysprof_capture/sysprof_capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/text.h"
#include "parsers/common/places.h"
#include "parsers/heap/heap_stacks.h"
#include "parsers/json/spans.h"
#include "parsers/sysprof_capture/capture.h"
#include "parsers/sysprof_capture/code_names.h"
#include "symbols/elf/file_age.h"

namespace fg {
namespace syscap {
namespace {

/// Sysprof has the command line of a process that ran before it started, and else only the name,
/// which may be "Web Content" or "kworker/0:1".
std::string_view ProgramOf(std::string_view command) {
  if (command.starts_with('/') || command.starts_with('.')) return Basename(TakeWord(command));
  return command.substr(0, std::min(command.find(" -"), command.find(" /")));
}

class CaptureLoader {
 public:
  CaptureLoader(Input& input, const ParseOptions& options, ProfileBuilder& out)
      : capture_(ReadCapture(input, options.detail, out)),
        names_(capture_, WrittenAt(input.seekable_descriptor(), input.path()), options, out),
        detail_(options.detail),
        out_(out) {}

  /// The first metric that has anything is the default.
  void Run() {
    out_.info().thread_roots = true;
    AddSamples();
    AddAllocations();
    AddMarks();
  }

 private:
  ThreadId ThreadOf(std::int32_t pid, std::int32_t tid) {
    const std::string_view command = names_.CommandOf(pid);
    if (!command.empty() && listed_.insert(pid).second) {
      out_.activity().processes.push_back({pid, std::string(command)});
    }
    Thread thread{
        .name = command.empty() ? fmt::format(":{}", pid) : std::string(ProgramOf(command)),
        .pid = pid};
    if (tid > 0) thread.tid = tid;
    return out_.AddThread(thread);
  }

  void AddSamples() {
    if (std::ranges::all_of(capture_.traces, &Capture::Trace::allocates)) return;
    // The capture does not say whether cycles or a clock drove the sampling, nor how fast.
    const MetricId metric = out_.AddMetric(
        {.name = "samples", .unit = "samples", .sampled = true, .kind = MetricKind::kCpu});
    std::vector<Sample> ones(capture_.traces.size());
    for (std::size_t i = 0; i < ones.size(); ++i) {
      const Capture::Trace& trace = capture_.traces[i];
      if (trace.allocates) continue;
      const StackId stack = out_.AddStack(names_.FramesOf(trace));
      const ThreadId thread = ThreadOf(trace.pid, trace.tid);
      ones[i] = {stack, thread, metric, false, 1, 1};
      out_.AddSample({stack, thread, metric, false, trace.samples, trace.samples});
    }
    std::ranges::stable_sort(capture_.timeline, {}, &Capture::TimedSample::time);
    for (const auto& [trace, time] : capture_.timeline) out_.AddMoment({ones[trace], time});
  }

  void AddAllocations() {
    using enum HeapMetric;
    constexpr std::array kMetrics{kPeak, kUnfreed, kAllocated, kAllocations, kTemporary};
    if (capture_.heap.empty()) return;
    HeapStacks heap(out_, kMetrics);
    std::array<MetricId, kMetrics.size()> ids{};
    for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = out_.AddMetric(MetricOf(kMetrics[i]));
    const auto is_collector = [&](FrameId frame) {
      const Profile& profile = out_.profile();
      const Module& module =
          profile.modules[profile.functions[profile.frames[frame].function].module];
      return Basename(module.path).starts_with("libsysprof-memory");
    };
    for (std::size_t index = 0; index < capture_.heap.size(); ++index) {
      const Capture::Trace& trace = capture_.traces[index];
      if (!trace.allocates) continue;
      std::vector<FrameId> frames = names_.FramesOf(trace);
      while (frames.size() > 1 && is_collector(frames.back())) frames.pop_back();
      const StackId stack = heap.AddStack(frames);
      const ThreadId thread = ThreadOf(trace.pid, trace.tid);
      const HeapUse& use = capture_.heap[index];
      const std::array values{use.peak, use.unfreed, use.allocated, use.allocations, use.temporary};
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (values[i] != 0) out_.AddSample({stack, thread, ids[i], false, values[i]});
      }
    }
  }

  /// Marks that last are nested within their process and group, as the spans of a trace are.
  void AddMarks() {
    std::map<std::pair<std::int32_t, std::string_view>, ThreadSpans> groups;
    std::int64_t last_end = 0;
    for (const Capture::Mark& mark : capture_.marks) {
      const std::string name =
          mark.group.empty() ? mark.name : fmt::format("{}: {}", mark.group, mark.name);
      if (detail_.timeline) {
        out_.activity().marks.push_back(
            {ThreadOf(mark.pid, 0),
             mark.message.empty() ? name : fmt::format("{} ({})", name, mark.message), mark.time});
      }
      if (mark.duration <= 0) continue;
      const std::int64_t end = CheckedAdd(mark.time, mark.duration);
      groups[{mark.pid, mark.group}].AddWhole({AddLabel(name, out_)}, mark.time, end);
      last_end = std::max(last_end, end);
    }
    if (groups.empty()) return;
    const MetricId metric =
        out_.AddMetric({.name = "marks", .unit = "nanoseconds", .kind = MetricKind::kWall});
    for (auto& [key, spans] : groups) {
      const ThreadId thread = ThreadOf(key.first, 0);
      ThreadSpans::Sink sink{.on_span = [](StackId) {}};
      sink.on_self_time = [&](StackId stack, std::int64_t start, std::int64_t duration) {
        const Sample sample{stack, thread, metric, false, duration};
        out_.AddSample(sample);
        if (detail_.timeline) out_.AddMoment({sample, start, duration});
      };
      ThreadSpans::Repairs repairs;
      spans.AllowCrossing();  // Marks do not say which thread made them.
      std::move(spans).Nest(last_end, sink, repairs, out_);
    }
  }

  Capture capture_;
  CodeNames names_;
  Detail detail_;
  ProfileBuilder& out_;
  std::set<std::int32_t> listed_;
};

}  // namespace
}  // namespace syscap

Confidence SniffSysprofCapture(std::string_view head) {
  const bool fits = head.starts_with("\x5e\x97\xca\xfd") || head.starts_with("\xfd\xca\x97\x5e");
  return fits ? Confidence::kCertain : Confidence::kNo;
}

void ParseSysprofCapture(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  syscap::CaptureLoader(input, options, out).Run();
}

}  // namespace fg
