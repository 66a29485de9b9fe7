#include "parsers/perf_script/scanner.h"

#include <algorithm>
#include <array>

#include "base/checked.h"
#include "base/limits.h"
#include "base/text.h"
#include "parsers/perf_script/trailing_fields.h"

namespace fg::perf_script {
namespace {

using Kind = ScannedChunk::Remark::Kind;

/// The program in "# cmdline : /usr/bin/perf record -g -- ./app", if `--` sets it apart.
std::string_view RecordedCommand(std::string_view comment) {
  const std::size_t start = comment.find(" -- ");
  if (!comment.starts_with("# cmdline") || start == std::string_view::npos) return {};
  return Trim(comment.substr(start + 4));
}

}  // namespace

ScannedChunk& Scanner::Scan(std::string_view text, bool unfinished) {
  headers_.ForgetText();
  chunk_.records.clear();
  chunk_.frames.clear();
  chunk_.remarks.clear();
  chunk_.switches_in.clear();
  chunk_.text = text;
  chunk_.command = {};
  chunk_.lost = 0;
  chunk_.lines = 0;
  header_damaged_ = false;
  last_header_ = {};

  std::array<ParsedFrame, LineBatches::kMostLines + 1> known;
  for (LineBatches lines(text); lines.Next();) {
    cache_.FindAll(lines, known);
    const std::size_t count = lines.size();
    known[count] = {};
    const std::uint32_t first_line = chunk_.lines;
    for (std::size_t i = 0; i < count; ++i) {
      if (state_ == State::kInSample) {
        i += AddKnownFrames(&known[i]);
        if (i == count) break;
        if (lines[i].empty() && !shape_.headerless()) {
          state_ = State::kAfterBlank;
          continue;
        }
      }
      chunk_.lines = first_line + i;
      line_in_batch_ = i;
      if (!StartIfLikeLastHeader(lines[i])) ScanLine(lines[i]);
    }
    chunk_.lines = first_line + lines.size();
  }
  if (unfinished) DropIfUnfinished(text);
  EndSample();
  return chunk_;
}

inline std::size_t Scanner::AddKnownFrames(const ParsedFrame* known) {
  // A local vector stays in registers.
  std::vector<ParsedFrame> stack = std::move(stack_);
  std::size_t count = 0;
  for (; known[count].kind != ParsedFrame::Kind::kNotKnown; ++count) stack.push_back(known[count]);
  stack_ = std::move(stack);
  return count;
}

/// Most headers differ from the one before in the digits of their time alone.
inline bool Scanner::StartIfLikeLastHeader(std::string_view line) {
  if (line.size() != last_header_.size() || line.empty()) return false;
  const std::string_view old_time = record_.time;
  const auto start = static_cast<std::size_t>(old_time.data() - last_header_.data());
  const std::size_t end = start + old_time.size();
  if (line.substr(0, start) != last_header_.substr(0, start) ||
      line.substr(end) != last_header_.substr(end)) {
    return false;
  }
  bool is_time = true;
  for (std::size_t i = start; i < end; ++i) {
    is_time &= last_header_[i] == '.' ? line[i] == '.' : IsDigit(line[i]);
  }
  if (!is_time) return false;
  EndSample();
  header_damaged_ = false;
  last_header_ = line;
  record_.time = line.substr(start, old_time.size());
  state_ = State::kInSample;
  return true;
}

void Scanner::ScanLine(std::string_view line) {
  if (TrimRight(line).empty()) {
    if (shape_.headerless()) EndSample();
    if (state_ == State::kInSample) state_ = State::kAfterBlank;
    return;
  }
  if (line.front() != '\t') {
    // Files joined with cat keep their byte-order marks.
    ConsumePrefix(line, "\xEF\xBB\xBF");
    if (const std::optional<HeaderParts> header = shape_.SplitHeader(line)) {
      StartSample(*header, line);
      return;
    }
  }
  const ParsedFrame frame = FindOrParseFrame(line);
  if (frame.kind == ParsedFrame::Kind::kNotKnown) {
    ScanOtherLine(line);
  } else if (state_ == State::kInSample) {
    stack_.push_back(frame);
  } else {
    AddFrameOutOfPlace(frame, line);
  }
}

ParsedFrame Scanner::FindOrParseFrame(std::string_view line) {
  const ParsedFrame known = cache_.Find(line_in_batch_);
  if (known.kind != ParsedFrame::Kind::kNotKnown) return known;
  const std::optional<FrameLine> frame = ParseFrameLine(line);
  if (!frame || (!frame->complete && IsTrailingLine(line))) return {};
  if (!line.starts_with('\t') && !frame->complete) {
    // Prose can start with a word such as "add" or "1", and -F phys_addr prints a bare number.
    const bool has_symbol = !frame->symbol.empty() || Contains(line, "[unknown]");
    if (!line.starts_with(' ') || !has_symbol || ParseSourceLine(line)) {
      return {};
    }
  }
  if (!line.starts_with('\t') && SplitAtTime(line)) return {};
  const ParsedFrame parsed = frames_.Add(*frame);
  cache_.Add(line_in_batch_, parsed);
  return parsed;
}

void Scanner::AddFrameOutOfPlace(const ParsedFrame& frame, std::string_view line) {
  if (state_ == State::kIgnoring && !shape_.headerless()) return;
  if (shape_.headerless()) {
    StartSample({}, line);
  } else if (state_ == State::kBetweenSamples || header_damaged_) {
    EndSample();
    if (!header_damaged_) Report(Kind::kDamage, line, "frames with no sample header above them");
    state_ = State::kIgnoring;
    return;
  } else if (!stack_.empty()) {
    Report(Kind::kJoinedAcrossBlank, line);
  }
  state_ = State::kInSample;
  stack_.push_back(frame);
}

void Scanner::ScanOtherLine(std::string_view line) {
  if (line.starts_with('#')) {
    if (chunk_.command.empty()) chunk_.command = RecordedCommand(line);
    return;
  }
  if (IsPerfMessage(line)) {
    Report(Kind::kPerfMessage, line);
    return;
  }
  if (state_ == State::kIgnoring && (IsSpace(line.front()) || line.front() == '|')) return;
  if (state_ == State::kInSample || state_ == State::kAfterBlank) {
    if (IsTrailingLine(line)) return;
    if (const std::optional<SourceLine> source = ParseSourceLine(line)) {
      ParsedFrame* frame = !stack_.empty() ? &stack_.back()
                           : header_frame_ ? &*header_frame_
                                           : nullptr;
      if (frame != nullptr) *frame = frames_.WithSource(*frame, *source);
      return;
    }
  }
  if (TrimRight(line) == "\ttracing data:") {  // simpleperf's payload, below a whole stack.
    EndSample();
    state_ = State::kIgnoring;
    return;
  }
  if (state_ == State::kInSample && line.starts_with('\t')) {
    Report(Kind::kDamage, line, "a sample with a frame that has no address");
    stack_.clear();
    state_ = State::kIgnoring;
    return;
  }
  Report(Kind::kDamage, line, "neither a sample's header nor a frame");
  header_damaged_ |= state_ != State::kInSample && !shape_.headerless();
}

void Scanner::StartSample(const HeaderParts& parts, std::string_view line) {
  EndSample();
  header_damaged_ = false;
  const ParsedHeader& header = headers_.Add(parts);
  if (header.what.is_side_record || header.what.period_overflows) {
    Accumulate(chunk_.lost, std::max<std::int64_t>(header.what.lost, 0));
    if (Contains(parts.what, "_SWITCH") && Contains(parts.what, " IN")) {
      chunk_.switches_in.push_back({.thread = header.thread, .time = parts.time});
    }
    if (header.what.period_overflows) Report(Kind::kDamage, line, "a period past 63 bits");
    state_ = State::kIgnoring;
    return;
  }
  record_ = {.thread = header.thread,
             .metric = header.metric,
             .weight = header.what.period.value_or(1),
             .time = parts.time};
  last_header_ = parts.time.empty() ? std::string_view() : line;
  header_frame_.reset();
  if (!header.what.frame.empty()) header_frame_ = frames_.Add(*ParseFrameLine(header.what.frame));
  state_ = State::kInSample;
}

void Scanner::EndSample() {
  if (state_ == State::kInSample || state_ == State::kAfterBlank) {
    if (stack_.empty() && header_frame_) stack_.push_back(*header_frame_);
    record_.first_frame = chunk_.frames.size();
    record_.cut = frames_.Resolve(stack_, chunk_.frames);
    if (chunk_.frames.size() == record_.first_frame) chunk_.frames.push_back(frames_.Unknown());
    record_.depth = chunk_.frames.size() - record_.first_frame;
    if (record_.depth > kMaxStackDepth) Report(Kind::kTooDeep, {});
    chunk_.records.push_back(record_);
  }
  stack_.clear();
  state_ = State::kBetweenSamples;
}

void Scanner::DropIfUnfinished(std::string_view text) {
  if (state_ != State::kInSample) return;
  text.remove_suffix(1);
  const std::string_view line = text.substr(text.rfind('\n') + 1);
  const std::optional<HeaderParts> header = shape_.SplitHeader(line);
  const std::optional<FrameLine> frame =
      ParseFrameLine(header ? ParseWhat(header->what).frame : line);
  const bool lacks_module = frame ? !frame->complete : header.has_value();
  if (!shape_.has_modules() || !lacks_module) return;
  --chunk_.lines;
  Report(Kind::kDamage, line, "the input stops in the middle of a sample");
  ++chunk_.lines;
  state_ = State::kIgnoring;
}

void Scanner::Report(Kind kind, std::string_view line, std::string_view problem) {
  chunk_.remarks.push_back({kind, chunk_.lines, problem, line});
}

}  // namespace fg::perf_script
