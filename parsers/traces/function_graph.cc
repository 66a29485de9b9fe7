#include "parsers/traces/function_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/line_reader.h"
#include "model/units.h"
#include "parsers/common/id_map.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/common/text_cache.h"
#include "parsers/traces/function_graph_line.h"

namespace fg {
namespace {

struct OpenCall {
  StackId stack{};
  std::size_t indent = 0;
  std::int64_t callees = 0;  ///< The time in those that have returned.
  std::uint64_t line = 0;
};

struct Task {
  ThreadId thread = kNoThread;
  std::vector<OpenCall> calls;
};

/// A stack's sums. A trace has far more calls than stacks, so they reach the builder in batches.
struct Totals {
  ThreadId thread = kNoThread;
  std::int64_t calls = 0;
  std::int64_t time = 0;
};

class FunctionGraphReader {
 public:
  FunctionGraphReader(Input& input, ProfileBuilder& out) : input_(input), out_(out) {}

  void Run() {
    LineReader lines(input_);
    for (std::string_view line; lines.Next(line);) {
      at_ = lines.position();
      if (IsHeading(line)) continue;
      if (const std::optional<GraphLine> call = ParseGraphLine(line)) {
        Add(*call);
      } else if (const std::optional<TaskSwitch> change = ParseTaskSwitch(line)) {
        Switch(*change);
      } else if (Contains(line, "[LOST ") || Contains(line, "EVENTS DROPPED]")) {
        out_.Report(DiagnosticCode::kLostEvents,
                    fmt::format("{}: the tracer lost events; raise buffer_size_kb", input_.name()),
                    1, at_);
      } else if (IsDamaged(line)) {
        out_.Skip(
            lines.ErrorHere(fmt::format("expected a call or its end, not {}", Excerpt(line))));
      }
    }
    for (auto& [key, task] : tasks_) AbandonFrom(0, task);
    for (const StackId stack : totals_.ids()) Flush(stack);
    Report();
  }

 private:
  /// Every CPU has an idle task with pid 0, and a task whose pid is not known yet.
  using TaskKey = std::pair<std::int64_t, std::int64_t>;
  static constexpr std::int64_t kUnknownPid = -1;

  /// With no column for the CPU, a call that took over a millisecond starts "# 1837.709 us".
  static bool IsHeading(std::string_view line) {
    return line.starts_with('#') && !(line.size() > 2 && line[1] == ' ' && IsDigit(line[2]));
  }

  /// Comments, and the arrows around an interrupt, have columns but are no calls.
  static bool IsDamaged(std::string_view line) {
    return Contains(line, "| ") && !Contains(line, "/*") && !Contains(line, "=====") &&
           !TrimRight(line).ends_with('|');
  }

  Task& Named(std::string_view text, std::int64_t cpu) {
    const std::size_t dash = text.rfind('-');
    const std::int64_t pid = ParseInteger(text.substr(dash + 1)).value_or(0);
    const auto [entry, added] = tasks_.try_emplace({pid, pid == 0 ? cpu : 0});
    if (added) {
      const std::string_view name = dash == std::string_view::npos ? "" : text.substr(0, dash);
      entry->second.thread = out_.AddThread({.name = std::string(name), .tid = pid});
    }
    return entry->second;
  }

  Task& Running(std::int64_t cpu) {
    Task*& task = running_[cpu];
    if (task == nullptr) task = &tasks_[{kUnknownPid, cpu}];
    return *task;
  }

  void Switch(const TaskSwitch& change) {
    Task& ran = Running(change.cpu);
    Task& from = Named(change.from, change.cpu);
    if (ran.thread == kNoThread && from.calls.empty()) from.calls.swap(ran.calls);
    running_[change.cpu] = &Named(change.to, change.cpu);
  }

  void Add(const GraphLine& line) {
    Task& task = line.task.empty() ? Running(line.cpu) : Named(line.task, line.cpu);
    if (line.kind == GraphLine::Kind::kExit) {
      AbandonFrom(line.indent + 1, task);
      if (task.calls.empty() || task.calls.back().indent != line.indent) {
        if (unbegun_++ == 0) first_unbegun_ = at_;
        return;
      }
    } else {
      AbandonFrom(line.indent, task);
      const StackId caller = task.calls.empty() ? kRootStack : task.calls.back().stack;
      task.calls.push_back(
          {out_.AddStack(caller, FrameOf(line.function)), line.indent, 0, at_.line});
      CheckStackDepth(task.calls.size());
    }
    if (line.kind != GraphLine::Kind::kEntry) Close(task, line.duration.value_or(0));
  }

