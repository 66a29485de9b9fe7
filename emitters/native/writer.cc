#include "emitters/native/writer.h"

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/chunk_file.h"
#include "model/schemas/native_schema.h"

namespace fg {
namespace {

constexpr std::size_t kUsualChunkBytes = std::size_t{4} << 20;

void PutVarint(std::uint64_t value, std::string& out) {
  protozero::add_varint_to_buffer(&out, value);
}

template <typename Number>
requires std::is_scalar_v<Number>
void Put(Number value, std::string& out) {
  if constexpr (std::is_signed_v<Number>) {
    PutVarint(protozero::encode_zigzag64(value), out);
  } else {
    PutVarint(static_cast<std::uint64_t>(value), out);
  }
}

void Put(const std::string& text, std::string& out) {
  PutVarint(text.size(), out);
  out += text;
}

void Put(const std::optional<std::int64_t>& value, std::string& out) {
  Put(value.has_value(), out);
  if (value) Put(*value, out);
}

void Put(const std::vector<std::pair<std::string, std::string>>& labels, std::string& out) {
  PutVarint(labels.size(), out);
  for (const auto& [key, value] : labels) {
    Put(key, out);
    Put(value, out);
  }
}

/// Gathers rows of one kind column by column, where they compress best, and writes their chunks.
class ColumnWriter {
 public:
  ColumnWriter(std::string_view tag, Output& out) : tag_(tag), out_(out) {}

  /// Adds one row.
  template <typename... Fields>
  void operator()(const Fields&... fields) {
    columns_.resize(sizeof...(fields));
    std::size_t index = 0;
    (Add(fields, columns_[index++]), ...);
    std::size_t bytes = 0;
    for (const Column& column : columns_) bytes += column.bytes.size();
    if (++rows_ == native::kMaxRowsInChunk || bytes >= kUsualChunkBytes) Flush();
  }

  void Flush() {
    if (rows_ == 0) return;
    std::string contents;
    PutVarint(std::exchange(rows_, 0), contents);
    for (const Column& column : columns_) Put(column.bytes, contents);
    columns_.clear();
    out_.Write(EncodeChunk(tag_, contents));
  }

 private:
  struct Column {
    std::string bytes;
    std::uint64_t previous = 0;
  };

  template <typename Field>
  static void Add(const Field& field, Column& column) {
    Put(field, column.bytes);
  }

  template <typename Field>
  static void Add(const native::Delta<Field>& delta, Column& column) {
    const auto value = static_cast<std::uint64_t>(delta.field);
    Put(static_cast<std::int64_t>(value - std::exchange(column.previous, value)), column.bytes);
  }

  std::string_view tag_;
  Output& out_;
  std::vector<Column> columns_;
  std::size_t rows_ = 0;
};

/// Writes `items` from `first` on, each as a Row. Returns how many there are.
template <typename Row, typename Items>
std::size_t WriteRows(Output& out, const Items& items, std::size_t first = 0) {
  ColumnWriter writer(native::kTag<Row>, out);
  for (auto item = items.begin() + static_cast<std::ptrdiff_t>(first); item != items.end();
       ++item) {
    Row row{*item};
    native::Columns(writer, row);
  }
  writer.Flush();
  return items.size();
}

std::vector<native::NoteRow> NoteRows(const Profile& profile) {
  std::vector<native::NoteRow> rows;
  for (auto& [code, message, count, position] : DiagnosticsOf(profile)) {
    rows.push_back({std::move(message), std::string(KindOf(code).name), count, position});
  }
  return rows;
}

void WriteCosts(MetricId metric, const Edges::Costs& costs, Output& out) {
  const auto& [self, inclusive, calls, shared_by_calls] = costs;
  std::vector<native::NodeCostRow> node_rows;
  for (const NodeId node : self.ids()) {
    if (self[node] != 0 || inclusive[node])
      node_rows.push_back({node, metric, self[node], inclusive[node]});
  }
  WriteRows<native::NodeCostRow>(out, node_rows);

  std::vector<native::CallCostRow> call_rows;
  for (const CallId call : calls.ids()) {
    if (calls[call]) call_rows.push_back({call, metric, *calls[call]});
  }
  WriteRows<native::CallCostRow>(out, call_rows);
  if (shared_by_calls) WriteRows<native::SharedCostRow>(out, std::span(&metric, 1));
}

}  // namespace

NativeWriter::NativeWriter(Output& out) : out_(out) {
  std::string header(native::kMagic);
  AppendLittleEndian32(native::kVersion, header);
  out_.Write(header);
}

void NativeWriter::WriteTables(const Profile& profile) {
  const auto& [modules, files, functions, frames, metrics, threads, body, info, notes, diagnostics,
               activity] = profile;
  metrics_ = WriteRows<Metric>(out_, metrics, metrics_);
  modules_ = WriteRows<Module>(out_, modules, modules_);
  files_ = WriteRows<native::FileRow>(out_, files, files_);
  functions_ = WriteRows<Function>(out_, functions, functions_);
  frames_ = WriteRows<Frame>(out_, frames, frames_);
  threads_ = WriteRows<Thread>(out_, threads, threads_);
  notes_ = WriteRows<native::NoteRow>(out_, NoteRows(profile), notes_);
  const auto& [processes, lives, states, marks, counters] = activity;
  processes_ = WriteRows<Process>(out_, processes, processes_);
  lives_ = WriteRows<ThreadLife>(out_, lives, lives_);
  states_ = WriteRows<StateSpan>(out_, states, states_);
  marks_ = WriteRows<Mark>(out_, marks, marks_);
  counters_ = WriteRows<CounterReading>(out_, counters, counters_);
}

void NativeWriter::WriteInfo(const ProfileInfo& info) {
  if (info_ != info) WriteRows<ProfileInfo>(out_, std::span(&info, 1));
  info_ = info;
}

void NativeWriter::WriteStackNodes(std::span<const StackNode> nodes) {
  WriteRows<StackNode>(out_, nodes);
}

void NativeWriter::WriteTicks(std::span<const Moment> ticks) {
  WriteRows<native::TickRow>(out_, ticks);
}

void NativeWriter::WriteBody(const Stacks& stacks) {
  const auto& [nodes, samples, timeline] = stacks;
  WriteRows<StackNode>(out_, nodes, 1);
  WriteRows<Sample>(out_, samples);
  WriteRows<Moment>(out_, timeline);
}

void NativeWriter::WriteBody(const Edges& edges) {
  const auto& [nodes, calls, costs, frame_costs, call_site_costs, call_sites] = edges;
  // MakeView has turned `call_sites` into costs.
  WriteRows<Edges::Node>(out_, nodes);
  WriteRows<Edges::Call>(out_, calls);
  for (const MetricId metric : costs.ids()) WriteCosts(metric, costs[metric], out_);
  WriteRows<Edges::FrameCost>(out_, frame_costs);
  WriteRows<native::CallSiteCostRow>(out_, call_site_costs);
}

void NativeWriter::Finish() { out_.Write(EncodeChunk(native::kEndTag, "")); }

}  // namespace fg
