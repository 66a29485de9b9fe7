#include "parsers/dumps/eu_stack.h"

#include <fmt/format.h>

#include <optional>
#include <string>

#include "base/line_reader.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/dumps/backtraces.h"

namespace fg {
namespace {

struct FrameLine {
  bool innermost = false;
  Place place;
};

/// Reads "#2  0x00005561 - 1 main - /opt/app", where all after the address is optional.
std::optional<FrameLine> ParseEuStackFrame(std::string_view text) {
  std::string_view number = TakeWord(text);
  const std::string_view address = TakeWord(text);
  if (!ConsumePrefix(number, "#") || !IsDigits(number) || !address.starts_with("0x")) return {};
  ConsumePrefix(text, " - 1");
  FrameLine frame{.innermost = number == "0", .place = {.file_of_line_only = true}};
  const std::size_t dash = text.find(" - ");
  if (dash != std::string_view::npos) frame.place.module = text.substr(dash + 3);
  frame.place.name = Trim(text.substr(0, dash));
  return frame;
}

std::optional<std::int64_t> ParseTid(std::string_view text) {
  text = Trim(text);
  return ConsumePrefix(text, "TID ") && ConsumeSuffix(text, ":") ? ParseInteger(text)
                                                                 : std::nullopt;
}

/// Reads the lines under a frame, of which one may be "app.c:12:3". The result is in `storage`.
void ReadSourceLine(LineReader& lines, std::string& storage, Place& place) {
  for (std::string_view line; lines.Next(line);) {
    const std::string_view text = Trim(line);
    if (IndentOf(line) == 0 || text.starts_with('#') || ParseTid(text)) return lines.Unread();
    if (text.starts_with('[')) continue;  // The build id.
    storage = text;
    // With a column, the first call takes that for the line.
    if (SetSourceLine(storage, place)) SetSourceLine(place.file, place);
    return;
  }
}

}  // namespace

Confidence SniffEuStack(std::string_view head) {
  const bool fits =
      HasLine(head, "#0 ", [](auto line) { return ParseEuStackFrame(line).has_value(); }) &&
      HasLine(head, "TID ", [](auto line) { return ParseTid(line).has_value(); });
  return fits ? Confidence::kCertain : Confidence::kNo;
}

void ParseEuStack(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  LineReader lines(input);
  Backtraces backtraces(out);
  Thread thread;
  std::string frame_text;
  std::string source_text;
  for (std::string_view line; lines.Next(line);) {
    line = Trim(line);
    if (line.starts_with('#')) {
      if (options.detail.lines) line = frame_text = line;
      std::optional<FrameLine> frame = ParseEuStackFrame(line);
      if (!frame && line.size() > 1 && IsDigit(line[1])) {
        out.Skip(lines.ErrorHere(
            fmt::format("expected a frame, as in `#1  0x4005d6 work`, not {}", Excerpt(line))));
      }
      if (!frame) continue;
      if (frame->innermost) backtraces.End();
      if (options.detail.lines) ReadSourceLine(lines, source_text, frame->place);
      backtraces.Push(AddPlace(frame->place, options.detail, out));
    } else if (const auto tid = ParseTid(line)) {
      thread.tid = tid;
      backtraces.SetThread(thread);
    } else if (ConsumePrefix(line, "PID ")) {
      thread.pid = ParseInteger(TakeWord(line));
    } else if (Contains(line, "eu-stack: ")) {
      backtraces.End(/*cut=*/true);
    }
  }
  backtraces.End();
}

}  // namespace fg
