#include "parsers/reports/perf_report/perf_report.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/apportion.h"
#include "base/checked.h"
#include "model/metrics.h"
#include "model/units.h"
#include "parsers/common/numbers.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/reports/perf_report/chains.h"
#include "parsers/reports/perf_report/lines.h"
#include "parsers/reports/perf_report/table.h"

namespace fg {
namespace perf_report {
namespace {

/// With no event count to multiply by, costs stay percentages, with room to be divided.
constexpr int kPercentDecimals = 4;
constexpr std::int64_t kStoredPerHundredth = 100;

/// Adds the costs of one section.
class SectionCosts {
 public:
  SectionCosts(const Report& report, const Section& section, const Input& input,
               ProfileBuilder& out)
      : report_(report), section_(section), input_(input), out_(out), chains_(section) {}

  void Add() {
    if (!section_.names_symbols) {
      out_.Report(DiagnosticCode::kNoSymbolColumn,
                  "the report has no Symbol column, so its rows are not functions; add symbol to "
                  "perf report's --sort");
    }
    AddMetrics();
    const Row& top = *std::ranges::max_element(section_.rows, {}, &Row::inclusive);
    std::int64_t listed = 0;
    for (const Row& row : section_.rows) Accumulate(listed, row.self.front());
    if (section_.has_children && listed < top.inclusive / 2 && top.chains.size() > 1) {
      return AddCalleesOf(top);
    }
    for (const Row& row : section_.rows) AddRow(row);
    if (listed < kWhole * 95 / 100) {
      Tell(DiagnosticCode::kUnreadData,
           fmt::format("the rows add up to {} of the event; the rest is not in the report",
                       FormatPercent(listed, kWhole)));
    }
    if (has_chains_ && Percent(callerless_, listed) >= 1) {
      Tell(DiagnosticCode::kMissingDetail,
           fmt::format("perf printed no callers for {} of the cost; -g graph,0 prints all",
                       FormatPercent(callerless_, listed)));
    }
  }

 private:
  void AddMetrics() {
    const std::vector<Row>& rows = section_.rows;
    const std::size_t events = rows.front().self.size();
    has_chains_ = std::ranges::any_of(rows, [](const Row& row) { return !row.chains.empty(); });
    // A group's event count is the sum over its events, which says nothing of any one.
    has_periods_ = events == 1 &&
                   std::ranges::all_of(rows, [](const Row& row) { return row.period.has_value(); });
    if (events == 1) event_count_ = section_.event_count;
    for (std::size_t i = 0; i < events; ++i) {
      Metric metric =
          PerfEventMetric(i < section_.events.size() ? section_.events[i] : "overhead", true);
      metric.sampled = events == 1 && !has_chains_ && std::ranges::all_of(rows, [](const Row& row) {
                         return row.samples.has_value();
                       });
      if (!has_periods_ && !event_count_)
        metric = {metric.name, "percent", kPercentDecimals, metric.sampled};
      metrics_.push_back(out_.AddMetric(metric));
    }
  }

  std::int64_t CostOf(double percent) const {
    return RoundToFixed(percent * (event_count_ ? static_cast<double>(*event_count_) / kWhole
                                                : kStoredPerHundredth),
                        0);
  }

  void AddRow(const Row& row) {
    const FrameId own = FrameOf(row, {.symbol = row.symbol}, /*innermost=*/true);
    const StackId alone = out_.AddStack(kRootStack, own);
    for (std::size_t event = 1; event < std::min(metrics_.size(), row.self.size()); ++event) {
      AddCost(row, alone, metrics_[event], CostOf(row.self[event]));
    }
    const std::int64_t cost = has_periods_ ? *row.period : CostOf(row.self.front());
    if (cost == 0) return;
    if (!has_chains_) {
      return out_.AddSample(
          {alone, row.thread, metrics_.front(), false, cost, row.samples.value_or(0)});
    }
    if (chains_.IsInexact(row)) {
      out_.info().estimated = true;
      Tell(DiagnosticCode::kEstimatedCosts,
           "self costs are shared among callers by estimate; --no-children -g graph gives them "
           "exactly");
    }

    const std::vector<Path> paths = chains_.SelfPaths(row);
    constexpr int kWeightDecimals = 3;
    std::vector<std::int64_t> weights;
    auto rest = static_cast<double>(row.self.front());
    for (const Path& path : paths) {
      weights.push_back(RoundToFixed(path.percent, kWeightDecimals));
      rest -= path.percent;
    }
    // Rounding alone leaves a little over.
    if (!paths.empty() && rest <= 0.5 * static_cast<double>(paths.size() + 1)) rest = 0;
    weights.push_back(RoundToFixed(rest, kWeightDecimals));
    callerless_ += rest;

    const std::vector<std::int64_t> costs = Apportion(cost, weights);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (costs[i] == 0) continue;
      const StackId stack =
          chains_.callers_first() ? StackDown(row, paths[i]) : StackUp(row, paths[i]);
      AddCost(row, stack, metrics_.front(), costs[i]);
    }
    AddCost(row, alone, metrics_.front(), costs.back());
  }

