#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "analysis/explain/rule.h"
#include "base/errors.h"
#include "base/pattern.h"
#include "base/text.h"

namespace fg::explain {
namespace {

struct RuleFile {
  std::vector<Rule> rules;
  std::vector<std::string_view> turned_off;
};

const Rule* BuiltInRule(std::string_view name) {
  const auto rule = std::ranges::find(BuiltInRules(), name, &Rule::name);
  return rule == BuiltInRules().end() ? nullptr : &*rule;
}

class RuleReader {
 public:
  RuleReader(std::string_view path, RuleFile& out) : path_(path), out_(out) {}

  void Read(std::string_view text) {
    ConsumePrefix(text, "\xEF\xBB\xBF");
    while (!text.empty()) {
      ++line_;
      std::string_view line = Trim(TakeLine(text));
      if (line.empty() || line.starts_with('#')) continue;
      if (line.starts_with('[') && line.ends_with(']')) {
        EndRule();
        BeginRule(Trim(line.substr(1, line.size() - 2)));
      } else if (Contains(line, "=") && !rule_.name.empty()) {
        const std::string_view key = Trim(TakeUntil(line, '='));
        Set(key, Trim(line));
      } else {
        Fail(line_,
             fmt::format("expected [rule-name], or key = value below one, not {}", Excerpt(line)));
      }
    }
    EndRule();
  }

 private:
  [[noreturn]] void Fail(std::size_t line, std::string_view problem) const {
    throw UsageError(fmt::format("{}:{}: {}", path_, line, problem));
  }

  void BeginRule(std::string_view name) {
    const auto fits = [](char c) { return IsLetter(c) || IsDigit(c) || c == '-' || c == '_'; };
    if (name.empty() || !std::ranges::all_of(name, fits) || name.starts_with("profile-")) {
      Fail(line_, "a rule's name has letters, digits, - and _, and does not begin with profile-");
    }
    rule_ = {.name = name, .when = When::kAlways, .in_own_code = true, .is_users = true};
    first_line_ = line_;
    is_off_ = false;
  }

  void Set(std::string_view key, std::string_view value) {
    const std::pair<std::string_view, std::string_view&> fields[] = {{"match", rule_.match},
                                                                     {"under", rule_.under},
                                                                     {"unless", rule_.unless},
                                                                     {"summary", rule_.summary},
                                                                     {"advice", rule_.advice}};
    if (key == "off") {
      if (value != "yes" && value != "no") Fail(line_, "off is yes or no");
      is_off_ = value == "yes";
      return;
    }
    const auto* const field = std::ranges::find_if(fields, [&](auto& f) { return f.first == key; });
    if (field == std::end(fields)) {
      Fail(line_, fmt::format("unknown key {}; the keys are match, under, unless, summary, advice "
                              "and off",
                              Excerpt(key)));
    }
    if (value.empty()) Fail(line_, fmt::format("{} has no value", key));
    if (!field->second.empty()) Fail(line_, fmt::format("{} is given twice", key));
    if (key != "summary" && key != "advice") {
      const Pattern checked(std::string(value), fmt::format("{}:{}: {}", path_, line_, key));
    }
    field->second = value;
  }

  void EndRule() {
    if (rule_.name.empty()) return;
    if (is_off_) {
      out_.turned_off.push_back(rule_.name);
    } else if (rule_.match.empty()) {
      Fail(first_line_,
           fmt::format("the rule {} needs a line such as: match = ^my_function$", rule_.name));
    } else {
      out_.rules.push_back(rule_);
    }
  }

  std::string_view path_;
  RuleFile& out_;
  Rule rule_;
  bool is_off_ = false;
  std::size_t line_ = 0;
  std::size_t first_line_ = 0;
};

}  // namespace

void CheckRuleFile(std::string_view text, std::string_view path) {
  RuleFile file;
  RuleReader(path, file).Read(text);
}

std::vector<std::string_view> RulesTurnedOff(std::span<const std::string> files) {
  RuleFile all;
  for (const std::string& text : files) RuleReader("rules", all).Read(text);
  return all.turned_off;
}

std::vector<Rule> AllRules(std::span<const std::string> files) {
  RuleFile all;
  for (const std::string& text : files) RuleReader("rules", all).Read(text);
  std::ranges::copy(BuiltInRules(), std::back_inserter(all.rules));
  for (Rule& rule : all.rules) {
    const Rule* const first = BuiltInRule(rule.name);
    if (rule.summary.empty()) rule.summary = first != nullptr ? first->summary : rule.name;
    if (rule.advice.empty() && first != nullptr) rule.advice = first->advice;
    // It keeps its cost, which would otherwise come back under the name of another rule.
    if (std::ranges::count(all.turned_off, rule.name) > 0) rule.name = {};
  }
  return all.rules;
}

}  // namespace fg::explain
