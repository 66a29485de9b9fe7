#include "parsers/reports/toplev.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/apportion.h"
#include "base/checked.h"
#include "base/line_reader.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/common/text_cache.h"
#include "parsers/reports/toplev_row.h"

namespace fg {
namespace {

constexpr std::int64_t kWhole = 100'00;
/// toplev rounds each value to a tenth of a percent.
constexpr std::int64_t kRounding = 10;
/// Far more than the model's six.
constexpr std::ptrdiff_t kMostLevels = 16;
constexpr std::string_view kSlots = "slots";

std::string_view LastPart(std::string_view path) { return path.substr(path.rfind('.') + 1); }

/// The rows of all CPUs and intervals, by node.
class Measurements {
 public:
  struct Node {
    std::string unit;
    std::int64_t sum = 0;
    std::int64_t bottlenecks = 0;
    std::size_t scope_kind = 0;
    std::int64_t rows = 0;
  };

  void Add(std::string_view path, const ToplevRow& row) {
    Node& node = *by_path_.Get(path, [&] { return &NodeAt(path, row); });
    Accumulate(node.sum, *row.percent);
    node.bottlenecks += row.bottleneck ? 1 : 0;

    Scopes& scopes = scopes_[node.scope_kind];
    if (row.time != scopes.time) {
      scopes.time = row.time;
      scopes.cpus.clear();
    }
    if (scopes.cpus.empty() || row.cpu != scopes.last_cpu) {
      scopes.last_cpu = row.cpu;
      if (scopes.cpus.insert(scopes.last_cpu).second) ++scopes.count;
    }
    scopes.count = std::max(scopes.count, ++node.rows);
  }

  const std::map<std::string, Node, std::less<>>& nodes() const { return nodes_; }

  std::int64_t ScopeCount(const Node& node) const { return scopes_.at(node.scope_kind).count; }

  /// A node that was under its threshold, and not printed, counts as zero there. So the means of
  /// parts still fit in the mean of their whole.
  std::int64_t Mean(const Node& node) const {
    const std::int64_t count = ScopeCount(node);
    return CheckedAdd(node.sum, count / 2) / count;
  }

 private:
  struct Scopes {
    std::string time;
    std::set<std::string, std::less<>> cpus;  ///< Those seen at `time`.
    std::string last_cpu;
    std::int64_t count = 0;
  };

  Node& NodeAt(std::string_view path, const ToplevRow& row) {
    const bool shallow = std::ranges::count(path, '.') < 2;
    const std::string_view unit = !row.unit.empty() ? row.unit : shallow ? kSlots : "share";
    // Rows of a core, "S0-C0", and of its threads, "S0-C0-T1", are averaged apart.
    const auto kind = static_cast<std::size_t>(std::ranges::count(row.cpu, '-'));
    return nodes_.emplace(path, Node{.unit = ToLower(unit), .scope_kind = kind}).first->second;
  }

  std::map<std::string, Node, std::less<>> nodes_;
  TextCache<Node*> by_path_;  ///< Into `nodes_`, whose comparisons are slow.
  std::map<std::size_t, Scopes> scopes_;
};

/// The top-down tree, with the levels that were not printed filled in.
class TopDownTree {
 public:
  /// `prefix` starts the names of its metrics.
  TopDownTree(const Measurements& measured, std::string prefix, ProfileBuilder& out)
      : out_(out), prefix_(std::move(prefix)), is_first_(out.profile().metrics.size() == 0) {
    const Measurements::Node* worst = nullptr;
    for (const auto& [path, node] : measured.nodes()) {
      Node& added = Insert(path);
      added.unit = node.unit;
      added.value = measured.Mean(node);
      if (node.bottlenecks > (worst != nullptr ? worst->bottlenecks : 0)) {
        worst = &node;
        bottleneck_ = path;
      }
    }
    // A path sorts after its parent's, so this visits children first.
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node)
      Infer(node->first, node->second);
  }

