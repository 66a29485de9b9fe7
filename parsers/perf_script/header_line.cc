#include "parsers/perf_script/header_line.h"

#include <algorithm>

#include "base/text.h"
#include "parsers/perf_script/frame_line.h"
#include "parsers/perf_script/trailing_fields.h"

namespace fg::perf_script {
namespace {

constexpr std::size_t kCommWidth = 16;
constexpr std::size_t kPeriodWidth = 10;
constexpr std::size_t kAddressWidth = 16;
constexpr std::string_view kSideRecord = "PERF_RECORD_";

std::size_t OffsetIn(std::string_view text, std::string_view part) {
  return part.data() - text.data();
}

/// Where the spaces in front of `word`, a part of `text`, begin.
std::size_t FieldStart(std::string_view text, std::string_view word) {
  return TrimRight(text.substr(0, OffsetIn(text, word))).size();
}

/// The width of `word` with its padding, less the space that ends the field before it.
std::size_t FieldWidth(std::string_view text, std::string_view word) {
  const std::size_t start = FieldStart(text, word);
  return OffsetIn(text, word) + word.size() - start - (start == 0 ? 0 : 1);
}

std::string_view LastWord(std::string_view text) { return TakeLastWord(text); }

bool IsCpu(std::string_view word) {
  return ConsumePrefix(word, "[") && ConsumeSuffix(word, "]") && word.size() >= 3 &&
         ParseInteger(word).has_value();
}

bool IsIds(std::string_view word) {
  const bool is_pair = Contains(word, "/");
  return ParseInteger(TakeUntil(word, '/')) && (!is_pair || ParseInteger(word));
}

bool IsMode(std::string_view word) {
  return !word.empty() && word.size() <= 3 &&
         word.find_first_not_of("KUHGgMESp") == std::string_view::npos;
}

/// Removes the `2024-02-29 12:00:00.000001` of -F tod.
void DropTimeOfDay(std::string_view& who) {
  std::string_view rest = who;
  const std::string_view clock = TakeLastWord(rest);
  const std::string_view date = TakeLastWord(rest);
  const bool is_clock = clock.size() >= 8 && clock[2] == ':' && clock[5] == ':';
  if (is_clock && date.size() == 10 && date[4] == '-' && IsDigits(date.substr(0, 4))) who = rest;
}

/// Removes the `VM: 1234 VCPU:001 ` of -F machine_pid,vcpu.
std::string_view WithoutGuest(std::string_view line) {
  for (const std::string_view label : {"VM:", "VCPU:"}) {
    std::string_view rest = line;
    if (ConsumePrefix(rest, label) && IsDigits(TakeWord(rest)) && ConsumePrefix(rest, " ")) {
      line = rest;
    }
  }
  return line;
}

/// Where the period starts, if `fields` ends in one and not in a thread's id; else its size.
std::size_t FindTrailingPeriod(std::string_view fields) {
  std::string_view before = fields;
  const std::string_view last = TakeLastWord(before);
  if (!IsDigits(last)) return fields.size();
  const std::string_view previous = LastWord(before);
  const bool follows_ids = IsCpu(previous) || (IsIds(previous) && Contains(previous, "/"));
  return follows_ids || FieldWidth(fields, last) >= kPeriodWidth ? OffsetIn(fields, last)
                                                                 : fields.size();
}

/// The spaces that perf puts after `word` to fill its field, where that is aligned to the left.
std::size_t PaddingAfter(std::string_view text, std::string_view word) {
  constexpr std::size_t kModeWidth = 5;
  constexpr std::size_t kWidestId = 7;
  if (IsMode(word)) return kModeWidth - word.size();
  if (!IsIds(word) || !Contains(word, "/")) return 0;
  const std::size_t id_width = std::min(FieldWidth(text, TakeUntil(word, '/')), kWidestId);
  return id_width - std::min(id_width, word.size());
}

bool IsDateOrClock(std::string_view word) {
  return word.size() >= 8 && IsDigit(word[0]) && (word[2] == ':' || word[4] == '-');
}

/// Where PERIOD, or the first of the later fields, starts in `fields`, which has no time or event.
std::size_t EndOfWho(std::string_view fields) {
  constexpr std::size_t kNarrowestId = 5;
  constexpr std::size_t kShortestAddress = 8;  // Command names such as "dd" are hex too.
  std::string_view previous;
  bool after_ids = false;
  std::string_view rest = WithoutGuest(fields);
  for (std::string_view word = TakeWord(rest); !word.empty(); word = TakeWord(rest)) {
    const bool is_first = previous.empty();
    const std::size_t padding = after_ids ? PaddingAfter(fields, previous) : 0;
    const std::size_t padded = FieldWidth(fields, word);
    const std::size_t width = padded - std::min(padded, padding);
    const bool is_number = IsDigits(word);
    // addr, data_src, weight and the latencies are as wide as an address.
    if (width >= kAddressWidth && ParseHex(word) &&
        (!is_first || is_number || width > kCommWidth || word.size() >= kShortestAddress)) {
      return FieldStart(fields, word);
    }
    const bool follows_ids = IsCpu(previous) || (IsIds(previous) && Contains(previous, "/"));
    if (is_number && (follows_ids || width >= kPeriodWidth)) return OffsetIn(fields, word);
    const bool is_who = IsIds(word) || IsCpu(word) || IsMode(word) || IsDateOrClock(word);
    if (!is_first && !is_who && (after_ids || width > word.size())) return FieldStart(fields, word);
    after_ids |= IsCpu(word) || (IsIds(word) && padded >= kNarrowestId);
    previous = word;
  }
  return fields.size();
}

/// The frame at the end of a line: it starts at the last hex number that is padded like an address,
/// since payloads and data addresses come before it. `from` is where to start looking.
std::string_view FindFrame(std::string_view text, std::size_t from = 0) {
  text = WithoutTrailingFields(text);
  if (from >= text.size()) return {};
  for (std::string_view rest = text.substr(from); !TrimRight(rest).empty();) {
    const std::string_view word = TakeLastWord(rest);
    if (ParseHex(word) && FieldWidth(text, word) >= kAddressWidth) {
      return text.substr(OffsetIn(text, word));
    }
  }
  // Text that was pasted may have lost its padding.
  const std::optional<FrameLine> frame = ParseFrameLine(text.substr(from));
  return frame && frame->complete ? TrimLeft(text.substr(from)) : std::string_view();
}

bool IsEvent(std::string_view word) { return word.size() > 1 && word.ends_with(':'); }

/// As TakeWord, but takes all of "raw 0x1c2:", perf's name for a raw event that has no stored one.
std::string_view TakeField(std::string_view& text) {
  const std::string_view first = TakeWord(text);
  if (first != "raw") return first;
  std::string_view rest = text;
  const std::string_view code = TakeWord(rest);
  if (!code.starts_with("0x") || !IsEvent(code)) return first;
  text = rest;
  return {first.data(), code.data() + code.size()};
}

}  // namespace

std::optional<HeaderParts> SplitAtTime(std::string_view line) {
  constexpr std::size_t kFewestDecimals = 3;
  std::optional<HeaderParts> coarse;
  for (std::size_t colon = line.find(':'); colon != std::string_view::npos;
       colon = line.find(':', colon + 1)) {
    if (colon + 1 < line.size() && !IsSpace(line[colon + 1])) continue;
    std::size_t start = colon;
    while (start > 0 && IsDigit(line[start - 1])) --start;
    if (start == colon || start < 2 || line[start - 1] != '.' || !IsDigit(line[start - 2]))
      continue;
    const std::size_t decimals = colon - start;
    for (--start; start > 0 && IsDigit(line[start - 1]);) --start;
    if (start > 0 && !IsSpace(line[start - 1])) continue;
    const HeaderParts parts{line.substr(0, start), line.substr(start, colon - start),
                            line.substr(colon + 1)};
    if (decimals >= kFewestDecimals) return parts;
    // perf prints six or nine, so this may be part of a command name, as in "v1.2: io".
    const std::string_view previous = LastWord(parts.who);
    if (!coarse && (IsIds(previous) || IsCpu(previous))) coarse = parts;
  }
  return coarse;
}

std::optional<HeaderParts> SplitAtEvent(std::string_view line) {
  std::string_view event;
  std::string_view rest = WithoutGuest(WithoutTrailingFields(line));
  std::string_view previous;
  for (std::string_view word = TakeField(rest); !word.empty(); word = TakeField(rest)) {
    if (word.starts_with(kSideRecord) || IsEvent(word)) {
      event = word;
      // One that ends within the command's field may be part of its name.
      const bool past_comm = OffsetIn(TrimLeft(line), word) + word.size() >= kCommWidth;
      if (past_comm || IsIds(previous) || IsCpu(previous)) break;
    }
    previous = word;
  }
  if (event.empty()) return std::nullopt;
  const std::size_t cut = FindTrailingPeriod(line.substr(0, OffsetIn(line, event)));
  return HeaderParts{.who = line.substr(0, cut), .what = line.substr(cut)};
}

HeaderParts SplitBare(std::string_view line) {
  // Text that was pasted may have lost the padding of the address that it starts with.
  const bool is_frame = FindFrame(line).data() == TrimLeft(line).data();
  const std::size_t cut = is_frame ? 0 : EndOfWho(WithoutTrailingFields(line));
  return {.who = line.substr(0, cut), .what = line.substr(cut)};
}

Who ParseWho(std::string_view who) {
  who = WithoutGuest(who);
  DropTimeOfDay(who);
  std::string_view rest = who;
  const bool is_padded = who.ends_with("   ");
  if (IsMode(TakeLastWord(rest)) && (is_padded || IsCpu(LastWord(rest)) || IsIds(LastWord(rest)))) {
    who = rest;
  }
  if (IsCpu(LastWord(who))) TakeLastWord(who);
  Who parsed;
  if (IsIds(LastWord(who))) {
    std::string_view ids = TakeLastWord(who);
    if (Contains(ids, "/")) parsed.pid = ParseInteger(TakeUntil(ids, '/'));
    parsed.tid = ParseInteger(ids);
  }
  parsed.comm = Trim(who);
  return parsed;
}

What ParseWhat(std::string_view what) {
  What parsed;
  std::string_view rest = what;
  std::string_view word = TakeField(rest);
  std::size_t used = 0;
  if (IsDigits(word)) {
    std::string_view after = rest;
    const std::string_view next = TakeField(after);
    if (IsEvent(next) || OffsetIn(what, rest) < kAddressWidth) {
      parsed.period = ParseInteger(word);
      parsed.period_overflows = !parsed.period;
      used = OffsetIn(what, rest);
      word = next;
      rest = after;
    }
  }
  if (word.starts_with(kSideRecord) || word == "metric:") {
    parsed.is_side_record = true;
    if (word == "PERF_RECORD_LOST") parsed.lost = ParseInteger(LastWord(rest)).value_or(0);
    return parsed;
  }
  if (IsEvent(word)) {
    parsed.event = word.substr(0, word.size() - 1);
    used = OffsetIn(what, rest);
  }
  parsed.frame = FindFrame(what, used);
  return parsed;
}

}  // namespace fg::perf_script
