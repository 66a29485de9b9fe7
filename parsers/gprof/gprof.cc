#include "parsers/gprof/gprof.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/line_reader.h"
#include "base/text.h"
#include "model/edges_builder.h"
#include "parsers/common/numbers.h"
#include "parsers/gprof/rows.h"

namespace fg {
namespace {

/// A function of the call graph, or one that only the flat profile lists.
struct Entry {
  std::string name;
  std::uint32_t variant = 0;  ///< How many entries of this name came before.
  std::int64_t self = 0;
  std::optional<std::int64_t> inclusive;       ///< Known once its primary line is read.
  std::optional<std::int64_t> flat_inclusive;  ///< What the flat profile gives instead.
  std::int64_t outside_calls = 0;
};

struct Arc {
  std::size_t caller = 0;
  std::size_t callee = 0;
  std::int64_t count = 0;
  std::optional<std::int64_t> cost;
};

struct FlatSum {
  std::string name;
  std::int64_t self = 0;
  std::int64_t calls = 0;
  std::int64_t children = 0;
};

class ReportReader {
 public:
  ReportReader(Input& input, ProfileBuilder& out) : lines_(input), out_(out) {}

  void Run(bool strict) {
    for (std::string_view line; lines_.Next(line);) ReadLine(Trim(line));
    if (primary_ || !above_.empty()) {
      const auto cut = [&] {
        return lines_.ErrorHere("the report ends within an entry, so it may be cut short");
      };
      if (strict) throw cut();
      out_.Report(DiagnosticCode::kTruncatedInput, cut());
    }
    AddFlatProfile();
    Build();
  }

 private:
  void ReadLine(std::string_view line) {
    if (line.starts_with("---")) {
      EndEntry();
    } else if (const auto flat = gprof::ParseFlatRow(line)) {
      ReadFlatRow(*flat);
    } else if (const auto primary = gprof::ParsePrimaryRow(line)) {
      ReadPrimaryRow(*primary);
    } else if (const auto arc = gprof::ParseArcRow(line)) {
      ReadArcRow(*arc);
    } else if (gprof::StartsLikeRow(line)) {
      out_.Skip(lines_.ErrorHere(fmt::format("{} is no whole row of a report", Excerpt(line))));
    } else if (const auto unit = gprof::ParseFlatHeading(line)) {
      unit_ = *unit;
      per_call_exponent_ = gprof::ParsePerCallExponent(line);
      exponent_ = 0;
    } else if (gprof::IsGraphHeading(line)) {
      EndEntry();
      exponent_ = 0;
    } else if (const auto exponent = gprof::ParseMultiplier(line)) {
      exponent_ = *exponent;
      if (unit_.empty()) unit_ = "count";
      TakeWord(line);
      TakeWord(line);
      if (const auto per_call = gprof::ParseMultiplier(line)) per_call_exponent_ = per_call;
    }
  }

  /// A printed cost as the metric stores it. Times are in microseconds.
  std::int64_t Scaled(std::int64_t millionths) {
    constexpr int kPrintedDecimals = 2;
    if (IsTime()) return ScaleByPowerOfTen(millionths, exponent_);
    if (!decimals_) decimals_ = exponent_ > 0 ? 0 : kPrintedDecimals;
    const int shift = exponent_ + *decimals_ - gprof::kDecimals;
    return shift >= 0 ? ScaleByPowerOfTen(millionths, shift)
                      : millionths / ScaleByPowerOfTen(1, -shift);
  }

  bool IsTime() const { return unit_.empty() || ToLower(unit_).starts_with("se"); }

  std::size_t AddEntry(std::string_view name) {
    std::vector<std::size_t>& namesakes = by_name_[std::string(name)];
    entries_.push_back({std::string(name), static_cast<std::uint32_t>(namesakes.size())});
    namesakes.push_back(entries_.size() - 1);
    return entries_.size() - 1;
  }

  /// Static functions may share a name, so the index counts too.
  std::size_t EntryOf(const gprof::Label& label) {
    const auto [found, added] = by_label_.try_emplace({label.index, std::string(label.name)});
    if (added) found->second = AddEntry(label.name);
    return found->second;
  }

  void ReadFlatRow(const gprof::FlatRow& row) {
    const auto [found, added] = flat_index_.try_emplace(std::string(row.label.name), flat_.size());
    if (added) flat_.push_back({found->first});
    Accumulate(flat_[found->second].self, Scaled(row.self));
    Accumulate(flat_[found->second].calls, row.calls);
    if (!per_call_exponent_) return;
    const double children = static_cast<double>(row.children_per_call) *
                            static_cast<double>(row.calls) *
                            std::pow(10.0, *per_call_exponent_ - exponent_);
    Accumulate(flat_[found->second].children, Scaled(RoundToFixed(children, 0)));
  }

  void ReadPrimaryRow(const gprof::PrimaryRow& row) {
    in_whole_cycle_ = row.label.whole_cycle;
    primary_.reset();
    if (!in_whole_cycle_) {
      primary_ = EntryOf(row.label);
      Entry& entry = entries_[*primary_];
      Accumulate(entry.self, Scaled(row.self));
      entry.inclusive =
          CheckedAdd(entry.inclusive.value_or(0), Scaled(CheckedAdd(row.self, row.children)));
      for (Arc& arc : above_) {
        arc.callee = *primary_;
        seen_from_callee_.push_back(arc);
      }
    }
    above_.clear();
  }

