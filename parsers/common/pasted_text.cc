#include "parsers/common/pasted_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>

#include "base/text.h"
#include "model/units.h"
#include "parsers/common/log_prefixes.h"

namespace fg {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

/// Removes what follows ESC in one of ECMA-48's sequences, but never the end of a line.
void SkipEscapeSequence(std::string_view& text) {
  // A title, a link or Buildkite's time, which BEL or another sequence ends.
  if (ConsumePrefix(text, "]") || ConsumePrefix(text, "_")) {
    text.remove_prefix(std::min(text.find_first_of("\a\x1b\n"), text.size()));
    ConsumePrefix(text, "\a");
    return;
  }
  const char first_final = ConsumePrefix(text, "[") ? '@' : '0';
  while (!text.empty() && text.front() >= ' ' && text.front() < first_final) text.remove_prefix(1);
  if (!text.empty() && text.front() >= first_final && text.front() <= '~') text.remove_prefix(1);
}

/// Changes `text` in place, as the result is never longer.
void RemoveDecoration(std::string& text, bool no_break_spaces) {
  std::size_t size = 0;
  for (std::string_view rest = text; !rest.empty();) {
    if (ConsumePrefix(rest, "\x1b")) {
      SkipEscapeSequence(rest);
    } else if (no_break_spaces && ConsumePrefix(rest, kNoBreakSpace)) {
      text[size++] = ' ';
    } else {
      text[size++] = rest.front();
      rest.remove_prefix(1);
    }
  }
  text.resize(size);
}

bool HasColour(std::string_view text) {
  for (TakeUntil(text, '\x1b'); !text.empty(); TakeUntil(text, '\x1b')) {
    if (text.starts_with("_bk;")) return true;
    if (!ConsumePrefix(text, "[")) continue;
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;:"), text.size()));
    if (text.starts_with('m') || text.starts_with('K')) return true;
  }
  return false;
}

bool IsBinaryData(std::string_view head) {
  return std::ranges::any_of(head, [](char c) { return static_cast<unsigned char>(c) < '\a'; });
}

bool IsOneOf(const Parser* parser, std::initializer_list<std::string_view> names) {
  return parser != nullptr && std::ranges::count(names, parser->name) > 0;
}

std::vector<LogLine> LinesOf(std::string_view text) {
  std::vector<LogLine> lines;
  while (!text.empty()) lines.push_back({.text = TakeLine(text)});
  return lines;
}

struct LogSource {
  std::string text;
  std::int64_t lines = 0;
  const Parser* parser = nullptr;
  Confidence confidence = Confidence::kNo;
};

void AppendLine(const LogLine& line, std::string& text) {
  if (line.continues && !text.empty()) text.pop_back();
  text.append(line.text).push_back('\n');
}

/// The lines of several services are mixed in a log. Gives, one service after another, those of
/// the services that wrote a profile.
std::string JoinProfiles(const std::vector<LogLine>& lines, const std::string& name,
                         ParserTable parsers, std::optional<Diagnostic>& left_out) {
  std::map<std::string_view, LogSource> sources;
  LogSource* source = nullptr;
  for (const LogLine& line : lines) {
    if (source == nullptr || !line.continues) source = &sources[line.source];
    AppendLine(line, source->text);
    source->lines += Trim(line.text).empty() ? 0 : 1;
  }
  if (sources.size() == 1) return std::move(source->text);

  const LogSource* surest = nullptr;
  for (auto& [key, each] : sources) {
    const std::string_view head = std::string_view(each.text).substr(0, kSniffBytes);
    each.parser = DetectParser(head, parsers);
    if (each.parser != nullptr) each.confidence = each.parser->sniff(head);
    if (surest == nullptr ||
        std::pair(each.confidence, each.lines) > std::pair(surest->confidence, surest->lines)) {
      surest = &each;
    }
  }
  std::string text;
  std::int64_t other_lines = 0;
  std::string_view other;
  for (const auto& [key, each] : sources) {
    if (each.parser == surest->parser &&
        each.confidence >= std::min(surest->confidence, Confidence::kLikely)) {
      text += each.text;
    } else {
      other_lines += each.lines;
      if (other.empty()) other = key;
    }
  }
  if (other_lines > 0 && surest->parser != nullptr) {
    left_out = {.code = DiagnosticCode::kPartNotShown,
                .message = fmt::format(
                    "{}: left out {} of the log from {}, as they are no {} profile", name,
                    Plural(other_lines, "line"),
                    other.empty() ? "no service"
                                  : fmt::format("other services, such as {}", Excerpt(other)),
                    surest->parser->name),
                .count = other_lines};
  }
  return text;
}

/// The furthest reach that takes more off and leaves no less sure a profile; nothing for a clean
/// text.
std::optional<PrefixReach> ChooseReach(std::string_view head, ParserTable parsers) {
  if (!MayBeLog(head)) return std::nullopt;
  const Parser* as_it_is = DetectParser(head, parsers);
  if (IsOneOf(as_it_is, {"strace", "ftrace"})) {
    std::vector<LogLine> lines = LinesOf(head);
    if (!RemoveLogPrefixes(lines, PrefixReach::kSure)) return std::nullopt;
    return PrefixReach::kSure;
  }
  std::optional<PrefixReach> chosen;
  std::string best;
  Confidence to_match = as_it_is != nullptr ? as_it_is->sniff(head) : Confidence::kNo;
  for (const auto reach : {PrefixReach::kUsual, PrefixReach::kAnyTime, PrefixReach::kAnyName}) {
    std::vector<LogLine> lines = LinesOf(head);
    if (!RemoveLogPrefixes(lines, reach)) continue;
    std::optional<Diagnostic> unused;
    std::string rest = JoinProfiles(lines, {}, parsers, unused);
    if (rest == best) continue;
    const Parser* parser = DetectParser(rest, parsers);
    const Confidence confidence = parser != nullptr ? parser->sniff(rest) : Confidence::kNo;
    const bool fits = parser != nullptr && confidence >= std::min(to_match, Confidence::kLikely);
    if (reach != PrefixReach::kUsual && !fits) continue;
    // Folded stacks fit either way, and `GET | cart` is a fair name for a root.
    if (reach == PrefixReach::kAnyName && IsOneOf(parser, {"folded"})) continue;
    chosen = reach;
    best = std::move(rest);
    to_match = confidence;
  }
  return chosen;
}

/// A note for a prefix with no time in it, which may as well be part of a folded stack's root.
/// `lines` are those of `log`, without their prefixes.
std::optional<Diagnostic> DoubtAboutRoots(std::string_view log, const std::vector<LogLine>& lines,
                                          const std::string& name) {
  for (const LogLine& line : lines) {
    const std::string_view whole = TakeLine(log);
    const std::string_view prefix = whole.substr(0, whole.size() - line.text.size());
    if (prefix.empty()) continue;
    if (HoldsTime(prefix)) break;
    return Diagnostic{
        .code = DiagnosticCode::kAmbiguousInput,
        .message =
            fmt::format("{}: took {} and its like for a log's prefixes, and removed them. If "
                        "they belong to the stacks, replace the space after them with a semicolon",
                        name, Excerpt(TrimRight(prefix))),
        .count = 1};
  }
  return std::nullopt;
}

}  // namespace

