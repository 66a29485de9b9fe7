#include "parsers/simpleperf/text_report.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/line_reader.h"
#include "base/text.h"
#include "model/names/word_lists.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"

namespace fg::simpleperf {
namespace {

class TextReport {
 public:
  TextReport(Input& input, SampleSink& sink, ProfileBuilder& out)
      : input_(input), lines_(input), sink_(sink), out_(out) {}

  void Run() {
    for (std::string_view line; lines_.Next(line);) {
      line = Trim(line);
      if (IsAny(line, {"sample:", "context_switch:", "meta_info:", "lost_situation:"})) {
        EndRecord();
        record_ = {.kind = std::string(line), .start = lines_.position()};
      } else if (!line.empty() && !record_.kind.empty()) {
        const std::string_view key = TakeUntil(line, ':');
        AddField(key, TrimLeft(line));
      }
    }
    if (record_.kind != "lost_situation:" && !record_.kind.empty()) {
      out_.Report(DiagnosticCode::kTruncatedInput,
                  "the report lacks its closing lost_situation, so it may be cut short");
    }
    EndRecord();
  }

 private:
  /// A number that is missing or damaged is negative.
  struct Record {
    std::string kind;
    Position start;
    std::string event;
    std::string thread_name;
    std::int64_t time = -1;
    std::int64_t weight = -1;
    std::int64_t tid = -1;
    bool switch_on = false;
    std::vector<FrameId> frames;
    int parts = 0;  ///< How many of a frame's address, file and symbol have come.
    bool damaged = false;
    std::uint64_t address = 0;
    std::string file;
  };

  void AddField(std::string_view key, std::string_view value) {
    const auto number = [value] { return ParseInteger(value).value_or(-1); };
    const auto expect_part = [this](int part) {
      record_.damaged |= record_.parts != part;
      record_.parts = (part + 1) % 3;
    };
    if (key == "vaddr_in_file") {
      expect_part(0);
      record_.address = ParseHex(value).value_or(0);
    } else if (key == "file") {
      expect_part(1);
      record_.file = value;
    } else if (key == "symbol") {
      expect_part(2);
      PushFrame(record_.frames, sink_.AddFrame(value, record_.file, record_.address));
    } else if (key == "event_type") {
      record_.event = value;
    } else if (key == "time") {
      record_.damaged |= record_.time >= 0;  // The next record has lost its heading.
      record_.time = number();
    } else if (key == "event_count") {
      record_.weight = number();
    } else if (key == "thread_id") {
      record_.tid = number();
    } else if (key == "thread_name") {
      record_.thread_name = value;
    } else if (key == "switch_on") {
      record_.switch_on = value == "true";
    } else if (key == "trace_offcpu" && value == "true") {
      sink_.ExpectWaits();
    } else if (key == "app_package_name") {
      out_.info().command = value;
    } else if (key == "lost_count") {
      out_.info().lost_samples += std::clamp<std::int64_t>(number(), 0, INT32_MAX);
    }
  }

  void EndRecord() {
    const bool is_sample = record_.kind == "sample:";
    if (!is_sample && record_.kind != "context_switch:") return;
    if (record_.damaged || record_.time < 0 || record_.tid < 0 ||
        (is_sample && (record_.weight < 0 || record_.parts != 0 || record_.frames.empty()))) {
      out_.Skip(ParseError(input_.name(), record_.start,
                           "this record lacks a time, a count, a thread or part of a frame"));
    } else if (is_sample) {
      const ThreadId thread = out_.AddThread({.name = record_.thread_name, .tid = record_.tid});
      sink_.Add({record_.event, record_.time, record_.weight, thread}, record_.frames);
    } else if (record_.switch_on) {
      sink_.AddSwitchIn(record_.tid, record_.time);
    }
  }

  Input& input_;
  LineReader lines_;
  SampleSink& sink_;
  ProfileBuilder& out_;
  Record record_;
};

}  // namespace

bool IsTextReport(std::string_view head) {
  const auto is_heading = [](std::string_view line) {
    return IsAny(Trim(line), {"sample:", "meta_info:"});
  };
  const auto is_field = [](std::string_view line) {
    return StartsWithAny(TrimLeft(line), {"vaddr_in_file: ", "trace_offcpu: "});
  };
  return (HasLine(head, "vaddr_in_file: ", is_field) && HasLine(head, "sample:", is_heading)) ||
         (HasLine(head, "trace_offcpu: ", is_field) && HasLine(head, "meta_info:", is_heading));
}

void ReadTextReport(Input& input, SampleSink& sink, ProfileBuilder& out) {
  TextReport(input, sink, out).Run();
}

}  // namespace fg::simpleperf
