#include "emitters/info.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>
#include <map>
#include <set>
#include <utility>

#include "analysis/filters/owners.h"
#include "analysis/heap_precision.h"
#include "base/text.h"
#include "emitters/emit_options.h"
#include "emitters/text_table.h"
#include "fgkit/query.h"

namespace fg {
namespace {

std::string FormatDate(std::int64_t nanoseconds) {
  const std::time_t seconds = nanoseconds / 1'000'000'000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S UTC", &parts)};
}

std::string FormatLength(double nanoseconds) {
  return FormatValue(nanoseconds, {.unit = "nanoseconds"});
}

class InfoTable {
 public:
  InfoTable(const View& view, const EmitOptions& options)
      : view_(view),
        profile_(*view.profile),
        query_(view),
        most_listed_(options.top.rows.value_or(kUsuallyListed)) {}

  TextTable Make() && {
    table_.columns = {{"Fact", TextTable::Content::kWords}, {"Value", TextTable::Content::kWords}};
    AddRun();
    AddMetrics();
    AddContents();
    if (profile_.has_stacks()) AddOwners();
    AddLosses();
    return std::move(table_);
  }

 private:
  static constexpr std::size_t kUsuallyListed = 10;

  void Add(std::string_view fact, std::string value) {
    if (!value.empty()) table_.rows.push_back({{std::string(fact), std::move(value)}});
  }

  void AddList(std::string_view fact, const std::vector<std::string>& values) {
    for (const std::string& value : values) Add(std::exchange(fact, {}), value);
  }

  void AddRun() {
    const ProfileInfo& info = profile_.info;
    const auto recorded = [&](const std::string& text) {
      return !text.empty()     ? text
             : info.inputs > 1 ? "not recorded, or not the same in all"
                               : "not recorded";
    };
    if (info.inputs > 1) Add("inputs", "sum of " + Plural(info.inputs, "profile"));
    Add("command", recorded(info.command));
    Add("host", recorded(info.host));
    Add("date", recorded(info.start_time != 0 ? FormatDate(info.start_time) : ""));
    // The clocks of different runs have nothing to do with each other.
    const double span =
        info.inputs > 1 ? 0
                        : static_cast<double>(query_.end()) - static_cast<double>(query_.start());
    Add("length",
        recorded(info.elapsed != 0 ? FormatLength(info.elapsed) + (info.inputs > 1 ? " in all" : "")
                 : span > 0        ? FormatLength(span) + " from the first sample to the last"
                                   : ""));
    if (info.exit_signal != 0) {
      Add("exit", fmt::format("killed by signal {} ({})", info.exit_signal,
                              strsignal(static_cast<int>(info.exit_signal))));
    } else if (info.exit_code) {
      Add("exit", fmt::format("status {}", *info.exit_code));
    }
    Add("filters", Join(view_.history->phrases, "; "));
    Add("finding", info.finding);
  }

  void AddMetrics() {
    constexpr std::array kKinds{"",
                                "on the CPU",
                                "waiting, summed over threads",
                                "running and waiting, summed over threads",
                                "memory",
                                ""};
    std::vector<std::string> lines;
    for (const MetricId id : profile_.metrics.ids()) {
      const Metric& metric = profile_.metrics[id];
      std::vector<std::string> parts{
          fmt::format("{}: {}", metric.name, FormatValueWithUnit(TotalOf(profile_, id), metric))};
      parts.emplace_back(kKinds.at(static_cast<std::size_t>(metric.kind)));
      parts.push_back(DescribePrecision(profile_, id).value_or(""));
      if (metric.period != 0)
        parts.push_back("sampled every " + FormatValueWithUnit(metric.period, metric));
      if (id == view_.metric && profile_.metrics.size() > 1) parts.emplace_back("shown by default");
      std::erase(parts, "");
      lines.push_back(Join(parts, ", "));
    }
    AddList("metrics", lines);
  }

