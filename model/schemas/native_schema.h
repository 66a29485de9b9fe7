#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/profile.h"

// What an .fgs file holds, for its reader and its writer alike; docs/fgs.md describes it. Each kind
// of row has a chunk tag, and a Columns function that lists its fields in the file's order.
//
// The structured bindings stop compiling when the model gains a field, so none is left out. Add it
// as the last column: older readers ignore it, and in older files it keeps its default.
namespace fg::native {

inline constexpr std::string_view kMagic{
    "\x89"
    "FGS\r\n\x1a\n"};
inline constexpr std::uint32_t kVersion = 1;
inline constexpr std::string_view kEndTag = "DONE";
inline constexpr std::size_t kMaxRowsInChunk = 65'536;

/// A column that is stored as differences from the row before.
template <typename Field>
struct Delta {
  Field& field;
};
template <typename Field>
Delta(Field&) -> Delta<Field>;

struct FileRow {
  std::string path;
};

/// A Diagnostic, with its code by name.
struct NoteRow {
  std::string text;
  std::string code;
  std::int64_t count = 1;
  Position position;
};

/// A sample that counts in the totals and in the timeline, as a recorder writes it.
struct TickRow {
  Moment moment;
};

struct NodeCostRow {
  NodeId node{};
  MetricId metric{};
  std::int64_t self = 0;
  std::optional<std::int64_t> inclusive;
};

struct CallCostRow {
  CallId call{};
  MetricId metric{};
  std::int64_t value = 0;
};

struct CallSiteCostRow {
  Edges::FrameCost cost;
};

/// Names a metric that has Edges::Costs::shared_by_calls.
struct SharedCostRow {
  MetricId metric{};
};

template <typename Row>
inline constexpr std::string_view kTag{};

template <>
inline constexpr std::string_view kTag<Module> = "MODL";
void Columns(auto& visit, Module& row) {
  auto& [path, build_id, kind, unreadable] = row;
  visit(path, build_id, kind, unreadable);
}

template <>
inline constexpr std::string_view kTag<FileRow> = "FILE";
void Columns(auto& visit, FileRow& row) { visit(row.path); }

template <>
inline constexpr std::string_view kTag<Function> = "FUNC";
void Columns(auto& visit, Function& row) {
  auto& [name, module, file, verbatim, marked, language, origin] = row;
  visit(name, module, file, verbatim, marked, language, origin);
}

template <>
inline constexpr std::string_view kTag<Frame> = "FRAM";
void Columns(auto& visit, Frame& row) {
  auto& [function, inlined, address_kind, file, line, address, mark] = row;
  visit(function, inlined, address_kind, file, line, Delta{address}, mark);
}

template <>
inline constexpr std::string_view kTag<Metric> = "METR";
void Columns(auto& visit, Metric& row) {
  auto& [name, unit, decimals, sampled, kind, more_is_worse, period] = row;
  visit(name, unit, decimals, sampled, kind, more_is_worse, period);
}

template <>
inline constexpr std::string_view kTag<Thread> = "THRD";
void Columns(auto& visit, Thread& row) {
  auto& [name, pid, tid, labels] = row;
  visit(name, pid, tid, labels);
}

template <>
inline constexpr std::string_view kTag<ProfileInfo> = "INFO";
void Columns(auto& visit, ProfileInfo& row) {
  auto& [command, default_metric, lost_samples, thread_roots, estimated, prefers_icicle,
         static_graph, finding, host, start_time, elapsed, exit_code, exit_signal, inputs, cpus] =
      row;
  visit(command, default_metric, lost_samples, thread_roots, estimated, prefers_icicle,
        static_graph, finding, host, start_time, elapsed, exit_code, exit_signal, inputs, cpus);
}

template <>
inline constexpr std::string_view kTag<NoteRow> = "NOTE";
void Columns(auto& visit, NoteRow& row) {
  visit(row.text, row.code, row.count, row.position.line, row.position.byte);
}

template <>
inline constexpr std::string_view kTag<Process> = "PROC";
void Columns(auto& visit, Process& row) {
  auto& [pid, command] = row;
  visit(pid, command);
}

template <>
inline constexpr std::string_view kTag<ThreadLife> = "LIFE";
void Columns(auto& visit, ThreadLife& row) {
  auto& [thread, start, end] = row;
  visit(thread, start, end);
}

template <>
inline constexpr std::string_view kTag<StateSpan> = "STAT";
void Columns(auto& visit, StateSpan& row) {
  auto& [thread, state, time, duration, idle] = row;
  visit(thread, state, Delta{time}, duration, idle);
}

template <>
inline constexpr std::string_view kTag<Mark> = "MARK";
void Columns(auto& visit, Mark& row) {
  auto& [thread, name, time] = row;
  visit(thread, name, Delta{time});
}

template <>
inline constexpr std::string_view kTag<CounterReading> = "CNTR";
void Columns(auto& visit, CounterReading& row) {
  auto& [thread, counter, unit, time, value, decimals] = row;
  visit(thread, counter, unit, Delta{time}, value, decimals);
}

template <>
inline constexpr std::string_view kTag<StackNode> = "STAK";
void Columns(auto& visit, StackNode& row) {
  auto& [parent, frame] = row;
  visit(Delta{parent}, frame);
}

template <>
inline constexpr std::string_view kTag<Sample> = "SUMS";
void Columns(auto& visit, Sample& row) {
  auto& [stack, thread, metric, cut, value, count] = row;
  visit(Delta{stack}, thread, metric, cut, value, count);
}

template <>
inline constexpr std::string_view kTag<Moment> = "TIME";
void Columns(auto& visit, Moment& row) {
  auto& [sample, time, duration] = row;
  auto& [stack, thread, metric, cut, value, count] = sample;
  visit(stack, thread, metric, cut, value, count, Delta{time}, duration);
}

template <>
inline constexpr std::string_view kTag<TickRow> = "TICK";
void Columns(auto& visit, TickRow& row) { Columns(visit, row.moment); }

template <>
inline constexpr std::string_view kTag<Edges::Node> = "NODE";
void Columns(auto& visit, Edges::Node& row) {
  auto& [function, level, variant, outside_calls] = row;
  visit(Delta{function}, level, variant, outside_calls);
}

template <>
inline constexpr std::string_view kTag<Edges::Call> = "CALL";
void Columns(auto& visit, Edges::Call& row) {
  auto& [caller, callee, count] = row;
  visit(Delta{caller}, callee, count);
}

template <>
inline constexpr std::string_view kTag<NodeCostRow> = "NCST";
void Columns(auto& visit, NodeCostRow& row) {
  visit(Delta{row.node}, row.metric, row.self, row.inclusive);
}

template <>
inline constexpr std::string_view kTag<CallCostRow> = "CCST";
void Columns(auto& visit, CallCostRow& row) { visit(Delta{row.call}, row.metric, row.value); }

template <>
inline constexpr std::string_view kTag<Edges::FrameCost> = "FCST";
void Columns(auto& visit, Edges::FrameCost& row) {
  auto& [frame, metric, value] = row;
  visit(Delta{frame}, metric, value);
}

template <>
inline constexpr std::string_view kTag<CallSiteCostRow> = "SCST";
void Columns(auto& visit, CallSiteCostRow& row) { Columns(visit, row.cost); }

template <>
inline constexpr std::string_view kTag<SharedCostRow> = "SHAR";
void Columns(auto& visit, SharedCostRow& row) { visit(row.metric); }

}  // namespace fg::native