std::optional<PlainText> AsWritten(Input& input, ParserTable parsers) {
  const std::string_view head = input.Peek(kSniffBytes);
  const bool has_escapes = Contains(head, "\x1b");
  bool no_break_spaces = Contains(head, kNoBreakSpace);
  if ((!has_escapes && !no_break_spaces && !MayBeLog(head)) || IsBinaryData(head))
    return std::nullopt;

  // Names in these formats are any text, so what looks pasted may be meant.
  const Parser* as_it_is = DetectParser(head, parsers);
  const bool has_free_names =
      IsOneOf(as_it_is, {"folded", "callgrind", "chrome", "cpuprofile", "speedscope",
                         "gprof2dot-json", "xctrace", "sysprof", "dot"});
  no_break_spaces &= !has_free_names;
  const bool is_decorated = no_break_spaces || (has_free_names ? HasColour(head) : has_escapes);

  std::string plain_head(head);
  if (is_decorated) RemoveDecoration(plain_head, no_break_spaces);
  const std::optional<PrefixReach> reach = ChooseReach(plain_head, parsers);
  if (!is_decorated && !reach) return std::nullopt;

  std::string text = input.ReadAll();
  RemoveDecoration(text, no_break_spaces);
  std::optional<Diagnostic> left_out;
  if (reach) {
    std::vector<LogLine> lines = LinesOf(text);
    RemoveLogPrefixes(lines, *reach);
    std::string joined = JoinProfiles(lines, input.name(), parsers, left_out);
    if (!left_out && IsOneOf(as_it_is, {"folded"}) &&
        DetectParser(std::string_view(joined).substr(0, kSniffBytes), parsers) == as_it_is) {
      left_out = DoubtAboutRoots(text, lines, input.name());
    }
    text = std::move(joined);
  }
  return PlainText{Input::FromBytes(std::move(text), input.name()), std::move(left_out)};
}

}  // namespace fg
