#include "parsers/phoronix/phoronix.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.h"
#include "model/names/word_lists.h"
#include "model/schemas/benchmarks.h"
#include "model/units.h"
#include "parsers/common/numbers.h"
#include "parsers/common/places.h"
#include "parsers/xml/document.h"

namespace fg {
namespace {

constexpr std::string_view kPhoronixRoot = "PhoronixTestSuite";

std::string_view PhoronixField(pugi::xml_node node, const char* name) {
  return Trim(node.child(name).text().get());
}

/// The unit, and whether higher is better.
using PhoronixScale = std::pair<std::string_view, bool>;

std::string_view UnitOfScale(std::string_view scale) {
  const std::string word = ToLower(scale);
  if (IsAny(word, {"seconds", "second", "sec", "secs"}) || scale == "s") return "seconds";
  if (IsAny(word, {"milliseconds", "msec"}) || scale == "ms") return "milliseconds";
  if (IsAny(word, {"microseconds", "usec", "us"})) return "microseconds";
  if (IsAny(word, {"nanoseconds", "nsec", "ns"})) return "nanoseconds";
  return word == "bytes" ? "bytes" : scale;
}

/// Nothing unless all of "4983.3:5027.7" are numbers with no sign.
std::optional<double> MeanOfRuns(std::string_view values) {
  const std::vector<std::string_view> runs = Split(values, ':');
  double sum = 0;
  for (const std::string_view run : runs) {
    const double value = ParseDouble(Trim(run)).value_or(-1);
    if (value < 0) return std::nullopt;
    sum += value;
  }
  return sum / static_cast<double>(runs.size());
}

class PhoronixReader {
 public:
  PhoronixReader(Input& input, ProfileBuilder& out)
      : document_(input, input.ReadAll(), kPhoronixRoot), out_(out) {}

  void Run() {
    const pugi::xml_node root = document_.root();
    out_.info().command = PhoronixField(root.child("Generated"), "Title");
    for (const pugi::xml_node system : root.children("System")) {
      RankOf(PhoronixField(system, "Identifier"));
    }
    for (const pugi::xml_node result : root.children("Result")) ReadTest(result);
    AddEntries();
    Tell(not_numbers_, "with no number that is better higher or lower");
    Tell(failed_, "with no value, as after a failure");
  }

 private:
  struct Entry {
    std::size_t rank = 0;
    std::string_view result;
    std::string test;
    PhoronixScale scale;
    std::string_view values;
    double mean = 0;
  };

  std::size_t RankOf(std::string_view result) {
    return ranks_.try_emplace(result, ranks_.size()).first->second;
  }

  void ReadTest(pugi::xml_node node) {
    std::string test(PhoronixField(node, "Title"));
    if (const std::string_view description = PhoronixField(node, "Description");
        !description.empty()) {
      test += fmt::format("{}{}", test.empty() ? "" : ": ", description);
    }
    const std::string_view proportion = PhoronixField(node, "Proportion");
    const std::string_view display = PhoronixField(node, "DisplayFormat");
    if ((proportion != "HIB" && proportion != "LIB") ||
        !(display.empty() || display == "BAR_GRAPH")) {
      not_numbers_.push_back(test);
      return;
    }
    const std::string_view scale_name = PhoronixField(node, "Scale");
    const PhoronixScale scale{scale_name.empty() ? "score" : scale_name, proportion == "HIB"};
    for (const pugi::xml_node entry : node.child("Data").children("Entry")) {
      std::string_view values = PhoronixField(entry, "RawString");
      if (values.empty()) values = PhoronixField(entry, "Value");
      const std::string_view result = PhoronixField(entry, "Identifier");
      if (values.empty()) {
        failed_.push_back(test);
      } else if (const std::optional<double> mean = MeanOfRuns(values)) {
        // Tests may differ only in their arguments or version.
        const int namesakes = ++namesakes_[{result, test, scale}];
        entries_.push_back({RankOf(result), result,
                            namesakes == 1 ? test : fmt::format("{} #{}", test, namesakes), scale,
                            values, *mean});
      } else {
        out_.Skip(
            document_.ErrorAt(entry, fmt::format("{} is no list of values", Excerpt(values))));
      }
    }
  }

  static Metric MetricFor(const PhoronixScale& scale,
                          const std::map<PhoronixScale, double>& totals) {
    const auto& [name, higher_is_better] = scale;
    Metric metric{.name = std::string(name),
                  .unit = std::string(UnitOfScale(name)),
                  .decimals = 9,
                  .more_is_worse = !higher_is_better};
    if (higher_is_better && totals.contains({name, false})) metric.name += " (higher is better)";
    if (NanosecondsPer(metric.unit)) metric.kind = MetricKind::kWall;
    // Leaves room for sums of files.
    while (metric.decimals > 0 && totals.at(scale) * std::pow(10, metric.decimals) > 1e15) {
      --metric.decimals;
    }
    return metric;
  }

  void AddEntries() {
    std::map<PhoronixScale, double> totals;
    for (const Entry& entry : entries_) totals[entry.scale] += entry.mean;
    std::ranges::stable_sort(entries_, {}, &Entry::rank);
    std::vector<std::string_view> results;
    for (const Entry& entry : entries_) {
      if (results.empty() || results.back() != entry.result) results.push_back(entry.result);
      const MetricId metric = out_.AddMetric(MetricFor(entry.scale, totals));
      const ThreadId thread =
          out_.AddThread({.name = std::string(entry.result),
                          .labels = {{std::string(kResultLabel), std::string(entry.result)},
                                     {std::string(kRunValuesLabel), std::string(entry.values)}}});
      out_.AddSample({.stack = out_.AddStack(kRootStack, AddLabel(entry.test, out_)),
                      .thread = thread,
                      .metric = metric,
                      .value = RoundToFixed(entry.mean, out_.profile().metrics[metric].decimals)});
    }
    if (results.size() < 2) return;
    out_.info().thread_roots = true;
    out_.Report(DiagnosticCode::kTwoColumns,
                fmt::format("the results {} are added up here; fg-diff compares them, and "
                            "--tagfocus {}=NAME chooses one",
                            fmt::join(results, ", "), kResultLabel));
  }

  void Tell(const std::vector<std::string>& tests, std::string_view why) {
    if (tests.empty()) return;
    out_.Report(DiagnosticCode::kPartNotShown,
                fmt::format("left out {} {}; the first is {}", Plural(std::ssize(tests), "result"),
                            why, Excerpt(tests.front())),
                std::ssize(tests));
  }

  XmlDocument document_;
  ProfileBuilder& out_;
  std::map<std::string_view, std::size_t> ranks_;
  std::map<std::tuple<std::string_view, std::string, PhoronixScale>, int> namesakes_;
  std::vector<Entry> entries_;
  std::vector<std::string> not_numbers_;
  std::vector<std::string> failed_;
};

}  // namespace

Confidence SniffPhoronix(std::string_view head) {
  return XmlRootName(head) == kPhoronixRoot ? Confidence::kCertain : Confidence::kNo;
}

void ParsePhoronix(Input& input, const ParseOptions&, ProfileBuilder& out) {
  PhoronixReader(input, out).Run();
}

}  // namespace fg
