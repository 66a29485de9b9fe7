#include "parsers/native/native.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <mutex>
#include <utility>

#include "base/checked.h"
#include "base/chunk_file.h"
#include "base/lone_committer.h"
#include "base/parallel.h"
#include "base/spin.h"
#include "model/edges_builder.h"
#include "model/schemas/native_schema.h"
#include "parsers/common/whole_tree.h"
#include "parsers/native/columns.h"
#include "parsers/native/later_names.h"
#include "parsers/native/stack_loader.h"

namespace fg {
namespace {

using native::BadChunk;

constexpr int kMaxDecimals = 18;

/// What the file's row became in the builder.
template <typename Id, typename Row>
inline Row Find(const Table<Id, Row>& table, Id id) {
  if (!table.has(id)) throw native::MissingRow();
  return table[id];
}

template <typename Row>
constexpr bool kIsOnTimeline = std::is_same_v<Row, Moment> || std::is_same_v<Row, StateSpan> ||
                               std::is_same_v<Row, Mark> || std::is_same_v<Row, CounterReading>;

/// A later release may have added values, which say nothing to this one.
template <typename Enum>
void ForgetPast(Enum last, Enum& value) {
  if (value > last) value = {};
}

/// Adds the rows of a file's chunks to a builder, without the detail that is not wanted.
class RowLoader {
 public:
  RowLoader(const ParseOptions& options, ProfileBuilder& out)
      : detail_(options.detail), to_name_(options), out_(out) {}

  /// Takes a compressed chunk apart, on any thread. The result adds its rows, and is to be called
  /// in the order of the file.
  std::function<void()> Decode(const ChunkReader& chunks, Chunk& chunk) {
    using namespace native;
    return DecodeAnyOf<Module, FileRow, Function, Frame, Metric, Thread, ProfileInfo, NoteRow,
                       StackNode, Sample, Moment, TickRow, Edges::Node, Edges::Call, NodeCostRow,
                       CallCostRow, Edges::FrameCost, CallSiteCostRow, SharedCostRow, Process,
                       ThreadLife, StateSpan, Mark, CounterReading>(chunks, chunk);
  }

  void Finish() && { std::move(stacks_).Finish(out_); }

 private:
  template <typename... Rows>
  std::function<void()> DecodeAnyOf(const ChunkReader& chunks, Chunk& chunk) {
    const bool is_on_timeline = ((kIsOnTimeline<Rows> && chunk.tag == native::kTag<Rows>) || ...);
    if (is_on_timeline && !detail_.timeline) return [] {};
    chunks.Expand(chunk);
    if (chunk.tag == native::kEndTag) return [] {};
    std::function<void()> add = [this] {
      out_.Report(DiagnosticCode::kUnreadData,
                  "some data was left unread, because it needs a newer fgkit");
    };
    ((chunk.tag == native::kTag<Rows> ? void(add = DecodeRows<Rows>(chunk)) : void()), ...);
    return add;
  }

  template <typename Row>
  std::function<void()> DecodeRows(const Chunk& chunk) {
    return [this, rows = native::ReadRows<Row>(chunk.contents)]() mutable { AddAll(rows); };
  }

  template <typename Row>
  void AddAll(std::vector<Row>& rows) {
    for (Row& row : rows) Add(row);
  }

  void AddAll(std::vector<StackNode>& rows) {
    if (out_.has_edges() && !rows.empty()) throw BadChunk("stacks, in a profile of calls");
    stacks_.Add(rows, frames_);
  }

  void AddAll(std::vector<Sample>& rows) {
    for (Sample& row : rows) Translate(row);
    if (!std::exchange(has_samples_, true)) out_.ReserveSamples(stacks_.size(), 2 * rows.size());
    out_.AddSamples(rows);
  }

  void Add(const native::FileRow& row) { files_.Add(out_.AddFile(row.path)); }
  void Add(const Thread& row) { threads_.Add(out_.AddThread(row)); }
  void Add(const Process& row) { out_.activity().processes.push_back(row); }
  void Add(const ThreadLife& row) { AddOfThread(row, out_.activity().lives); }
  void Add(const Mark& row) { AddOfThread(row, out_.activity().marks); }

  void Add(StateSpan& row) {
    // Any state that a later release adds is a way to block.
    if (static_cast<std::size_t>(row.state) >= kStateNames.size())
      row.state = ThreadState::kBlocked;
    AddOfThread(row, out_.activity().states);
  }

