#include "parsers/simpleperf/protobuf_report.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "parsers/common/places.h"
#include "parsers/common/proto_reader.h"
#include "parsers/common/word_reader.h"

namespace fg::simpleperf {
namespace {

enum RecordKind : std::uint32_t { kSample = 1, kLost, kFile, kThread, kMetaInfo, kContextSwitch };

class ProtobufReport {
 public:
  ProtobufReport(SampleSink& sink, ProfileBuilder& out) : sink_(sink), out_(out) {}

  void AddName(std::uint32_t kind, std::string_view record) {
    if (kind == kFile) AddFile(record);
    if (kind == kThread) AddThread(record);
    if (kind == kMetaInfo) AddMetaInfo(record);
    for (ProtoReader field(record); kind == kLost && field.Next();) {
      if (field.tag() == 2) out_.info().lost_samples = std::max<std::int64_t>(field.Signed(), 0);
    }
  }

  /// False for a record that refers to what is not there.
  bool AddEvent(std::uint32_t kind, std::string_view record) {
    if (kind == kContextSwitch) AddSwitch(record);
    return kind != kSample || AddSample(record);
  }

  /// Names come last, so a report that is cut short may have lost them.
  void AllowMissingNames() { names_may_be_missing_ = true; }

 private:
  struct File {
    std::string_view path;
    std::vector<std::string_view> symbols;
  };

  void AddFile(std::string_view record) {
    std::uint64_t id = 0;
    File file;
    std::vector<std::string_view> mangled;
    for (ProtoReader field(record); field.Next();) {
      if (field.tag() == 1) id = field.Number();
      if (field.tag() == 2) file.path = field.Bytes();
      if (field.tag() == 3) file.symbols.push_back(field.Bytes());
      if (field.tag() == 4) mangled.push_back(field.Bytes());
    }
    // The others may be Java's names from before a ProGuard mapping was undone.
    for (std::size_t i = 0; i < mangled.size() && i < file.symbols.size(); ++i) {
      if (mangled[i].starts_with("_Z")) file.symbols[i] = mangled[i];
    }
    files_[id] = std::move(file);
  }

  void AddThread(std::string_view record) {
    Thread thread;
    for (ProtoReader field(record); field.Next();) {
      if (field.tag() == 1) thread.tid = static_cast<std::int32_t>(field.Number());
      if (field.tag() == 2) thread.pid = static_cast<std::int32_t>(field.Number());
      if (field.tag() == 3) thread.name = field.Bytes();
    }
    threads_[thread.tid.value_or(0)] = out_.AddThread(thread);
  }

  void AddMetaInfo(std::string_view record) {
    for (ProtoReader field(record); field.Next();) {
      if (field.tag() == 1) events_.push_back(field.Bytes());
      if (field.tag() == 2) out_.info().command = field.Bytes();
      if (field.tag() == 6 && field.Number() != 0) sink_.ExpectWaits();
    }
  }

  void AddSwitch(std::string_view record) {
    bool on = false;
    std::int64_t time = 0;
    std::int64_t tid = 0;
    for (ProtoReader field(record); field.Next();) {
      if (field.tag() == 1) on = field.Number() != 0;
      if (field.tag() == 2) time = field.Signed();
      if (field.tag() == 3) tid = static_cast<std::int32_t>(field.Number());
    }
    if (on && time >= 0) sink_.AddSwitchIn(tid, time);
  }

  bool AddFrame(std::string_view entry) {
    std::uint64_t address = 0;
    std::uint64_t file_id = 0;
    std::int32_t symbol = 0;
    for (ProtoReader field(entry); field.Next();) {
      if (field.tag() == 1) address = field.Number();
      if (field.tag() == 2) file_id = field.Number();
      if (field.tag() == 3) symbol = static_cast<std::int32_t>(field.Number());
    }
    const auto file = files_.find(file_id);
    if (file == files_.end()) {
      PushFrame(frames_, sink_.AddFrame("", "", 0));
      return names_may_be_missing_;
    }
    const auto& [path, symbols] = file->second;
    if (symbol < -1 || symbol >= std::ssize(symbols)) return false;
    PushFrame(frames_, sink_.AddFrame(symbol < 0 ? "" : symbols[symbol], path, address));
    return true;
  }

  bool AddSample(std::string_view record) {
    ReportedSample sample;
    std::int64_t tid = 0;
    std::uint64_t event = 0;
    frames_.clear();
    for (ProtoReader field(record); field.Next();) {
      if (field.tag() == 1) sample.time = field.Signed();
      if (field.tag() == 2) tid = static_cast<std::int32_t>(field.Number());
      if (field.tag() == 3 && !AddFrame(field.Bytes())) return false;
      if (field.tag() == 4) sample.weight = field.Signed();
      if (field.tag() == 5) event = field.Number();
      if (field.tag() == 6) sample.cut = true;  // Only an incomplete stack says why it ends.
    }
    // The first versions named no events.
    if ((event >= events_.size() && event != 0) || sample.time < 0 || sample.weight < 0) {
      return false;
    }
    if (event < events_.size()) sample.event = events_[event];
    const auto thread = threads_.find(tid);
    sample.thread = thread != threads_.end() ? thread->second : out_.AddThread({.tid = tid});
    sink_.Add(sample, frames_);
    return true;
  }

  SampleSink& sink_;
  ProfileBuilder& out_;
  bool names_may_be_missing_ = false;
  std::vector<std::string_view> events_;
  absl::flat_hash_map<std::uint64_t, File> files_;
  absl::flat_hash_map<std::int64_t, ThreadId> threads_;
  std::vector<FrameId> frames_;
};

}  // namespace

void ReadProtobufReport(Input& input, SampleSink& sink, ProfileBuilder& out) {
  const std::string bytes = input.ReadAll();
  WordReader words(bytes, /*big_endian=*/false);
  words.Bytes(kReportMagic.size());
  if (const std::uint64_t version = words.Word(2); version != 1) {
    throw ParseError(input.name(), {.byte = kReportMagic.size()},
                     fmt::format("this report of simpleperf's has version {}, and fgkit reads "
                                 "version 1; run report-sample without --protobuf",
                                 version));
  }
  const auto skip = [&](std::string_view record) {
    const Position at{.byte = static_cast<std::uint64_t>(record.data() - bytes.data())};
    out.Skip(ParseError(input.name(), at, "a record is damaged"));
  };
  ProtobufReport report(sink, out);
  std::vector<std::pair<std::uint32_t, std::string_view>> events;  // They wait for the names.
  while (true) {
    const std::string_view record = words.Bytes(words.Word(4));
    if (words.overran() || record.empty()) break;
    try {
      ProtoReader field(record);
      field.Next();
      if (field.tag() == kSample || field.tag() == kContextSwitch) {
        events.emplace_back(field.tag(), field.Bytes());
      } else {
        report.AddName(field.tag(), field.Bytes());
      }
    } catch (const protozero::exception&) {
      skip(record);
    }
  }
  if (words.overran()) {
    report.AllowMissingNames();
    out.Report(DiagnosticCode::kTruncatedInput,
               "the report is cut short, and the names of its functions come last");
  } else if (!words.rest().empty()) {
    out.Report(DiagnosticCode::kUnreadData,
               "more follows the end of the report, and is left out; give each report as a file");
  }
  for (const auto& [kind, record] : events) {
    try {
      if (!report.AddEvent(kind, record)) skip(record);
    } catch (const protozero::exception&) {
      skip(record);
    }
  }
}

}  // namespace fg::simpleperf
