#include "parsers/dumps/bpftrace.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/line_reader.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/common/text_cache.h"
#include "parsers/dumps/backtraces.h"

namespace fg {
namespace {

/// Removes "@name[" from the start of a map's entry, and returns "@name".
std::optional<std::string_view> TakeMapName(std::string_view& text) {
  if (!text.starts_with('@')) return std::nullopt;
  std::size_t end = 1;
  while (end < text.size() && (IsLetter(text[end]) || IsDigit(text[end]) || text[end] == '_'))
    ++end;
  if (!text.substr(end).starts_with('[')) return std::nullopt;
  return TakeUntil(text, '[');
}

/// Removes the "@/src/app.c:14" that a frame ends with if the program has debug information.
void TakeSourceLine(std::string_view& text, Place& place) {
  // A path may hold "@" too, and so may a symbol's version, which comes before its offset.
  for (std::size_t at = text.find('@'); at != std::string_view::npos; at = text.find('@', at + 1)) {
    const bool follows_name = place.inlined || (at > 0 && IsDigit(text[at - 1]));
    if (!follows_name) continue;
    if (SetSourceLine(text.substr(at + 1), place)) text = text.substr(0, at);
    return;
  }
}

/// Reads "read+79", "[inlined] get@app.c:14", or "7f3a20 read+79 (/lib/libc.so.6)" in perf mode.
Place ParseFrame(std::string_view text) {
  Place place{.inlined = ConsumePrefix(text, "[inlined] "), .file_of_line_only = true};
  TakeSourceLine(text, place);
  std::string_view rest = text;
  const std::size_t open = text.rfind(" (");
  if (ParseHex(TakeWord(rest)) && !rest.empty()) {
    if (text.ends_with(')') && open > text.size() - rest.size() && open != std::string_view::npos) {
      place.module = text.substr(open + 2, text.size() - open - 3);
      rest.remove_suffix(text.size() - open);
    }
    text = Trim(rest);
  }
  place.inlined |= place.module == "inlined";
  if (place.module == "[unknown]" || place.module == "inlined") place.module = {};
  place.name = SymbolOf(text);
  return place;
}

class BpftraceReader {
 public:
  BpftraceReader(Input& input, const Detail& detail, ProfileBuilder& out)
      : lines_(input), detail_(detail), out_(out) {}

  void Run() {
    for (std::string_view line; lines_.Next(line);) {
      line = Trim(line);
      if (line.empty()) continue;
      if (const auto name = TakeMapName(line)) {
        SkipOpenEntry();
        map_ = *name;
        ReadKeys(line);
      } else if (map_.empty()) {
        if (line.starts_with("Lost ") && line.ends_with(" events")) CountLost(line);
      } else if (line.front() == ',' || line.front() == ']') {
        ReadKeys(line);
      } else if (line == "<unwind failure>") {
        cut_ = true;
      } else {
        PushFrame(frames_,
                  cache_.Get(line, [&] { return AddPlace(ParseFrame(line), detail_, out_); }));
      }
    }
    SkipOpenEntry();
  }

 private:
  /// Reads a line between stacks: other keys, and perhaps the closing "]: 12".
  void ReadKeys(std::string_view text) {
    OrderStacks();
    const std::size_t close = text.rfind("]:");
    for (std::string_view keys = text.substr(0, close); !keys.empty();) {
      const std::string_view key = Trim(TakeUntil(keys, ','));
      if (!key.empty()) PushFrame(labels_, AddLabel(key, out_));
    }
    if (close == std::string_view::npos) return;
    const std::string_view written = Trim(text.substr(close + 2));
    if (const auto value = ParseInteger(written); value && *value >= 0) {
      AddEntry(*value);
    } else {
      out_.Skip(lines_.ErrorHere(fmt::format(
          "{} holds no count or sum of zero or more; histograms cannot be drawn", map_)));
    }
    Reset();
  }

  /// An entry lists `kstack, ustack` leaf first. With `ustack, kstack`, the two must be swapped.
  void OrderStacks() {
    if (stack_start_ > 0 && stack_start_ < frames_.size() && IsEntry(frames_.back())) {
      std::rotate(frames_.begin(), frames_.begin() + stack_start_, frames_.end());
    }
    stack_start_ = frames_.size();
  }

  bool IsEntry(FrameId frame) const {
    const Profile& profile = out_.profile();
    const std::string& name = profile.functions[profile.frames[frame].function].name;
    return IsKernelEntry(name) || name.starts_with("asm_");
  }

  void AddEntry(std::int64_t value) {
    const MetricId metric = out_.AddMetric({.name = map_, .unit = "count"});
    if (!frames_.empty() && !std::exchange(seen_stack_, true)) out_.info().default_metric = metric;
    frames_.insert(frames_.end(), labels_.rbegin(), labels_.rend());
    out_.AddSample({.stack = TakeLeafFirstStack(frames_, out_),
                    .metric = metric,
                    .cut = cut_,
                    .value = value});
  }

  void CountLost(std::string_view line) {
    TakeWord(line);
    const std::int64_t lost = ParseInteger(TakeWord(line)).value_or(0);
    Accumulate(out_.info().lost_samples, std::max<std::int64_t>(lost, 0));
  }

  void SkipOpenEntry() {
    if (!map_.empty()) out_.Skip(lines_.ErrorHere(fmt::format("an entry of {} has no end", map_)));
    Reset();
  }

  void Reset() {
    map_.clear();
    frames_.clear();
    labels_.clear();
    stack_start_ = 0;
    cut_ = false;
  }

  LineReader lines_;
  Detail detail_;
  ProfileBuilder& out_;
  TextCache<FrameId> cache_;
  std::string map_;  ///< Empty between entries.
  std::vector<FrameId> frames_;
  std::vector<FrameId> labels_;
  std::size_t stack_start_ = 0;  ///< Where the stack that is being read starts in `frames_`.
  bool seen_stack_ = false;
  bool cut_ = false;
};

bool StartsEntry(std::string_view line) {
  line = Trim(line);
  return TakeMapName(line) && (line.empty() || line.ends_with(',') || Contains(line, "]: "));
}

}  // namespace

Confidence SniffBpftrace(std::string_view head) {
  return HasLine(head, "@", StartsEntry) ? Confidence::kCertain : Confidence::kNo;
}

void ParseBpftrace(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  BpftraceReader(input, options.detail, out).Run();
}

}  // namespace fg