  void Add(const CounterReading& row) {
    if (row.decimals > kMaxDecimals) throw BadChunk("a scale out of range");
    AddOfThread(row, out_.activity().counters);
  }

  template <typename Row>
  void AddOfThread(const Row& row, std::vector<Row>& rows) {
    rows.emplace_back(row).thread = Find(threads_, row.thread);
  }

  void Add(const native::NoteRow& row) {
    out_.Report(DiagnosticCodeNamed(row.code), row.text, row.count, row.position);
  }

  void Add(Module& row) {
    ForgetPast(ModuleKind::kJit, row.kind);
    modules_.Add(out_.AddModule(row));
  }

  void Add(Function& row) {
    ForgetPast(Language::kDotNet, row.language);
    ForgetPast(ModuleKind::kJit, row.origin);
    row.module = Find(modules_, row.module);
    row.file = Find(files_, row.file);
    functions_.Add(out_.AddFunction(row));
  }

  void Add(Frame& row) {
    if (row.address_kind > AddressKind::kFunctionOffset)
      throw BadChunk("an unknown kind of address");
    ForgetPast(FrameMark::kTailCaller, row.mark);
    row.function = Find(functions_, row.function);
    row.file = detail_.lines ? Find(files_, row.file) : kNoFile;
    if (!detail_.lines) row.line = 0;
    if (!detail_.addresses && !to_name_.Includes(out_.profile(), row)) {
      row.address_kind = AddressKind::kNone;
      row.address = 0;
    }
    frames_.Add(out_.AddFrame(row));
  }

  void Add(Metric& row) {
    ForgetPast(MetricKind::kCount, row.kind);
    if (row.decimals < 0 || row.decimals > kMaxDecimals) throw BadChunk("a scale out of range");
    const MetricId id = out_.AddMetric(row);
    if (metrics_.Add(id) != id) throw BadChunk("a metric that is there already");
  }

  void Add(ProfileInfo& row) {
    row.default_metric = Find(metrics_, row.default_metric);
    out_.info() = row;
  }

  [[gnu::always_inline]] void Translate(Sample& sample) const {
    if (sample.stack == kRootStack) throw BadChunk("a sample with no stack");
    sample.stack = Find(stacks_.stacks(), sample.stack);
    sample.thread = Find(threads_, sample.thread);
    sample.metric = Find(metrics_, sample.metric);
  }

  void Add(Moment row) {
    if (row.duration < 0) throw BadChunk("a negative duration");
    CheckedAdd(row.time, row.duration);
    Translate(row.sample);
    out_.AddMoment(row);
  }

  void Add(const native::TickRow& row) {
    Sample sample = row.moment.sample;
    Translate(sample);
    out_.AddSample(sample);
    if (detail_.timeline) Add(row.moment);
  }

  EdgesBuilder& edges() {
    if (stacks_.stacks().size() > 1) throw BadChunk("calls, in a profile of stacks");
    return out_.edges();
  }

  void Add(const Edges::Node& row) {
    const NodeId node = edges().AddNode(Find(functions_, row.function), row.level, row.variant);
    edges().AddOutsideCalls(node, row.outside_calls);
    nodes_.Add(node);
  }

  void Add(const Edges::Call& row) {
    calls_.Add(edges().AddCall(Find(nodes_, row.caller), Find(nodes_, row.callee), row.count));
  }

  void Add(const native::NodeCostRow& row) {
    const NodeId node = Find(nodes_, row.node);
    const MetricId metric = Find(metrics_, row.metric);
    edges().AddSelfCost(node, metric, row.self);
    if (row.inclusive) edges().AddInclusiveCost(node, metric, *row.inclusive);
  }

  void Add(const native::CallCostRow& row) {
    edges().AddCallCost(Find(calls_, row.call), Find(metrics_, row.metric), row.value);
  }

  void Add(const Edges::FrameCost& row) {
    if (!detail_.lines && !detail_.addresses) return;
    edges().AddFrameCost(Find(frames_, row.frame), Find(metrics_, row.metric), row.value);
  }

  void Add(const native::CallSiteCostRow& row) {
    if (!detail_.lines && !detail_.addresses) return;
    const auto& [frame, metric, value] = row.cost;
    edges().AddCallSiteCost(Find(frames_, frame), Find(metrics_, metric), value);
  }

  void Add(const native::SharedCostRow& row) {
    edges().SetSharedByCalls(Find(metrics_, row.metric));
  }

