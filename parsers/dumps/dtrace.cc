#include "parsers/dumps/dtrace.h"

#include <optional>
#include <vector>

#include "base/line_reader.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/common/text_cache.h"

namespace fg {
namespace {

/// DTrace indents plain keys this far, and frames further.
constexpr std::size_t kKeyIndent = 2;

/// Whether this is the line that names a probe as it fires: "  8  35077    :tick-60s".
bool IsProbeLine(std::string_view text) {
  const std::string_view cpu = TakeWord(text);
  const std::string_view probe_id = TakeWord(text);
  return IsDigits(cpu) && IsDigits(probe_id) && Contains(TakeWord(text), ":");
}

bool IsProbeHeading(std::string_view text) {
  return TakeWord(text) == "CPU" && TakeWord(text) == "ID" && TakeWord(text) == "FUNCTION:NAME";
}

/// Whether this has the form "  libc.so.1`read+0x15".
bool IsFrameLine(std::string_view line) {
  if (IndentOf(line) == 0) return false;
  const std::string_view module = TrimLeft(TakeUntil(line, '`'));
  return !module.empty() && !line.empty() &&
         module.find_first_of(" ;(") == std::string_view::npos && !Contains(line, "`");
}

class DtraceReader {
 public:
  DtraceReader(Input& input, ProfileBuilder& out)
      : lines_(input), out_(out), metric_(out.AddMetric({.name = "weight", .unit = "count"})) {}

  void Run() {
    for (std::string_view line; lines_.Next(line);) {
      const std::string_view text = Trim(line);
      const std::size_t indent = IndentOf(line);
      if (text.empty()) {
        if (frames_.empty()) labels_.clear();
      } else if (indent == 0 || IsProbeLine(text)) {
        SkipOpenEntry();
      } else if (IsDigits(text)) {
        EndEntry(text);
      } else if (text.starts_with("0x") || Contains(text, "`")) {
        ReadFrame(text);
      } else if (Contains(text, "- Distribution -") || Contains(text, " |")) {
        SkipOpenEntry();
      } else if (indent > kKeyIndent) {
        ReadFrame(text);  // jstack() prints Java's frames with no module.
      } else {
        ReadKeys(text);
      }
    }
    SkipOpenEntry();
  }

 private:
  void ReadFrame(std::string_view text) {
    if (Contains(text, "->") && !Contains(text, "operator")) return ReadInlinedFrames(text);
    PushFrame(frames_, cache_.Get(text, [&] { return AddPlace(PlaceOf(text), {}, out_); }));
  }

  /// Java agents write a method with those inlined into it as "outer->inner".
  void ReadInlinedFrames(std::string_view text) {
    const Place whole = PlaceOf(text);
    for (std::string_view rest = whole.name; !rest.empty();) {
      const std::size_t arrow = rest.rfind("->");
      const bool inlined = arrow != std::string_view::npos;
      const std::string_view name = rest.substr(inlined ? arrow + 2 : 0);
      PushFrame(frames_,
                AddPlace({.name = name, .module = whole.module, .inlined = inlined}, {}, out_));
      rest = rest.substr(0, inlined ? arrow : 0);
    }
  }

  static Place PlaceOf(std::string_view text) {
    Place place;
    if (Contains(text, "`")) place.module = TakeUntil(text, '`');
    place.name = SymbolOf(text);
    return place;
  }

  /// Keys that follow a stack share their line with the value.
  void ReadKeys(std::string_view text) {
    std::string_view keys = text;
    const std::string_view value = TakeLastWord(keys);
    const bool ends_entry = !frames_.empty() && IsDigits(value);
    keys = ends_entry ? Trim(keys) : text;
    while (!keys.empty()) {
      const std::string_view key = keys.substr(0, keys.find("  "));
      PushFrame(labels_, AddLabel(key, out_));
      keys = TrimLeft(keys.substr(key.size()));
    }
    if (ends_entry) EndEntry(value);
  }

  void EndEntry(std::string_view written) {
    const std::optional<std::int64_t> value = ParseInteger(written);
    if (!value) return SkipOpenEntry();
    frames_.insert(frames_.end(), labels_.rbegin(), labels_.rend());
    labels_.clear();
    out_.AddSample(
        {.stack = TakeLeafFirstStack(frames_, out_), .metric = metric_, .value = *value});
  }

  void SkipOpenEntry() {
    if (!frames_.empty()) out_.Skip(lines_.ErrorHere("no count or sum follows the stack above"));
    frames_.clear();
    labels_.clear();
  }

  LineReader lines_;
  ProfileBuilder& out_;
  MetricId metric_;
  TextCache<FrameId> cache_;
  std::vector<FrameId> frames_;
  std::vector<FrameId> labels_;
};

}  // namespace

Confidence SniffDtrace(std::string_view head) {
  if (HasLine(head, "FUNCTION:NAME", IsProbeHeading)) return Confidence::kCertain;
  const bool fits = HasLine(head, "`", IsFrameLine) && HasLine(head, " ", [](auto line) {
                      return IndentOf(line) > 0 && IsDigits(TakeLastWord(line));
                    });
  return fits ? Confidence::kLikely : Confidence::kNo;
}

void ParseDtrace(Input& input, const ParseOptions&, ProfileBuilder& out) {
  DtraceReader(input, out).Run();
}

}  // namespace fg
