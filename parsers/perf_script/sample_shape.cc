#include "parsers/perf_script/sample_shape.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "parsers/perf_script/frame_line.h"
#include "parsers/perf_script/trailing_fields.h"

namespace fg::perf_script {
namespace {

/// What the head's lines look like.
struct Census {
  int lines = 0;      ///< Other than blank lines and comments.
  int timed = 0;      ///< Headers with a time.
  int events = 0;     ///< Headers with an event and no time.
  int flat = 0;       ///< Lines with neither that end in a frame.
  int sure_flat = 0;  ///< Those of them that only perf would print.
  int bare_chains = 0;
  int number_chains = 0;   ///< Those of them whose header is only -F addr or the like.
  int numbers_below = 0;   ///< Such lines right below a frame: -F phys_addr.
  int data_addresses = 0;  ///< Headers whose only address is in the column of -F addr.
  int headerless_chains = 0;
  int frames = 0;  ///< Below a header or on it.
  int modules = 0;
  bool has_preamble = false;  ///< Of perf script --header.
};

bool IsPaddedFrame(std::string_view line) {
  constexpr std::size_t kTabAndAddress = 17;
  std::string_view rest = line;
  return line.starts_with('\t') && ParseHex(TakeWord(rest)) &&
         line.size() - rest.size() == kTabAndAddress && !rest.starts_with('\t');
}

std::string_view NextLine(std::string_view text) { return TakeLine(text); }

/// A line of -F srccode, which may hold anything.
bool IsSourceCode(std::string_view line) {
  return line.size() > 1 && line[0] == '|' && IsDigit(line[1]);
}

bool StartsWithNumber(std::string_view line) {
  return line.starts_with(' ') && ParseHex(TakeWord(line));
}

bool HasThreadOrPeriod(const HeaderParts& parts) {
  return ParseWho(parts.who).tid || ParseWhat(parts.what).period;
}

/// Whether a line with no time or event starts with a field that comes after the period.
bool StartsWithPayload(const HeaderParts& bare) {
  return Trim(bare.who).empty() && !ParseWhat(bare.what).period;
}

/// Whether a named address follows the event with one space less than -F ip has in front.
bool IsDataAddress(const What& what) {
  constexpr std::ptrdiff_t kColonSpaceAndAddress = 18;
  if (what.event.empty() || !Contains(what.frame, " ")) return false;
  std::string_view rest = what.frame;
  TakeWord(rest);
  return rest.data() - (what.event.data() + what.event.size()) == kColonSpaceAndAddress;
}

/// Whether the lines so far are perf's usual output and nothing else, so that more would tell no
/// more.
bool IsBeyondDoubt(const Census& census) {
  constexpr int kEnoughLines = 32;
  return census.lines >= kEnoughLines && census.timed > 0 && census.modules == census.frames &&
         census.timed + census.frames == census.lines && census.data_addresses == 0;
}

Census TakeCensus(std::string_view head) {
  constexpr int kLinesToJudge = 300;
  enum class Last { kBlank, kHeader, kFrame, kNumbers, kOther };
  Census census;
  Last last = Last::kBlank;
  bool in_sample = false;
  while (!head.empty() && census.lines < kLinesToJudge && !IsBeyondDoubt(census)) {
    const std::string_view line = TakeLine(head);
    if (Trim(line).empty()) {
      // Text may be double-spaced, so a blank line does not part a header from its frames.
      if (last == Last::kFrame) last = Last::kBlank;
      continue;
    }
    if (IsSourceCode(line)) continue;
    const std::optional<HeaderParts> timed = IsPaddedFrame(line) ? std::nullopt : SplitAtTime(line);
    if (!timed && line.starts_with('#')) {
      census.has_preamble |=
          line.starts_with("# perf version") || line.starts_with("# captured on");
      continue;
    }
    if (IsPerfMessage(line)) continue;
    if (!timed && !IsPaddedFrame(line) && IsTrailingLine(line)) {
      const bool is_number = StartsWithNumber(line);
      census.numbers_below += is_number && last == Last::kFrame ? 1 : 0;
      if (!is_number || last == Last::kFrame) continue;
    }
    ++census.lines;
    const std::optional<FrameLine> frame = ParseFrameLine(line);
    if (IsPaddedFrame(line) || (!timed && in_sample && frame && frame->complete)) {
      ++census.frames;
      census.modules += frame->complete ? 1 : 0;
      census.bare_chains += last == Last::kOther || last == Last::kNumbers ? 1 : 0;
      census.number_chains += last == Last::kNumbers ? 1 : 0;
      census.headerless_chains += last == Last::kBlank ? 1 : 0;
      last = Last::kFrame;
      continue;
    }
    if (!timed && last != Last::kBlank && last != Last::kFrame && ParseSourceLine(line) &&
        census.frames + census.flat > 0) {
      --census.lines;
      continue;
    }
    if (last == Last::kFrame && !timed && line.starts_with("  ") && ParseSourceLine(line)) continue;

    const std::optional<HeaderParts> event = timed ? timed : SplitAtEvent(line);
    const HeaderParts parts = event ? *event : SplitBare(line);
    const What what = ParseWhat(parts.what);
    const bool ends_with_event = timed && !what.event.empty() && TrimRight(line).ends_with(':');
    const bool is_header = event && (HasThreadOrPeriod(*event) || !what.frame.empty() ||
                                     ends_with_event || IsPaddedFrame(NextLine(head)));
    (timed ? census.timed : census.events) += is_header ? 1 : 0;
    (is_header ? census.frames : census.flat) += what.frame.empty() ? 0 : 1;
    const std::optional<FrameLine> only_frame = ParseFrameLine(what.frame);
    census.sure_flat +=
        !is_header && only_frame && (only_frame->complete || Contains(line, " ilen: ")) ? 1 : 0;
    census.data_addresses +=
        is_header && IsDataAddress(what) && !IsPaddedFrame(NextLine(head)) ? 1 : 0;
    in_sample |= is_header;
    last = is_header ? Last::kHeader : StartsWithPayload(parts) ? Last::kNumbers : Last::kOther;
  }
  return census;
}

}  // namespace

SampleShape::SampleShape(std::string_view head) {
  const Census census = TakeCensus(head);
  has_modules_ = 2 * census.modules > census.frames;
  const int untimed_chains = census.bare_chains + census.headerless_chains;
  if (census.timed > 0 || (census.events > 0 && census.events >= census.bare_chains)) {
    headers_ = census.timed > 0 ? Headers::kTime : Headers::kEvent;
    if (2 * census.data_addresses > census.timed + census.events) {
      ambiguity_ =
          "each sample has one address, in the column of -F addr, so its name may be that of "
          "data and not of code; add ip to perf script's -F";
    }
    const bool mostly_headers = 2 * (census.timed + census.events) > census.lines;
    const bool mostly_samples = 2 * (census.timed + census.events + census.frames) > census.lines;
    if (census.frames > 0) {
      confidence_ = census.timed > 0 && mostly_samples ? Confidence::kCertain : Confidence::kLikely;
    } else if (mostly_headers) {
      confidence_ = Confidence::kPossible;
    }
  } else if (untimed_chains > 0) {
    headers_ = census.bare_chains >= census.headerless_chains ? Headers::kBare : Headers::kNone;
    payload_headers_ = headers_ == Headers::kBare && 2 * census.number_chains > census.bare_chains;
    if (payload_headers_ && census.numbers_below > 0) {
      ambiguity_ =
          "a line with one number may start a sample or end one, so too many samples are "
          "counted; add comm or time to perf script's -F";
    }
    confidence_ = Confidence::kLikely;
  } else if (2 * census.flat > census.lines) {
    headers_ = Headers::kFrame;
    confidence_ = 2 * census.sure_flat > census.lines ? Confidence::kLikely : Confidence::kPossible;
  } else if (census.has_preamble && census.lines == 0) {
    confidence_ = Confidence::kLikely;
  }
}

std::optional<HeaderParts> SampleShape::SplitHeader(std::string_view line) const {
  if (line.empty() || line.front() == '\t') return std::nullopt;
  if (IsSourceCode(line)) return std::nullopt;
  if (const auto timed = SplitAtTime(line)) {
    const bool is_comment = line.starts_with("# ");
    return is_comment ? std::nullopt : timed;
  }
  if (line.front() == '#' || Trim(line).empty() || IsPerfMessage(line)) return std::nullopt;
  // A lone number may also be a thread, a period or an address.
  if (IsTrailingLine(line) && !StartsWithNumber(line)) return std::nullopt;
  if (const auto event = SplitAtEvent(line)) {
    const What what = ParseWhat(event->what);
    if (what.is_side_record) return event;
    // A symbol may hold a word that ends in a colon.
    const std::optional<FrameLine> frame = ParseFrameLine(line);
    const bool is_frame = frame && frame->complete && what.frame.empty();
    const bool ends_with_event = TrimRight(line).ends_with(':');
    const bool is_plain = HasThreadOrPeriod(*event) && (ends_with_event || !what.frame.empty());
    const bool fits_layout = headers_ == Headers::kEvent && !is_frame;
    if (is_plain || fits_layout) return event;
  }
  if (headers_ != Headers::kFrame && headers_ != Headers::kBare) return std::nullopt;
  const HeaderParts bare = SplitBare(line);
  if (headers_ == Headers::kFrame) {
    return ParseWhat(bare.what).frame.empty() ? std::nullopt : std::optional(bare);
  }
  // Above a call chain, the command name is not padded.
  const bool starts_sample = StartsWithPayload(bare)
                                 ? payload_headers_
                                 : line.front() != ' ' || ParseWho(bare.who).comm.empty();
  return starts_sample ? std::optional(bare) : std::nullopt;
}

std::size_t SampleShape::LastSampleStart(std::string_view text) const {
  while (text.size() > 1) {
    const std::size_t start = text.rfind('\n', text.size() - 2) + 1;
    const std::string_view line = text.substr(start, text.size() - start - 1);
    if (headerless() ? Trim(line).empty() : SplitHeader(line).has_value()) return start;
    text = text.substr(0, start);
  }
  return 0;
}

bool IsPerfMessage(std::string_view line) {
  constexpr std::array<std::string_view, 18> kOpenings = {"Warning:",
                                                          "WARNING:",
                                                          "Failed to open ",
                                                          "Processed ",
                                                          "Check IO/CPU",
                                                          "no symbols found ",
                                                          "[ perf record:",
                                                          "addr2line",
                                                          "BFD: ",
                                                          "Kernel address ",
                                                          "Check /proc/sys/",
                                                          "Samples in kernel",
                                                          "As no suitable ",
                                                          "If some relocation",
                                                          "can't be resolved",
                                                          "unwind: ",
                                                          "[kernel.kallsyms] with build id",
                                                          "/usr/bin/addr2line"};
  return std::any_of(kOpenings.begin(), kOpenings.end(),
                     [&](std::string_view opening) { return line.starts_with(opening); }) ||
         Contains(line, "continuing without symbols") || Contains(line, " out of order events");
}

}  // namespace fg::perf_script
