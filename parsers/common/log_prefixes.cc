#include "parsers/common/log_prefixes.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>

#include "base/text.h"

namespace fg {
namespace {

/// Room for a job's and a step's name, a time, a host and a unit.
constexpr std::size_t kLongestPrefix = 256;

/// Each expression has one group, which holds the source. An empty line may lack the last space.
struct LogPrefixes {
  const std::string clock = R"(\d\d:\d\d:\d\d(?:[.,]\d+)?)";
  const std::string date = R"(\d{4}[-/]\d\d[-/]\d\d[T ])" + clock + R"((?:Z|[-+]\d\d:?\d\d)?)";
  const std::string day = R"([A-Z][a-z]{2} [ \d]\d )" + clock;
  const std::string end = "(?: |$)";

  /// A long line is cut into pieces, of which all but the first have a plus.
  const RE2 gitlab{date + R"(() [0-9a-f]{2}[OE](?:\+| |$))", RE2::Latin1};
  const RE2 journal{
      "(?:" + date + "|" + day + R"(|\[ *\d+\.\d{6}\]) ([\w.-]+ [\w.@-]+)\[\d+\]:)" + end,
      RE2::Latin1};
  const RE2 kernel{day + R"( ([\w.-]+ kernel):)" + end, RE2::Latin1};
  /// GitHub's, with the job and step of `gh run view --log`; kubectl's and the container runtime's;
  /// Jenkins's in brackets; and that of `ts`.
  const RE2 stamp{"()(?:(?:[^\t]+\t[^\t]+\t(?:\xEF\xBB\xBF)?)?" + date + "(?: std(?:out|err) F)?|" +
                      day + R"(|\[(?:)" + date + "|" + clock + R"()\]))" + end,
                  RE2::Latin1};
  const RE2 teamcity{R"(()\[)" + clock + R"(\](?:[ A-Za-z]:\t *)?\[[^\]]+\])" + end, RE2::Latin1};
  /// Compose's and Swarm's.
  const RE2 compose{R"(([A-Za-z0-9][\w.-]*(?:[-_]\d{1,3}|\.\w+@[\w.-]+)) +\|)" + end, RE2::Latin1};
  const RE2 pod{R"(\[(pod/[\w.-]+/[\w.-]+)\])" + end, RE2::Latin1};
  const RE2 build_step{R"((#\d+) \d+\.\d+)" + end, RE2::Latin1};

  const RE2 bare_clock{"()" + clock + "(?:  ?|$)", RE2::Latin1};
  const RE2 container{R"(([A-Za-z][\w.-]*)  +\|)" + end, RE2::Latin1};

