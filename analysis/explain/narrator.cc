#include "analysis/explain/narrator.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "analysis/explain/subject.h"
#include "base/text.h"
#include "model/builder.h"
#include "model/names.h"
#include "model/names/familiar.h"
#include "model/names/unnamed_code.h"
#include "model/units.h"

namespace fg::explain {
namespace {

std::string ForShell(std::string_view word) {
  const auto is_plain = [](char c) {
    return IsLetter(c) || IsDigit(c) || Contains("-_./=:,+@%", std::string_view(&c, 1));
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

/// The expression with which --focus finds just the functions of this short name.
std::string ExpressionFor(std::string_view name) {
  std::string expression = "^";
  for (const char c : name) {
    if (Contains(R"(\^$.|?*+()[]{})", std::string_view(&c, 1))) expression += '\\';
    expression += c;
  }
  return expression + "$";
}

std::string ShortName(const View& view, FunctionId id) {
  const Function& function = view.profile->functions[id];
  if (view.familiar_names) {
    if (auto familiar = FamiliarName(*view.profile, function)) return *std::move(familiar);
  }
  return function.verbatim && !Contains(function.name, "::")
             ? function.name
             : StyleName(function.name, NameStyle::kShort);
}

std::string WhatIsMeasured(const Metric& metric) {
  switch (metric.kind) {
    case MetricKind::kCpu:
      return "the CPU time";
    case MetricKind::kWall:
      return "the threads' time";
    case MetricKind::kWait:
      return "the waiting";
    case MetricKind::kUnknown:
      return NanosecondsPer(metric.unit) ? "the time" : "the samples";
    default:
      return metric.name;
  }
}

}  // namespace

std::string Location::Describe() const {
  if (file.empty() || line == 0) return function.empty() ? unnamed : function;
  return fmt::format("{}{}{}:{}", function, function.empty() ? "" : ", at ", Basename(file), line);
}

std::string In(const Location& location) {
  const std::string place = location.Describe();
  return place.empty() ? "" : ", in " + place;
}

std::string FormatNanoseconds(double nanoseconds) {
  return FormatValue(nanoseconds, {.unit = "nanoseconds"});
}

Location Narrator::Locate(StackId stack) const {
  if (stack == kRootStack) return {};
  const Frame& frame = claims_.FrameOf(stack);
  const Function& function = profile().functions[frame.function];
  const bool is_named = !IsUnknownSymbol(function.name, profile().modules[function.module].path);
  const std::string& file = profile().files[frame.file != kNoFile ? frame.file : function.file];
  const std::string name = is_named ? ShortName(view_, frame.function) : "";
  return {.function = file.empty() || frame.line == 0 ? name : std::string(WithoutScriptLine(name)),
          .file = file,
          .line = frame.line,
          .focus = frame.function,
          .unnamed = WithoutFunctionStart(function.name) != function.name ? function.name : ""};
}

std::vector<CostlyLine> Narrator::LinesOf(const Bundle& bundle, const Scale& scale) const {
  using Key = std::tuple<std::uint32_t, std::string_view, FileId, std::uint32_t>;
  std::map<Key, std::size_t> indexes;
  absl::flat_hash_map<FrameId, std::size_t> of_frames;
  std::vector<CostlyLine> lines;
  for (const auto& [key, cost] : bundle.parts()) {
    const StackId cause = key.first;
    if (cause == kRootStack) continue;
    const auto [index, is_new] = of_frames.try_emplace(profile().stacks().nodes[cause].frame);
    if (is_new) {
      const Frame& frame = claims_.FrameOf(cause);
      const Key line(claims_.Identity(cause), claims_.Subject(cause), frame.file, frame.line);
      index->second = indexes.try_emplace(line, lines.size()).first->second;
      if (index->second == lines.size()) lines.push_back({Locate(cause)});
    }
    lines[index->second].share += scale.ShareOf(cost);
  }
  std::ranges::stable_sort(lines, std::greater<>(), &CostlyLine::share);
  return lines;
}

std::vector<std::string> Narrator::PathTo(StackId cause, StackId evidence) const {
  constexpr std::size_t kMostOwn = 5;
  constexpr std::size_t kMostOfLibrary = 4;
  std::vector<std::string> path;
  const auto add = [&](StackId stack) {
    std::string name = claims_.Own(stack) == stack ? ShortName(view_, profile().LeafFunction(stack))
                                                   : claims_.Subject(stack);
    if (path.empty() || path.back() != name) path.push_back(std::move(name));
  };
  for (StackId stack = evidence; stack != cause && stack != kRootStack;
       stack = claims_.Parent(stack)) {
    add(stack);
  }
  if (path.size() > kMostOfLibrary) {
    path.erase(path.begin() + 2, path.end() - 2);
    path[1] = "…";
  }
  const std::size_t most = path.size() + kMostOwn;
  for (StackId own = cause; own != kRootStack; own = claims_.OwnCaller(own)) {
    if (path.size() == most) {
      path.emplace_back("…");
      break;
    }
    add(own);
  }
  std::ranges::reverse(path);
  return path;
}

std::string Narrator::Command(MetricId metric, const std::vector<std::string>& flags) const {
  std::vector<std::string> words = {"fg-convert"};
  words.insert(words.end(), options_.inputs.begin(), options_.inputs.end());
  if (options_.inputs.empty()) words.emplace_back("PROFILE");
  words.insert(words.end(), options_.view_flags.begin(), options_.view_flags.end());
  if (metric != view_.metric ||
      (options_.view_flags.empty() && metric != profile().info.default_metric)) {
    words.insert(words.end(), {"--event", profile().metrics[metric].name});
  }
  words.insert(words.end(), flags.begin(), flags.end());
  for (std::string& word : words) word = ForShell(word);
  return Join(words, " ");
}

Finding Narrator::Begin(std::string_view rule, const Bundle& bundle, const Scale& scale,
                        std::vector<std::string> flags) const {
  constexpr std::size_t kMostOthers = 4;
  constexpr double kLeastOther = 0.005;
  Finding finding{.rule = std::string(rule), .metric = scale.metric()};
  finding.share = finding.saving = std::min(1.0, scale.ShareOf(bundle.cost));
  std::vector<CostlyLine> lines = LinesOf(bundle, scale);
  // Line zero is for code that the compiler has merged from several lines.
  const auto has_line = [&](const CostlyLine& line) {
    return line.at.line != 0 && line.at.function == lines.front().at.function;
  };
  if (const auto first = std::ranges::find_if(lines, has_line); first != lines.end())
    std::rotate(lines.begin(), first, first + 1);
  if (!lines.empty()) finding.at = lines.front().at;
  for (std::size_t i = 1; i < lines.size() && finding.others.size() < kMostOthers; ++i) {
    if (lines[i].share >= kLeastOther) finding.others.push_back(lines[i]);
  }

  Bundle on_line;
  for (const auto& [key, cost] : bundle.parts()) {
    if (key.first != kRootStack && profile().LeafFunction(key.first) == finding.at.focus &&
        claims_.FrameOf(key.first).line == finding.at.line) {
      on_line.Add(key.first, key.second, cost);
    }
  }
  const auto [cause, evidence] = (lines.empty() ? bundle : on_line).Heaviest();
  finding.path = PathTo(cause, evidence);
  if (const StackId focus = cause != kRootStack ? cause : evidence; focus != kRootStack) {
    finding.at.focus = profile().LeafFunction(focus);
    const std::string name = ShortName(view_, *finding.at.focus);
    flags.insert(flags.end(), {"--focus", ExpressionFor(name)});
  }
  if (std::ranges::count(flags, "-t") == 0) flags.insert(flags.end(), {"-s", "-t", "tree"});
  finding.command = Command(scale.metric(), flags);
  return finding;
}

std::string Narrator::Amount(double cost, const Scale& scale) const {
  const Metric& metric = profile().metrics[scale.metric()];
  const bool has_unit = NanosecondsPer(metric.unit) || metric.unit == "bytes";
  return fmt::format("{} of {}{}", FormatPercent(cost, scale.whole()), WhatIsMeasured(metric),
                     has_unit ? " (" + FormatValue(cost, metric) + ")" : "");
}

}  // namespace fg::explain