  /// People paste the top of a report with children, where no row has much cost of its own.
  void AddCalleesOf(const Row& row) {
    Tell(DiagnosticCode::kEstimatedCosts,
         fmt::format("the rows that hold most self cost are missing, so this is the call graph "
                     "under {}, where hidden callees count as self cost",
                     Excerpt(report_.symbols[row.symbol].name)));
    out_.info().estimated = true;
    if (has_periods_ && !event_count_) throw Error("the report lacks its line \"Event count\"");
    for (const Path& path : chains_.AllPaths(row)) {
      AddCost(row, StackDown(row, path), metrics_.front(), CostOf(path.percent));
    }
  }

  void AddCost(const Row& row, StackId stack, MetricId metric, std::int64_t cost) {
    if (cost > 0) out_.AddSample({stack, row.thread, metric, false, cost});
  }

  /// The nodes of `path`, from its end back to the root of the graph.
  void Trace(const Row& row, const Path& path) {
    nodes_.clear();
    for (std::uint32_t i = path.last_node; i != ChainNode::kNoParent; i = row.chains[i].parent) {
      nodes_.push_back(row.chains[i]);
    }
    // Branches are indented by their depth, so an honest report has more bytes than this.
    traced_ += nodes_.size();
    if (traced_ > kFramesPerByte * input_.offset()) throw Error("its call graphs are too deep");
  }

  StackId StackDown(const Row& row, const Path& path) {
    Trace(row, path);
    return AddLeafFirst(row);
  }

  StackId StackUp(const Row& row, const Path& path) {
    Trace(row, path);
    std::ranges::reverse(nodes_);

    const auto first = std::ranges::find_if(
        nodes_, [&](const ChainNode& node) { return !node.inlined || node.symbol == row.symbol; });
    if (chains_.omits_symbol() || first == nodes_.end() || first->symbol != row.symbol) {
      nodes_.insert(first, {row.symbol});
    }
    return AddLeafFirst(row);
  }

  StackId AddLeafFirst(const Row& row) {
    bool innermost = true;
    for (const ChainNode& node : nodes_) {
      frames_.push_back(FrameOf(row, node, innermost));
      innermost &= node.inlined;
    }
    return TakeLeafFirstStack(frames_, out_);
  }

  /// A call graph names no modules, so a caller's is that of the row with its name.
  FrameId FrameOf(const Row& row, const ChainNode& node, bool innermost) {
    const Symbol& symbol = report_.symbols[node.symbol];
    const bool own = node.symbol == row.symbol && (innermost || node.symbol != kAddress);
    const ModuleId module = own ? row.module : symbol.module.value_or(kNoModule);
    const auto [entry, added] = frame_ids_.try_emplace({node.symbol, module, node.inlined});
    if (added) {
      entry->second = out_.AddFrame(
          {.function = out_.AddFunction(symbol.name, module), .inlined = node.inlined});
    }
    return entry->second;
  }

  void Tell(DiagnosticCode code, std::string_view text) {
    out_.Report(code, fmt::format("{}: {}", input_.name(), text));
  }

  static constexpr std::uint64_t kFramesPerByte = 4;

  const Report& report_;
  const Section& section_;
  const Input& input_;
  ProfileBuilder& out_;
  Chains chains_;
  std::vector<MetricId> metrics_;
  std::optional<std::int64_t> event_count_;
  bool has_periods_ = false;
  bool has_chains_ = false;
  double callerless_ = 0;
  std::uint64_t traced_ = 0;
  std::vector<ChainNode> nodes_;
  std::vector<FrameId> frames_;
  absl::flat_hash_map<std::tuple<SymbolId, ModuleId, bool>, FrameId> frame_ids_;
};

bool IsHeading(std::string_view line) {
  line = TrimLeft(Unquoted(line));
  if (!ConsumePrefix(line, "#")) return false;
  line = TrimLeft(line);
  return line.starts_with("Overhead") || line.starts_with("Children") ||
         (line.starts_with("Samples: ") && Contains(line, " of event"));
}

bool IsRow(std::string_view line) {
  RowLine row;
  return ParseRowLine(Unquoted(line), row) && row.symbol;
}

}  // namespace
}  // namespace perf_report

Confidence SniffPerfReport(std::string_view head) {
  if (HasLine(head, "#", perf_report::IsHeading)) return Confidence::kCertain;
  return HasLine(head, "%", perf_report::IsRow) ? Confidence::kLikely : Confidence::kNo;
}

void ParsePerfReport(Input& input, const ParseOptions&, ProfileBuilder& out) {
  const perf_report::Report report = perf_report::ReadReport(input, out);
  for (const perf_report::Section& section : report.sections) {
    if (!section.rows.empty()) perf_report::SectionCosts(report, section, input, out).Add();
  }
}

}  // namespace fg