  void AddContents() {
    constexpr std::array kLanguages{"",     "C",          "C++",    "Rust", "Go",
                                    "Java", "JavaScript", "Python", "Ruby", "PHP"};
    const Answer all = query_.Ask();
    std::set<Language> languages;
    std::set<ModuleId> modules;
    for (const CallGraph::Node& node : all.graph().nodes) {
      languages.insert(profile_.functions[node.function].language);
      modules.insert(profile_.functions[node.function].module);
    }
    languages.erase(Language::kUnknown);
    modules.erase(kNoModule);
    Add("holds",
        fmt::format("{}, of {}{}", profile_.has_stacks() ? "stacks" : "calls but no stacks",
                    Plural(std::ssize(all.graph().nodes), "function"),
                    modules.empty() ? "" : " in " + Plural(std::ssize(modules), "module")));
    std::vector<std::string> names;
    names.reserve(languages.size());
    for (const Language language : languages)
      names.emplace_back(kLanguages.at(static_cast<std::size_t>(language)));
    Add("languages", Join(names, ", "));

    const Activity& activity = profile_.activity;
    std::vector<std::string> events;
    if (!activity.marks.empty()) events.push_back(Plural(std::ssize(activity.marks), "mark"));
    if (!activity.counters.empty())
      events.push_back(Plural(std::ssize(activity.counters), "counter reading"));
    if (!activity.states.empty())
      events.push_back(Plural(std::ssize(activity.states), "thread state"));
    Add("timeline", Join(events, ", "));
  }

  void AddOwners() {
    const Table<ThreadId, std::int64_t> costs = query_.ThreadCosts();
    const auto any = [&](auto test) { return std::ranges::any_of(profile_.threads, test); };
    if (any([](const Thread& thread) { return thread.pid.has_value(); }))
      AddShares("processes", ProcessNames(profile_), costs);
    if (any([](const Thread& thread) { return thread.tid || !thread.name.empty(); })) {
      AddShares("threads", ThreadNames(profile_), costs);
    } else {
      Add("threads", "not recorded");
    }
    std::set<std::string> keys;
    for (const Thread& thread : profile_.threads) {
      for (const auto& [key, value] : thread.labels) keys.insert(key);
    }
    Add("labels", Join({keys.begin(), keys.end()}, ", "));
  }

  void AddShares(std::string_view fact, const Table<ThreadId, std::string>& names,
                 const Table<ThreadId, std::int64_t>& costs) {
    std::map<std::string_view, std::int64_t> sums;
    for (const ThreadId id : costs.ids()) {
      if (costs[id] != 0) sums[names[id]] += costs[id];
    }
    std::vector<std::pair<std::string_view, std::int64_t>> ranked(sums.begin(), sums.end());
    std::ranges::stable_sort(ranked,
                             [](const auto& a, const auto& b) { return a.second > b.second; });
    Add(fact, FormatCount(std::ssize(ranked)));
    const std::size_t listed =
        most_listed_ == 0 ? ranked.size() : std::min(ranked.size(), most_listed_);
    for (const auto& [name, cost] : std::span(ranked).first(listed)) {
      Add("", fmt::format("{:>6}  {}", FormatPercent(cost, view_.whole), name));
    }
    if (listed < ranked.size())
      Add("", fmt::format("and {} more; --rows 0 shows all", ranked.size() - listed));
  }

  void AddLosses() {
    std::vector<std::string> losses = DescribeLosses(profile_.diagnostics);
    if (profile_.info.lost_samples != 0)
      losses.push_back(Plural(profile_.info.lost_samples, "lost sample"));
    if (const std::int64_t cut = CutCostOf(profile_, view_.metric); cut != 0) {
      losses.push_back(FormatPercent(cut, TotalOf(profile_, view_.metric)) + " in cut stacks");
    }
    AddList("losses", losses.empty() ? std::vector<std::string>{"none known"} : losses);
  }

  const View& view_;
  const Profile& profile_;
  Query query_;
  std::size_t most_listed_;
  TextTable table_;
};

}  // namespace

void EmitInfo(const View& view, const EmitOptions& options, Output& out) {
  WriteTable(InfoTable(view, options).Make(), options, out);
}

Detail InfoDetail(const EmitOptions& /*options*/) { return {.timeline = true}; }

}  // namespace fg
