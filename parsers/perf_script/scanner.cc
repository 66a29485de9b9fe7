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

static_assert(kChunkPadding >= LineBatches::kPaddingBytes);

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
  chunk_.remarks.clear();
  chunk_.switches_in.clear();
  chunk_.text = text;
  chunk_.command = {};
  chunk_.lost = 0;
  chunk_.lines = 0;
  header_damaged_ = false;
  first_frame_ = frame_count_ = 0;

  std::array<ParsedFrame, LineBatches::kMostLines + 1> known;
  for (LineBatches lines(text); lines.Next();) {
    const std::size_t count = lines.size();
    cache_.FindAll({lines.hashes(), count}, known.data());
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
      line_hash_ = lines.hashes()[i];
      if (!StartIfLikeRecentHeader(lines[i])) ScanLine(lines[i]);
    }
    chunk_.lines = first_line + lines.size();
  }
  if (unfinished) DropIfUnfinished(text);
  EndSample();
  frames_.Translate(std::span(stacks_).first(frame_count_), chunk_.frames);
  return chunk_;
}

inline std::size_t Scanner::AddKnownFrames(const ParsedFrame* known) {
  if (frame_count_ + LineBatches::kMostLines > stacks_.size()) {
    stacks_.resize(2 * frame_count_ + LineBatches::kMostLines);
  }
  ParsedFrame* const next = &stacks_[frame_count_];
  std::size_t count = 0;
  for (; known[count].kind == ParsedFrame::Kind::kPlain; ++count) next[count] = known[count];
  for (; known[count].kind != ParsedFrame::Kind::kNotKnown; ++count) {
    next[count] = known[count];
    all_plain_ = false;
  }
  frame_count_ += count;
  return count;
}

void Scanner::AddFrame(ParsedFrame frame) {
  const std::array<ParsedFrame, 2> alone = {frame};
  AddKnownFrames(alone.data());
}

inline bool Scanner::StartIfLikeRecentHeader(std::string_view line) {
  std::string_view time;
  const Header* const header = recent_headers_.Find(line, time);
  if (header == nullptr) return false;
  EndSample();
  header_damaged_ = false;
  header_ = *header;
  time_ = time;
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
    AddFrame(frame);
  } else {
    AddFrameOutOfPlace(frame, line);
  }
}

ParsedFrame Scanner::FindOrParseFrame(std::string_view line) {
  const ParsedFrame known = cache_.Find(line_hash_);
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
  cache_.Add(line_hash_, parsed);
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
  } else if (HasFrames()) {
    Report(Kind::kJoinedAcrossBlank, line);
  }
  state_ = State::kInSample;
  AddFrame(frame);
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
      ParsedFrame* frame = HasFrames()     ? &stacks_[frame_count_ - 1]
                           : header_.frame ? &*header_.frame
                                           : nullptr;
      if (frame != nullptr) *frame = frames_.WithSource(*frame, *source);
      all_plain_ &= !source->inlined;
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
  header_ = {
      {.thread = header.thread, .metric = header.metric, .weight = header.what.period.value_or(1)}};
  if (!header.what.frame.empty()) header_.frame = frames_.Add(*ParseFrameLine(header.what.frame));
  time_ = parts.time;
  recent_headers_.Add(line, time_, header_);
  state_ = State::kInSample;
}

inline void Scanner::EndSample() {
  if (state_ == State::kInSample || state_ == State::kAfterBlank) {
    ScannedChunk::Record& record = chunk_.records.emplace_back(header_.record);
    if (!HasFrames() && header_.frame) AddFrame(*header_.frame);
    if (!all_plain_ || !HasFrames()) ResolveFrames(record);
    record.time = time_;
    record.first_frame = first_frame_;
    record.depth = frame_count_ - first_frame_;
    if (record.depth > kMaxStackDepth) Report(Kind::kTooDeep, {});
    first_frame_ = frame_count_;
  }
  frame_count_ = first_frame_;
  all_plain_ = true;
  state_ = State::kBetweenSamples;
}

void Scanner::ResolveFrames(ScannedChunk::Record& record) {
  resolved_.clear();
  record.cut =
      frames_.Resolve(std::span(stacks_).first(frame_count_).subspan(first_frame_), resolved_);
  if (resolved_.empty()) resolved_.push_back(frames_.Unknown());
  frame_count_ = first_frame_ + resolved_.size();
  if (frame_count_ > stacks_.size()) stacks_.resize(2 * frame_count_);
  for (std::size_t i = 0; i < resolved_.size(); ++i)
    stacks_[frame_count_ - 1 - i].frame = resolved_[i];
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
