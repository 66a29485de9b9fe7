// The layouts are those of sysprof-capture-types.h in Sysprof's source.
#include "parsers/sysprof_capture/capture.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <string_view>

#include "base/checked.h"
#include "base/text.h"
#include "parsers/common/word_reader.h"
#include "parsers/sysprof_capture/sysprof_capture.h"

namespace fg::syscap {
namespace {

enum class RecordType : std::uint8_t {
  kTimestamp = 1,
  kSample,
  kMap,
  kProcess,
  kFork,
  kExit,
  kJitMap,
  kCounterDefinition,
  kCounterValues,
  kMark,
  kMetadata,
  kLog,
  kFileChunk,
  kAllocation,
  kOverlay,
  kFunctionTrace,
  kBusMessage,
};

std::string_view UpToZero(std::string_view bytes) { return TakeUntil(bytes, '\0'); }

class CaptureReader {
 public:
  CaptureReader(Input& input, const Detail& detail, ProfileBuilder& out)
      : input_(input), detail_(detail), out_(out) {}

  Capture Run() && {
    ReadHeader();
    while (ReadRecord()) {
    }
    capture_.heap = std::move(heap_).Finish();
    if (!unread_.empty()) {
      out_.Report(DiagnosticCode::kPartNotShown,
                  fmt::format("the capture's {} are not read", fmt::join(unread_, ", ")));
    }
    return std::move(capture_);
  }

 private:
  static constexpr std::size_t kRecordHeaderBytes = 24;

  void ReadHeader() {
    constexpr std::size_t kHeaderBytes = 256;
    std::string bytes(kHeaderBytes, '\0');
    if (input_.Read(bytes) < kHeaderBytes || SniffSysprofCapture(bytes) == Confidence::kNo) {
      throw ParseError(input_.name(), {}, "this lacks the whole header of a Sysprof capture");
    }
    if (bytes[4] != 1) {
      throw ParseError(input_.name(), {.byte = 4},
                       fmt::format("this Sysprof capture is of version {}, and only 1 is read",
                                   bytes[4] & 0xff));
    }
    capture_.big_endian = (bytes[5] & 1) == 0;
    WordReader times(std::string_view(bytes).substr(72), capture_.big_endian);
    const auto start = static_cast<std::int64_t>(times.Word(8));
    const auto end = static_cast<std::int64_t>(times.Word(8));
    if (start > 0 && end > start) out_.info().elapsed = end - start;
  }

  /// False at the end.
  bool ReadRecord() {
    const Position at{.byte = input_.offset()};
    const std::string_view next = input_.Peek(kRecordHeaderBytes);
    // Space that was set aside for more records is zeros.
    if (next.find_first_not_of('\0') == std::string_view::npos) return false;
    record_.resize(WordReader(next, capture_.big_endian).Word(2));
    if (record_.size() < kRecordHeaderBytes || input_.Read(record_) < record_.size()) {
      out_.Report(DiagnosticCode::kTruncatedInput,
                  ParseError(input_.name(), at, "the capture is cut or damaged from here on"));
      return false;
    }
    WordReader fields(record_, capture_.big_endian);
    fields.Bytes(4);  // The size and the CPU.
    pid_ = static_cast<std::int32_t>(fields.Word(4));
    time_ = static_cast<std::int64_t>(fields.Word(8));
    const auto type = static_cast<RecordType>(fields.Bytes(8).front());
    if (time_ >= 0) ReadBody(type, fields);
    if (time_ < 0 || fields.overran()) {
      out_.Skip({input_.name(), at, "a record's fields do not fit its size and type"});
    }
    return true;
  }

  void ReadBody(RecordType type, WordReader& fields) {
    switch (type) {
      case RecordType::kSample:
        return ReadSample(fields);
      case RecordType::kAllocation:
        return ReadAllocation(fields);
      case RecordType::kMap:
        return ReadMap(fields);
      case RecordType::kProcess:
        capture_.processes[pid_].command = Trim(UpToZero(fields.rest()));
        return;
      case RecordType::kFork:
        capture_.processes[static_cast<std::int32_t>(fields.Word(4))].parent = pid_;
        return;
      case RecordType::kJitMap:
        return ReadJitMap(fields);
      case RecordType::kMark:
        return ReadMark(fields);
      case RecordType::kLog:
        return ReadLog(fields);
      case RecordType::kFileChunk:
        return ReadFileChunk(fields);
      case RecordType::kTimestamp:
      case RecordType::kExit:
      case RecordType::kMetadata:
      case RecordType::kOverlay:
      case RecordType::kCounterDefinition:
        return;
      case RecordType::kCounterValues:
        unread_.insert("counters");
        return;
      case RecordType::kFunctionTrace:
        unread_.insert("function traces");
        return;
      case RecordType::kBusMessage:
        unread_.insert("D-Bus messages");
        return;
    }
    unread_.insert("records of unknown types");
  }