  FrameId FrameOf(std::string_view text) {
    return frames_.Get(text, [&] {
      Place place;
      std::string_view name = text;
      if (text.ends_with(']') && Contains(text, " [")) place.module = TakeLastWord(name);
      place.name = SymbolOf(Trim(name));
      return AddPlace(place, {}, out_);
    });
  }

  /// Closes the calls at `indent` and deeper, whose ends are not in the trace.
  void AbandonFrom(std::size_t indent, Task& task) {
    for (; !task.calls.empty() && task.calls.back().indent >= indent; ++unended_) {
      const std::uint64_t line = task.calls.back().line;
      if (unended_ == 0 || line < first_unended_.line) first_unended_.line = line;
      Close(task, 0);
    }
  }

  void Close(Task& task, std::int64_t duration) {
    const OpenCall call = task.calls.back();
    task.calls.pop_back();
    // Durations are cut to a few digits, so callees can seem to outlast their caller.
    duration = std::max(duration, call.callees);
    if (!task.calls.empty()) Accumulate(task.calls.back().callees, duration);

    if (!totals_.has(call.stack)) totals_.resize(Index(call.stack) + 1);
    Totals& totals = totals_[call.stack];
    if (totals.thread != task.thread) Flush(call.stack);
    totals.thread = task.thread;
    ++totals.calls;
    Accumulate(totals.time, duration - call.callees);
  }

  void Flush(StackId stack) {
    const Totals totals = std::exchange(totals_[stack], {});
    if (totals.calls == 0) return;
    if (!calls_) calls_ = out_.AddMetric({.name = "calls", .unit = "calls"});
    out_.AddSample({stack, totals.thread, *calls_, false, totals.calls});
    if (totals.time == 0) return;
    if (!time_)
      time_ = out_.AddMetric({.name = "time", .unit = "nanoseconds", .kind = MetricKind::kWall});
    out_.info().default_metric = *time_;
    out_.AddSample({stack, totals.thread, *time_, false, totals.time});
  }

  void Report() {
    if (unbegun_ > 0) {
      out_.Report(DiagnosticCode::kUnpairedRecord,
                  fmt::format("{}: left out {} whose start is not in the trace; callees are kept",
                              input_.name(), Plural(unbegun_, "call")),
                  unbegun_, first_unbegun_);
    }
    if (unended_ > 0) {
      out_.Report(DiagnosticCode::kUnpairedRecord,
                  fmt::format("{}: there is no self time for {} whose end is not in the trace",
                              input_.name(), Plural(unended_, "call")),
                  unended_, first_unended_);
    }
  }

  Input& input_;
  ProfileBuilder& out_;
  TextCache<FrameId> frames_;
  std::map<TaskKey, Task> tasks_;
  IdMap<Task*> running_;  ///< By CPU.
  Table<StackId, Totals> totals_;
  std::optional<MetricId> calls_;
  std::optional<MetricId> time_;
  std::int64_t unbegun_ = 0;
  std::int64_t unended_ = 0;
  Position at_;
  Position first_unbegun_;
  Position first_unended_;
};

bool IsTimedCall(std::string_view line) {
  const std::optional<GraphLine> call = ParseGraphLine(line);
  return call && call->duration;
}

bool IsUntimedEntry(std::string_view line) {
  const std::optional<GraphLine> call = ParseGraphLine(line);
  return call && call->kind == GraphLine::Kind::kEntry && IsDigit(TrimLeft(line).front());
}

}  // namespace

Confidence SniffFunctionGraph(std::string_view head) {
  if (TrimLeft(head).starts_with("# tracer: function_graph")) return Confidence::kCertain;
  const bool fits =
      HasLine(head, "| ", IsTimedCall) || CountLines(head, "() {", IsUntimedEntry, 2) == 2;
  return fits ? Confidence::kLikely : Confidence::kNo;
}

void ParseFunctionGraph(Input& input, const ParseOptions&, ProfileBuilder& out) {
  FunctionGraphReader(input, out).Run();
}

}  // namespace fg
