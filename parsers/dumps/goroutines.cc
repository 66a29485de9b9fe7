#include "parsers/dumps/goroutines.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/line_reader.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"

namespace fg {
namespace {

/// The "select" of "goroutine 7 [select, 5 minutes]:", which may have more before the bracket.
std::optional<std::string_view> GoroutineState(std::string_view line) {
  line = Trim(line);
  if (TakeWord(line) != "goroutine" || !IsDigits(TakeWord(line)) || !line.ends_with(':')) {
    return std::nullopt;
  }
  TakeUntil(line, '[');
  if (!Contains(line, "]")) return std::nullopt;
  return line.substr(0, std::min(line.find_first_of(",]"), line.find(" labels:")));
}

/// A frame is two lines: the call with its arguments, then an indented "FILE:LINE +0x1d".
class GoroutineReader {
 public:
  GoroutineReader(Input& input, const Detail& detail, ProfileBuilder& out)
      : lines_(input),
        detail_(detail),
        out_(out),
        metric_(out.AddMetric({.name = "goroutine", .unit = "count", .period = 1})) {}

  void Run() {
    for (std::string_view line; lines_.Next(line);) {
      const std::string_view text = Trim(line);
      if (const std::optional<std::string_view> state = GoroutineState(text)) {
        End();
        thread_ = out_.AddThread({.labels = {{"state", std::string(*state)}}});
      } else if (thread_ && !text.empty()) {
        ReadLine(text);
      } else if (call_.empty() && !frames_.empty()) {
        End();
      }
    }
    End();
  }

 private:
  void ReadLine(std::string_view text) {
    if (!call_.empty() && ReadSource(text)) return;
    // What follows these is the stack of another goroutine.
    if (text.starts_with("created by ") || text.starts_with("[originating from ")) return End();
    if (text.starts_with("...") && text.ends_with(" elided...")) {
      cut_ = text == "...additional frames elided...";
      if (!cut_) PushFrame(frames_, AddLabel("[elided]", out_));
    } else if (text.ends_with(')') && Contains(text, "(")) {
      EndCall();
      call_ = text.substr(0, text.rfind('('));
      inlined_ = text.ends_with("(...)");
    }
  }

  bool ReadSource(std::string_view text) {
    Place place{.name = call_, .inlined = inlined_};
    if (!SetSourceLine(text.substr(0, std::min(text.find(" +0x"), text.find(" fp=0x"))), place)) {
      return false;
    }
    PushFrame(frames_, AddPlace(place, detail_, out_));
    call_.clear();
    return true;
  }

  void EndCall() {
    if (call_.empty()) return;
    out_.Skip(
        lines_.ErrorHere(fmt::format("no file and line follow the call of {}", Excerpt(call_))));
    call_.clear();
    cut_ = true;
  }

  void End() {
    EndCall();
    if (thread_) {
      out_.AddSample({.stack = TakeLeafFirstStack(frames_, out_),
                      .thread = *thread_,
                      .metric = metric_,
                      .cut = cut_,
                      .value = 1});
    }
    thread_.reset();
    cut_ = false;
  }

  LineReader lines_;
  Detail detail_;
  ProfileBuilder& out_;
  MetricId metric_;
  std::optional<ThreadId> thread_;  ///< Set within a goroutine's stack.
  std::vector<FrameId> frames_;
  std::string call_;  ///< The function whose second line is to come.
  bool inlined_ = false;
  bool cut_ = false;
};

}  // namespace

Confidence SniffGoroutines(std::string_view head) {
  const bool fits =
      HasLine(head, "goroutine ", [](auto line) { return GoroutineState(line).has_value(); });
  return fits ? Confidence::kLikely : Confidence::kNo;
}

void ParseGoroutines(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  GoroutineReader(input, options.detail, out).Run();
}

}  // namespace fg