  const std::string gap = R"((?:[ \t]|$))";
  const std::string zone = R"((?:UTC|GMT|[A-Z][SD]T|[CEW]ES?T|A[CEW][SD]T|[AP]M|[-+]\d\d:?\d\d))";
  const std::string any_day =
      R"((?:[A-Z][a-z]{2},? )?(?:\d+[-/.]\w+[-/.]\d+|[A-Z][a-z]{2} +\d+|\d+ [A-Z][a-z]{2} \d{4}))";
  const std::string time =
      "(?:" + any_day + "[T :_])?" + clock + "(?:Z| ?" + zone + R"(){0,2}(?: 20\d\d)?)";
  const std::string epoch = R"(\d{10,19}(?:\.\d+)?)";
  const RE2 any_time{R"(()(?:\[\w+\] |\w+\t)?(?:)" + time + ":?|" + epoch + R"(|\[ *(?:)" + time +
                         "|" + epoch + R"(|\d+\.\d+s?)\]:?))" + gap,
                     RE2::Latin1};
  /// What loggers put after the time. `[pid 7]` is strace's own.
  const std::string level = "(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR)";
  const std::string name = R"([A-Za-z][\w./-]*)";
  const RE2 field{"(?:" + zone + "|" + level +
                      R"((?::| +\|)?|[-:|]|\[(?:[A-Za-oq-z]|p[^i])[^\];]*\]:?|)" + name + " -|(" +
                      name + R"(\[[\w.-]+\]:|)" + name + " " + name + ":|" + name +
                      R"(\.\d+ +\|)))" + gap,
                  RE2::Latin1};
  const RE2 any_name{R"(([A-Za-z][\w.@/-]*) +\|)" + end, RE2::Latin1};
  const RE2 seconds{R"(\d\.\d{3}|\d{10})", RE2::Latin1};
};

const LogPrefixes& KnownPrefixes() {
  static const LogPrefixes kPrefixes;
  return kPrefixes;
}

bool TakePrefix(const RE2& prefix, LogLine& line) {
  re2::StringPiece rest(line.text.data(), line.text.size());
  re2::StringPiece source;
  if (!RE2::Consume(&rest, prefix, &source)) return false;
  line.text.remove_prefix(line.text.size() - rest.size());
  if (!source.empty()) line.source = {source.data(), source.size()};
  return true;
}

/// Takes off all that no profile starts a line with. Returns whether there was any.
bool TakeSurePrefixes(const LogPrefixes& prefixes, LogLine& line) {
  const std::string_view whole = line.text;
  if (TakePrefix(prefixes.gitlab, line)) {
    line.continues = whole[whole.size() - line.text.size() - 1] == '+';
    if (line.continues) return true;
  }
  constexpr int kMostLayers = 3;
  for (int layer = 0; layer < kMostLayers; ++layer) {
    const auto take = [&](const RE2* prefix) { return TakePrefix(*prefix, line); };
    const auto all = {&prefixes.journal, &prefixes.kernel, &prefixes.teamcity,  &prefixes.stamp,
                      &prefixes.compose, &prefixes.pod,    &prefixes.build_step};
    if (!std::ranges::any_of(all, take)) break;
  }
  return line.text.size() < whole.size();
}

/// Does `take` to every line, if it succeeds on over `percent` of the first that are not empty.
template <typename Take>
bool TakeIfUsual(std::vector<LogLine>& lines, Take take, int percent = 50) {
  constexpr int kLinesToJudge = 1000;
  int judged = 0;
  int taken = 0;
  for (LogLine line : lines) {
    if (line.text.empty()) continue;
    taken += take(line) ? 1 : 0;
    if (++judged == kLinesToJudge) break;
  }
  if (100 * taken <= percent * judged) return false;
  for (LogLine& line : lines) take(line);
  return true;
}

bool HasClock(std::string_view text) {
  for (std::size_t at = text.find(':', 2); at < text.size() && at + 4 < text.size();
       at = text.find(':', at + 1)) {
    if (text[at + 3] == ':' && IsDigits(text.substr(at - 2, 2)) && IsDigits(text.substr(at + 1, 2)))
      return true;
  }
  return false;
}

bool MayHavePrefix(std::string_view line) {
  if (IsSpace(line.front())) return false;
  if (line.starts_with("[pod/") || HasClock(line.substr(0, kLongestPrefix))) return true;
  if (line.starts_with('[') && Contains(line, "]:")) return true;
  const bool in_brackets = ConsumePrefix(line, "[");
  const std::size_t digits = TrimLeft(line).find_first_not_of("0123456789.");
  if (digits >= (in_brackets ? 3 : 10)) return true;
  const bool is_step = ConsumePrefix(line, "#") && IsDigits(TakeWord(line));
  if (!is_step) TakeWord(line);
  const std::string_view second = TakeWord(line);
  return is_step ? Contains(second, ".") && IsDigit(second.front()) : second == "|";
}

bool RemoveKnownPrefixes(const LogPrefixes& prefixes, std::vector<LogLine>& lines,
                         bool keep_doubtful) {
  const auto sure = [&](LogLine& line) { return TakeSurePrefixes(prefixes, line); };
  if (TakeIfUsual(lines, sure)) {
    TakeIfUsual(lines, [&](LogLine& line) { return TakePrefix(prefixes.container, line); });
    return true;
  }
  if (keep_doubtful) return false;
  // Jenkins puts one space or two after its clock, and the profile's own indentation follows.
  const bool two_spaces = std::ranges::all_of(lines, [&](LogLine line) {
    const std::string_view whole = line.text;
    return !TakePrefix(prefixes.bare_clock, line) || line.text.empty() ||
           whole.substr(0, whole.size() - line.text.size()).ends_with("  ");
  });
  return TakeIfUsual(lines, [&](LogLine& line) {
    const std::string_view whole = line.text;
    if (!TakePrefix(prefixes.bare_clock, line) && !TakePrefix(prefixes.container, line))
      return false;
    const std::size_t taken = whole.size() - line.text.size();
    if (!two_spaces && whole.substr(0, taken).ends_with("  ")) line.text = whole.substr(taken - 1);
    sure(line);
    return true;
  });
}

}  // namespace

bool MayBeLog(std::string_view head) {
  constexpr int kLinesToJudge = 50;
  int judged = 0;
  int prefixed = 0;
  while (!head.empty() && judged < kLinesToJudge) {
    const std::string_view line = TakeLine(head);
    if (line.empty()) continue;
    ++judged;
    prefixed += MayHavePrefix(line) ? 1 : 0;
  }
  return 2 * prefixed > judged;
}

bool RemoveLogPrefixes(std::vector<LogLine>& lines, PrefixReach reach) {
  const LogPrefixes& prefixes = KnownPrefixes();
  const auto take = [&](const RE2& prefix, int percent) {
    return TakeIfUsual(
        lines, [&](LogLine& line) { return TakePrefix(prefix, line); }, percent);
  };
  bool found = RemoveKnownPrefixes(prefixes, lines, reach == PrefixReach::kSure);
  if (reach < PrefixReach::kAnyTime) return found;
  constexpr int kMost = 50;
  constexpr int kNearlyAll = 90;
  constexpr int kMostFields = 6;
  found = found || take(prefixes.any_time, kMost);
  for (int fields = 0; found && fields < kMostFields; ++fields) {
    if (!take(prefixes.field, kNearlyAll)) break;
  }
  if (reach == PrefixReach::kAnyName && take(prefixes.any_name, kMost)) return true;
  return found;
}

bool HoldsTime(std::string_view prefix) {
  return HasClock(prefix) ||
         RE2::PartialMatch(re2::StringPiece(prefix.data(), prefix.size()), KnownPrefixes().seconds);
}

}  // namespace fg