  std::size_t TraceOf(std::int32_t tid, bool allocates, std::string_view addresses) {
    key_.assign(addresses);
    fmt::format_to(std::back_inserter(key_), "{:08x}{:08x}{:d}", static_cast<std::uint32_t>(pid_),
                   static_cast<std::uint32_t>(tid), allocates);
    const auto [trace, added] = traces_.try_emplace(key_, capture_.traces.size());
    if (added) capture_.traces.push_back({pid_, tid, allocates, std::string(addresses)});
    return trace->second;
  }

  void ReadSample(WordReader& fields) {
    const std::uint64_t depth = fields.Word(2);
    fields.Bytes(2);
    const auto tid = static_cast<std::int32_t>(fields.Word(4));
    const std::string_view addresses = fields.Bytes(8 * depth);
    if (fields.overran()) return;
    const std::size_t trace = TraceOf(tid, false, addresses);
    ++capture_.traces[trace].samples;
    if (detail_.timeline) capture_.timeline.push_back({trace, time_});
  }

  void ReadAllocation(WordReader& fields) {
    const std::uint64_t block = fields.Word(8);
    const auto size = static_cast<std::int64_t>(fields.Word(8));
    const auto tid = static_cast<std::int32_t>(fields.Word(4));
    const std::uint64_t depth = fields.Word(2);
    fields.Bytes(2);
    const std::string_view addresses = fields.Bytes(8 * depth);
    if (fields.overran() || block == 0) return;
    heap_.Add({time_, pid_, tid, block, size, size > 0 ? TraceOf(tid, true, addresses) : 0});
  }

  void ReadMap(WordReader& fields) {
    MappedRegion region;
    for (std::uint64_t* field : {&region.start, &region.end, &region.offset, &region.inode}) {
      *field = fields.Word(8);
    }
    std::string_view names = fields.rest();
    region.path = TakeUntil(names, '\0');
    if (ConsumePrefix(names, "@")) region.build_id = ToLower(UpToZero(names));
    if (!std::ranges::all_of(region.build_id, IsHexDigit)) region.build_id.clear();
    if (fields.overran() || region.start >= region.end) return;
    capture_.processes[pid_].maps.push_back(std::move(region));
  }

  void ReadJitMap(WordReader& fields) {
    for (std::uint64_t left = fields.Word(4); left > 0 && !fields.overran(); --left) {
      const std::uint64_t address = fields.Word(8);
      const std::string_view name = UpToZero(fields.rest());
      fields.Bytes(name.size() + 1);
      if (!fields.overran()) capture_.jit_names[address] = name;
    }
  }

  void ReadMark(WordReader& fields) {
    Capture::Mark mark{pid_, time_, static_cast<std::int64_t>(fields.Word(8))};
    mark.group = UpToZero(fields.Bytes(24));
    mark.name = UpToZero(fields.Bytes(40));
    if (detail_.timeline) mark.message = UpToZero(fields.rest());
    if (!fields.overran()) capture_.marks.push_back(std::move(mark));
  }

  void ReadLog(WordReader& fields) {
    fields.Bytes(8);  // The severity.
    const std::string_view domain = UpToZero(fields.Bytes(32));
    std::string_view message = UpToZero(fields.rest());
    if (domain == "Sampler" && ConsumePrefix(message, "Lost ")) {
      const std::int64_t lost = ParseInteger(TakeWord(message)).value_or(0);
      Accumulate(out_.info().lost_samples, std::max<std::int64_t>(lost, 0));
    } else {
      unread_.insert("log messages");
    }
  }

  void ReadFileChunk(WordReader& fields) {
    const bool is_last = (fields.Word(2) & (capture_.big_endian ? 0x8000U : 1U)) != 0;
    const std::uint64_t size = fields.Word(2);
    std::string_view path = UpToZero(fields.Bytes(256));
    const std::string_view data = fields.Bytes(size);
    ConsumeSuffix(path, ".gz");
    std::string* const file = path == "__symbols__"      ? &capture_.symbols
                              : path == "/proc/kallsyms" ? &capture_.kallsyms
                                                         : nullptr;
    if (file == nullptr || whole_files_.contains(file)) return;
    file->append(data);
    if (is_last) whole_files_.insert(file);
  }

  Input& input_;
  Detail detail_;
  ProfileBuilder& out_;
  Capture capture_;
  HeapReplay heap_;
  std::string record_;
  std::int32_t pid_ = 0;
  std::int64_t time_ = 0;
  std::string key_;
  absl::flat_hash_map<std::string, std::size_t> traces_;
  std::set<const std::string*> whole_files_;
  std::set<std::string_view> unread_;
};

}  // namespace

Capture ReadCapture(Input& input, const Detail& detail, ProfileBuilder& out) {
  return CaptureReader(input, detail, out).Run();
}

}  // namespace fg::syscap