  void AddCosts() {
    const MetricId slots = AddMetric(std::string(kSlots));
    std::vector<Node*> tops = Children(nodes_[""], kSlots);
    if (const auto again = nodes_.find(std::string(ToplevRow::kAuxiliary)); again != nodes_.end()) {
      if (std::erase(tops, &again->second) > 0)
        again->second.metric = AddMetric(again->first + ".slots");
    }
    std::int64_t rest = kWhole;
    for (Node* top : tops) {
      top->metric = slots;
      rest = CheckedSubtract(rest, top->value);
    }
    // The first level makes up all slots, so widths are the shares that toplev printed.
    if (!tops.empty() && rest > 2 * kRounding) {
      const StackId stack = out_.AddStack(kRootStack, AddLabel("[not listed]", out_));
      out_.AddSample({.stack = stack, .metric = slots, .value = rest});
    }
    for (auto& [path, node] : nodes_) Place(path, node);
    if (is_first_ && tops.empty() && out_.profile().metrics.size() > 1)
      out_.info().default_metric = MetricId{1};
    if (!bottleneck_.empty()) MarkBottleneck(slots);
  }

 private:
  struct Node {
    std::string unit;  ///< Empty for a level that was not printed and cannot be inferred.
    std::int64_t value = 0;
    std::vector<Node*> children;
    std::optional<MetricId> metric;
    StackId caller = kRootStack;
  };

  Node& Insert(const std::string& path) {
    Node* node = &nodes_[""];
    for (std::size_t end = 0; end != std::string::npos;) {
      end = path.find('.', end + 1);
      const auto [entry, added] = nodes_.try_emplace(path.substr(0, end));
      if (added) node->children.push_back(&entry->second);
      node = &entry->second;
    }
    return *node;
  }

  static std::vector<Node*> Children(const Node& node, std::string_view unit) {
    std::vector<Node*> children;
    std::ranges::copy_if(node.children, std::back_inserter(children),
                         [&](const Node* child) { return child->unit == unit; });
    return children;
  }

  /// A missing level has at least the slots of its parts.
  void Infer(const std::string& path, Node& node) {
    if (!node.unit.empty() || path.empty()) return;
    for (const Node* child : Children(node, kSlots)) {
      node.unit = kSlots;
      Accumulate(node.value, child->value);
    }
    if (node.unit.empty()) return;
    out_.Report(
        DiagnosticCode::kEstimatedCosts,
        fmt::format("toplev did not print {}, so it is drawn as the sum of its parts", path));
  }

  /// Adds `node`'s self cost, and decides on the metrics of its children.
  void Place(const std::string& path, Node& node) {
    if (node.metric) {
      const StackId stack = out_.AddStack(node.caller, AddLabel(LastPart(path), out_));
      const std::int64_t self = node.value - NestChildren(node, stack);
      if (self > 0) out_.AddSample({.stack = stack, .metric = *node.metric, .value = self});
    }
    for (Node* child : node.children) {
      if (child->metric || child->unit.empty()) continue;
      child->metric =
          AddMetric(fmt::format("{}.{}", path.empty() ? "top" : LastPart(path), child->unit));
    }
  }

  /// Puts inside `node` those children that are parts of it, and returns their sum.
  static std::int64_t NestChildren(const Node& node, StackId stack) {
    const std::vector<Node*> parts = Children(node, node.unit);
    std::vector<std::int64_t> values;
    std::int64_t sum = 0;
    for (const Node* part : parts) Accumulate(sum, values.emplace_back(part->value));
    // Counters take turns, so parts exceed their whole by a little; by more, they overlap.
    const auto rounding = kRounding * static_cast<std::int64_t>(parts.size());
    if (sum - node.value > node.value / 20 + rounding) return 0;
    if (sum > node.value) values = Apportion(node.value, values);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      parts[i]->value = values[i];
      parts[i]->metric = node.metric;
      parts[i]->caller = stack;
    }
    return std::min(sum, node.value);
  }