  native::StackLoader stacks_;
  bool has_samples_ = false;
  Detail detail_;
  AddressesToName to_name_;
  ProfileBuilder& out_;
  Table<ModuleId, ModuleId> modules_ = Table<ModuleId, ModuleId>(1, kNoModule);
  Table<FileId, FileId> files_ = Table<FileId, FileId>(1, kNoFile);
  Table<ThreadId, ThreadId> threads_ = Table<ThreadId, ThreadId>(1, kNoThread);
  Table<FunctionId, FunctionId> functions_;
  Table<FrameId, FrameId> frames_;
  Table<MetricId, MetricId> metrics_;
  Table<NodeId, NodeId> nodes_;
  Table<CallId, CallId> calls_;
};

void ReadHeader(Input& input) {
  std::array<char, native::kMagic.size() + sizeof native::kVersion> bytes{};
  const std::string_view header(bytes.data(), input.Read(bytes));
  if (header.size() < bytes.size()) throw ParseError(input.name(), {}, "the file is cut short");
  if (!header.starts_with(native::kMagic)) {
    throw ParseError(input.name(), {},
                     "this is not an .fgs file, or it was copied as text, which damages one");
  }
  const std::uint32_t version = ReadLittleEndian32(header.substr(native::kMagic.size()));
  if (version != native::kVersion) {
    throw ParseError(
        input.name(), {.byte = native::kMagic.size()},
        fmt::format("this is version {} of the .fgs format; it needs a newer fgkit", version));
  }
}

void BlameChunk(const Input& input, const Chunk& chunk, const std::function<void()>& work) {
  try {
    work();
  } catch (const BadChunk& fault) {
    throw ParseError(input.name(), chunk.position,
                     fmt::format("this {} chunk has {}", chunk.tag, fault.what()));
  }
}

/// Reads up to the chunk that marks the end. Throws BrokenChunk if that does not come.
void ReadChunks(Input& input, int jobs, RowLoader& loader) {
  constexpr std::size_t kWorthThreadsBytes = std::size_t{256} << 10;
  constexpr int kMostThreads = 3;  // Enough to keep the one that adds rows busy.
  const bool is_small = input.Peek(kWorthThreadsBytes).size() < kWorthThreadsBytes;
  ChunkReader chunks(input);
  std::mutex reading;
  std::size_t tickets = 0;
  bool ended = false;
  const auto next = [&]() -> std::optional<Prepared> {
    std::unique_lock turn = LockSoon(reading);
    if (std::exchange(ended, true)) return std::nullopt;  // Unless a chunk comes that is not last.
    return Prepared(tickets++, [&] {
      std::optional<Chunk> chunk = chunks.NextCompressed();
      if (!chunk) {
        throw BrokenChunk(input.name(), {.byte = input.offset()},
                          "the file is cut short (its recorder was killed, or is still running)");
      }
      ended = chunk->tag == native::kEndTag;
      turn.unlock();
      std::function<void()> add;
      BlameChunk(input, *chunk, [&] { add = loader.Decode(chunks, *chunk); });
      return [&input, add = std::move(add), place = Chunk{chunk->tag, {}, chunk->position}] {
        BlameChunk(input, place, add);
      };
    });
  };
  CommitOnOneThread(is_small ? 1 : std::min(ResolveJobs(jobs), kMostThreads), next);
}

}  // namespace

Confidence SniffNative(std::string_view head) {
  // Without the line endings, so that a file that was copied as text is recognised and explained.
  return head.starts_with(native::kMagic.substr(0, 4)) ? Confidence::kCertain : Confidence::kNo;
}

void ParseNative(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  if (MayHaveStacks(out)) return AddAlone(ParseNative, input, options, out);
  ReadHeader(input);
  RowLoader loader(options, out);
  bool whole = true;
  try {
    ReadChunks(input, options.jobs, loader);
  } catch (const BrokenChunk& fault) {
    if (options.strict) throw;
    out.Report(DiagnosticCode::kTruncatedInput,
               fmt::format("{}; only what comes before was read", fault.what()), 1,
               fault.position());
    whole = false;
  }
  std::move(loader).Finish();
  if (whole && !input.Peek(1).empty()) {
    out.Skip(
        ParseError(input.name(), {.byte = input.offset()},
                   "there is more after the profile's end (to sum files, name each as an input)"));
  }
}

}  // namespace fg
