#include "parsers/callgrind/events.h"

#include <fmt/format.h>

#include <limits>

#include "base/checked.h"
#include "base/text.h"
#include "model/schemas/callgrind_notes.h"
#include "model/whole_units.h"

namespace fg::callgrind {
namespace {

// Every cost line pays for every term of every formula.
constexpr std::size_t kMostDerivedEvents = 32;
constexpr std::size_t kMostTerms = 32;

/// What the parentheses at the end of `text` hold.
std::string_view Parenthesized(std::string_view text) {
  const std::size_t start = text.rfind('(');
  if (start == std::string_view::npos || !text.ends_with(')')) return {};
  return text.substr(start + 1, text.size() - start - 2);
}

/// The format has no field for units, so writers put them in names: "Time_(10ns)", "ns".
std::string_view UnitOf(std::string_view name, std::string_view long_name,
                        std::string_view creator) {
  if (name == "Ir") return "instructions";
  if (name == "Ticks") return "ticks";
  if (Parenthesized(name) == "10ns") return "10-ns ticks";
  if (creator.starts_with("xdebug") && name == "Time") return "microseconds";
  if (creator.starts_with("xdebug") && name == "Memory") return "bytes";
  // Before it could count in any other unit, callgrind did not say which.
  if (creator.starts_with("callgrind") && name == "sysTime" && long_name.empty())
    return "milliseconds";
  std::string_view remark = Parenthesized(long_name);  // As in "sysTime (elapsed us)".
  const std::string_view last_word = TakeLastWord(remark);
  for (const auto hint : {Parenthesized(name), last_word, long_name, name}) {
    if (const std::string_view unit = KnownUnit(hint); !unit.empty()) return unit;
  }
  return "events";
}

Metric MetricOf(std::string_view name, std::string_view long_name, std::string_view creator) {
  const std::string_view unit = Parenthesized(long_name);
  if (creator != kOwnCreator || unit.empty()) {
    Metric metric = MetricInUnit(name, UnitOf(name, long_name, creator));
    if (name == "sysTime") metric.kind = MetricKind::kWall;
    if (name == "sysCpuTime") metric.kind = MetricKind::kCpu;
    return metric;
  }
  long_name.remove_suffix(unit.size() + 2);
  return MetricInUnit(Trim(long_name), unit);
}

}  // namespace

std::optional<std::int64_t> ParseNumber(std::string_view word) {
  if (!word.starts_with("0x")) return IsDigits(word) ? ParseInteger(word) : std::nullopt;
  const std::optional<std::uint64_t> value = ParseHex(word);
  if (!value || *value > std::numeric_limits<std::int64_t>::max()) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

void Events::SetColumns(std::string_view names) {
  columns_.clear();
  metrics_.clear();
  for (const std::string_view name : SplitWords(names)) columns_.emplace_back(name);
}

void Events::Describe(std::string_view description) {
  std::string_view formula = TakeUntil(description, ':');
  const std::string name(Trim(TakeUntil(formula, '=')));
  long_names_[name] = Trim(description);
  if (Trim(formula).empty()) return;
  std::erase_if(definitions_, [&name](const auto& old) { return old.first == name; });
  if (definitions_.size() == kMostDerivedEvents) {
    throw Error(fmt::format("more events are derived than the limit of {}", kMostDerivedEvents));
  }
  definitions_.emplace_back(name, formula);
}

std::optional<Events::Formula> Events::ParseFormula(std::string_view text, const Indexes& known) {
  Formula formula;
  while (!text.empty()) {
    std::string_view term = Trim(TakeUntil(text, '+'));
    const std::string_view digits = term.substr(0, term.find_first_not_of("0123456789"));
    term = TrimLeft(term.substr(digits.size()));
    ConsumePrefix(term, "*");
    const std::optional<std::int64_t> factor = digits.empty() ? 1 : ParseInteger(digits);
    const auto event = known.find(TrimLeft(term));
    if (!factor || event == known.end() || formula.size() == kMostTerms) return std::nullopt;
    formula.push_back({*factor, event->second});
  }
  return formula;
}

void Events::AddMetrics(std::string_view creator, ProfileBuilder& out) {
  Indexes known;
  const auto add = [&](const std::string& name) {
    if (!known.emplace(name, metrics_.size()).second) {
      throw Error(fmt::format("the event {} is listed twice", Excerpt(name)));
    }
    metrics_.push_back(out.AddMetric(MetricOf(name, long_names_[name], creator)));
  };
  for (const std::string& name : columns_) add(name);
  formulas_.clear();
  for (const auto& [name, text] : definitions_) {
    if (known.contains(name)) continue;
    if (std::optional<Formula> formula = ParseFormula(text, known)) {
      formulas_.push_back(std::move(*formula));
      add(name);
    } else {
      out.Report(DiagnosticCode::kUnreadData,
                 fmt::format("the event {} is left out: its formula is no sum of recorded events",
                             Excerpt(name)));
    }
  }
}

void Events::Derive(std::vector<std::int64_t>& values) const {
  for (const Formula& formula : formulas_) {
    std::int64_t sum = 0;
    for (const Term& term : formula) {
      Accumulate(sum, CheckedMultiply(term.factor, values[term.value]));
    }
    values.push_back(sum);
  }
}

}  // namespace fg::callgrind