  void ReadArcRow(const gprof::ArcRow& row) {
    if (in_whole_cycle_ || row.label.whole_cycle) return;
    Arc arc{.count = row.count};
    if (row.cost) arc.cost = Scaled(*row.cost);
    if (primary_) {
      arc.caller = *primary_;
      arc.callee = EntryOf(row.label);
      seen_from_caller_.push_back(arc);
    } else {
      arc.caller = EntryOf(row.label);
      above_.push_back(arc);
    }
  }

  void EndEntry() {
    if (!above_.empty()) out_.Skip(lines_.ErrorHere("the entry above has no primary line"));
    above_.clear();
    primary_.reset();
    in_whole_cycle_ = false;
  }

  /// Adds the time that the call graph leaves out, such as mcount's, and the calls that it does.
  void AddFlatProfile() {
    std::vector<std::int64_t> listed_calls(entries_.size());
    for (const Arc& arc : Arcs()) Accumulate(listed_calls[arc.callee], arc.count);
    for (FlatSum& flat : flat_) {
      if (!by_name_.contains(flat.name)) AddEntry(flat.name);
      listed_calls.resize(entries_.size());
      const std::vector<std::size_t>& namesakes = by_name_[flat.name];
      for (const std::size_t i : namesakes) {
        flat.self = CheckedSubtract(flat.self, entries_[i].self);
        flat.calls = CheckedSubtract(flat.calls, listed_calls[i]);
      }
      Entry& entry = entries_[namesakes.front()];
      Accumulate(entry.self, std::max<std::int64_t>(flat.self, 0));
      entry.outside_calls = std::max<std::int64_t>(flat.calls, 0);
      if (namesakes.size() == 1 && flat.children > 0) {
        entry.flat_inclusive = CheckedAdd(entry.self, flat.children);
      }
    }
  }

  /// Each call is printed in its caller's entry and in its callee's, but either may be left out.
  std::vector<Arc> Arcs() const {
    std::vector<Arc> arcs = seen_from_caller_;
    for (const Arc& arc : seen_from_callee_) {
      if (!entries_[arc.caller].inclusive) arcs.push_back(arc);
    }
    return arcs;
  }

  void Build() {
    const bool has_cost = std::ranges::any_of(entries_, [](const Entry& e) { return e.self != 0; });
    if (!has_cost) out_.Report(DiagnosticCode::kMissingDetail, std::string(kWhyNoTime));
    const bool has_calls =
        std::ranges::any_of(entries_, [](const Entry& e) { return e.outside_calls > 0; });
    if (has_cost && has_calls && by_label_.empty()) {
      out_.Report(
          DiagnosticCode::kEstimatedCosts,
          "the report has no call graph, so inclusive costs are estimated from the time per call, "
          "and unknown where it has none; run gprof without -p");
    }
    const MetricId metric = out_.AddMetric(
        IsTime() ? Metric{.name = "time", .unit = "microseconds", .kind = MetricKind::kCpu}
                 : Metric{.name = unit_ == "count" ? "cost" : unit_,
                          .unit = unit_,
                          .decimals = decimals_.value_or(0)});
    EdgesBuilder& edges = out_.edges();
    edges.SetSharedByCalls(metric);
    std::vector<NodeId> nodes;
    for (const Entry& entry : entries_) {
      const NodeId node = edges.AddNode(out_.AddFunction(entry.name), 0, entry.variant);
      edges.AddSelfCost(node, metric, entry.self);
      edges.AddOutsideCalls(node, entry.outside_calls);
      if (const auto inclusive = entry.inclusive ? entry.inclusive : entry.flat_inclusive) {
        edges.AddInclusiveCost(node, metric, *inclusive);
      }
      nodes.push_back(node);
    }
    for (const Arc& arc : Arcs()) {
      const CallId call = edges.AddCall(nodes[arc.caller], nodes[arc.callee], arc.count);
      if (arc.cost) edges.AddCallCost(call, metric, *arc.cost);
    }
  }

  LineReader lines_;
  ProfileBuilder& out_;
  std::string unit_;
  int exponent_ = 0;  // Of ten, by which the table being read is to be multiplied.
  std::optional<int> per_call_exponent_;  // Likewise, of the flat profile's columns "per call".
  std::optional<int> decimals_;           // Of a metric other than time.

  std::vector<Entry> entries_;
  absl::flat_hash_map<std::pair<std::int64_t, std::string>, std::size_t> by_label_;
  absl::flat_hash_map<std::string, std::vector<std::size_t>> by_name_;
  std::vector<FlatSum> flat_;
  absl::flat_hash_map<std::string, std::size_t> flat_index_;
  std::vector<Arc> seen_from_caller_;
  std::vector<Arc> seen_from_callee_;

  std::vector<Arc> above_;  // Callers that wait for their entry's primary line.
  std::optional<std::size_t> primary_;
  bool in_whole_cycle_ = false;
};

}  // namespace

Confidence SniffGprof(std::string_view head) {
  bool has_heading = false;
  bool has_row = false;
  while (!head.empty()) {
    const std::string_view line = Trim(TakeLine(head));
    if (line.starts_with("granularity: each sample hit covers") ||
        line.starts_with("Each sample counts as ")) {
      return Confidence::kCertain;
    }
    has_heading |= gprof::IsGraphHeading(line) || gprof::ParseFlatHeading(line);
    has_row |= gprof::ParseFlatRow(line) || gprof::ParsePrimaryRow(line);
    // VTune imitates the call graph, but repeats its first heading as its last.
    if (line.starts_with("Index") && line.ends_with("Index")) return Confidence::kNo;
  }
  return !has_row ? Confidence::kNo : has_heading ? Confidence::kLikely : Confidence::kPossible;
}

void ParseGprof(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  ReportReader(input, out).Run(options.strict);
}

}  // namespace fg
