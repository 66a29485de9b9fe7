#include "parsers/dumps/bcc.h"

#include <fmt/format.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/line_reader.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/common/text_cache.h"

namespace fg {
namespace {

/// Some versions print Python's spelling of bytes: b'read'.
std::string_view WithoutBytesQuotes(std::string_view text) {
  std::string_view inner = text;
  return ConsumePrefix(inner, "b'") && ConsumeSuffix(inner, "'") ? inner : text;
}

/// Reads the line below a stack: a dash, padding, and "nginx (4100)".
std::optional<Thread> ParseBccProcess(std::string_view line) {
  line = Trim(line);
  if (!ConsumePrefix(line, "-  ") || !ConsumeSuffix(line, ")")) return std::nullopt;
  const std::size_t open = line.rfind(" (");
  if (open == std::string_view::npos) return std::nullopt;
  const std::optional<std::int64_t> pid = ParseInteger(line.substr(open + 2));
  if (!pid) return std::nullopt;
  return Thread{.name = std::string(WithoutBytesQuotes(Trim(line.substr(0, open)))), .pid = pid};
}

/// The metric that a tool's first line announces.
std::optional<Metric> ParseBccBanner(std::string_view line) {
  if (line.starts_with("Sampling ") && Contains(line, " stack")) {
    return Metric{.name = "samples", .unit = "samples", .sampled = true, .kind = MetricKind::kCpu};
  }
  if (!line.starts_with("Tracing off-CPU time (us)")) return std::nullopt;
  return Metric{.name = "offcpu-time", .unit = "microseconds", .kind = MetricKind::kWait};
}

class BccReader {
 public:
  BccReader(Input& input, ProfileBuilder& out) : lines_(input), out_(out) {}

  void Run() {
    for (std::string_view line; lines_.Next(line);) {
      ConsumePrefix(line, "^C");
      const std::string_view text = Trim(line);
      if (text.empty() || text == "--") continue;  // The second parts kernel from user frames.
      if (thread_ && IsDigits(text)) {
        EndEntry(text);
      } else if (IndentOf(line) == 0) {
        SkipOpenEntry();
        ReadRemark(text);
      } else {
        if (thread_) SkipOpenEntry();
        thread_ = ParseBccProcess(text);
        if (!thread_) ReadFrame(text);
      }
    }
    SkipOpenEntry();
    out_.info().thread_roots = true;
  }

 private:
  void ReadRemark(std::string_view text) {
    if (const std::optional<Metric> metric = ParseBccBanner(text)) {
      metric_ = *metric;
    } else {
      const bool lost_stacks = text.starts_with("WARNING: ") && Contains(text, " stack traces ");
      if (!lost_stacks && std::exchange(quoted_, true)) return;
      out_.Report(lost_stacks ? DiagnosticCode::kLostCallers : DiagnosticCode::kProfilerMessage,
                  lines_.ErrorHere(fmt::format("{} is no part of a stack", Excerpt(text))));
    }
  }

  void ReadFrame(std::string_view text) {
    PushFrame(frames_, cache_.Get(text, [&] {
      constexpr std::size_t kAddressDigits = 16;
      // Early versions print each frame's address first.
      std::string_view name = text;
      const std::string_view first = TakeWord(name);
      const bool has_address = first.size() >= kAddressDigits / 4 && ParseHex(first) &&
                               (first.size() == kAddressDigits || name.starts_with("  "));
      name = SymbolOf(WithoutBytesQuotes(has_address ? TrimLeft(name) : text));
      return AddPlace({.name = name == "[unknown]" ? "" : name}, {}, out_);
    }));
  }

  void EndEntry(std::string_view written) {
    const std::optional<std::int64_t> value = ParseInteger(written);
    if (!value) return SkipOpenEntry();
    out_.AddSample({.stack = TakeLeafFirstStack(frames_, out_),
                    .thread = out_.AddThread(*thread_),
                    .metric = out_.AddMetric(metric_),
                    .value = *value,
                    .count = metric_.sampled ? *value : 0});
    thread_.reset();
  }

  void SkipOpenEntry() {
    if (!frames_.empty() || thread_)
      out_.Skip(lines_.ErrorHere("no number follows the stack above"));
    frames_.clear();
    thread_.reset();
  }

  LineReader lines_;
  ProfileBuilder& out_;
  Metric metric_{.name = "weight", .unit = "count"};
  TextCache<FrameId> cache_;
  std::vector<FrameId> frames_;
  std::optional<Thread> thread_;
  bool quoted_ = false;
};

}  // namespace

Confidence SniffBcc(std::string_view head) {
  const bool fits = HasLine(head, "-               ",
                            [](auto line) { return ParseBccProcess(line).has_value(); });
  return fits ? Confidence::kCertain : Confidence::kNo;
}

void ParseBcc(Input& input, const ParseOptions&, ProfileBuilder& out) {
  BccReader(input, out).Run();
}

}  // namespace fg