  /// The tree of slots may end above the bottleneck. Then its last node on the way is marked too.
  void MarkBottleneck(MetricId slots) {
    const Node& bottleneck = nodes_.at(bottleneck_);
    std::string& finding = out_.info().finding;
    finding +=
        fmt::format("{}{}bottleneck: {}, {:.1f}% of {}", finding.empty() ? "" : "; ", prefix_,
                    bottleneck_, static_cast<double>(bottleneck.value) / 100, bottleneck.unit);
    if (!is_first_) return;  // Marks are on functions, which the trees share.
    const auto mark = [&](std::string_view path) {
      out_.AddFunction({.name = std::string(LastPart(path)), .verbatim = true, .marked = true});
    };
    mark(bottleneck_);
    std::string path = bottleneck_;
    while (nodes_.at(path).metric != slots && Contains(path, ".")) path.resize(path.rfind('.'));
    mark(path);
  }

  MetricId AddMetric(const std::string& name) {
    return out_.AddMetric({prefix_ + name, "percent", ToplevRow::kDecimals});
  }

  ProfileBuilder& out_;
  std::string prefix_;
  bool is_first_;
  std::map<std::string, Node> nodes_;  ///< By path; the root's is empty.
  std::string bottleneck_;
};

bool IsValidPath(std::string_view path) {
  return !path.starts_with('.') && !path.ends_with('.') && !Contains(path, "..") &&
         std::ranges::count(path, '.') < kMostLevels;
}

/// The rows of one kind of core. A hybrid processor's kinds have slots and trees of their own.
struct CoreKind {
  Measurements intervals;
  Measurements summary;
};

constexpr std::array<std::string_view, 3> kCoreKinds = {"core", "atom", "lowpower"};
using CoreKinds = std::array<CoreKind, kCoreKinds.size()>;

CoreKinds ReadCoreKinds(Input& input, ProfileBuilder& out) {
  LineReader lines(input);
  CoreKinds kinds;
  std::optional<ToplevCsv> csv;
  for (std::string_view line; lines.Next(line);) {
    const std::optional<ToplevRow> row = csv ? csv->ParseRow(line) : ParseToplevRow(line);
    if (!row && IsToplevHeader(line)) csv.emplace(CsvHeader(line));
    if (!row) continue;
    if (row->node.starts_with("...")) {
      throw lines.ErrorHere("--abbrev hides where a node is in the tree; run toplev without it");
    }
    if (row->percent && !row->damaged && IsValidPath(row->node)) {
      const auto named = std::ranges::find(kCoreKinds, row->cpu);
      CoreKind& kind = kinds[named == kCoreKinds.end() ? 0 : named - kCoreKinds.begin()];
      (row->time == "SUMMARY" ? kind.summary : kind.intervals).Add(row->node, *row);
    } else {
      out.Skip(lines.ErrorHere(fmt::format(
          "expected a node and one percentage, as toplev prints without --columns, not {}",
          Excerpt(line))));
    }
  }
  return kinds;
}

}  // namespace

Confidence SniffToplev(std::string_view head) {
  const auto is_row = [](std::string_view line) {
    const std::optional<ToplevRow> row = ParseToplevRow(line);
    return row && !row->damaged && !row->node.starts_with('.');
  };
  const bool has_nodes = Contains(head, "_Bound") || Contains(head, "Retiring");
  const bool has_header =
      (has_nodes || Contains(head, "Multiplex")) && HasHeading(head, "Value", IsToplevHeader);
  return has_header || HasLine(head, "%", is_row) ? Confidence::kLikely : Confidence::kNo;
}

void ParseToplev(Input& input, const ParseOptions&, ProfileBuilder& out) {
  const CoreKinds kinds = ReadCoreKinds(input, out);
  out.info().prefers_icicle = true;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    const Measurements& measured =
        kinds[i].summary.nodes().empty() ? kinds[i].intervals : kinds[i].summary;
    if (measured.nodes().empty()) continue;
    const std::int64_t scopes = measured.ScopeCount(measured.nodes().begin()->second);
    if (scopes > 1) {
      out.Report(
          DiagnosticCode::kEstimatedCosts,
          fmt::format(
              "{}: values are plain means over {} CPUs or intervals, however busy each was; toplev "
              "--global --summary weighs them",
              input.name(), scopes),
          scopes);
    }
    TopDownTree(measured, i == 0 ? "" : fmt::format("{}.", kCoreKinds[i]), out).AddCosts();
  }
}

}  // namespace fg
