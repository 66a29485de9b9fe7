#include "emitters/callgrind/callgrind.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/checked.h"
#include "base/escape.h"
#include "base/text.h"
#include "emitters/callgrind/rows.h"
#include "emitters/exported_metrics.h"
#include "model/schemas/callgrind_notes.h"
#include "model/whole_units.h"

namespace fg {
namespace {

using callgrind::Place;
using callgrind::Routine;

/// Numbers the names of one kind, and spells each out the first time only.
template <typename Key>
class NameNumbers {
 public:
  void Write(std::string_view field, const Key& key, std::string_view name, Output& out) {
    const auto [entry, added] = numbers_.try_emplace(key, numbers_.size() + 1);
    out.Print("{}=({})", field, entry->second);
    if (added) out.Print(" {}", Trim(name).empty() ? "???" : Printable(name));
    out.Put('\n');
  }

 private:
  std::map<Key, std::size_t> numbers_;
};

bool HasEstimates(const Profile& profile, MetricId metric) {
  if (profile.has_stacks()) return profile.info.estimated;
  const Edges& edges = profile.edges();
  bool estimated = profile.info.estimated || edges.costs[metric].shared_by_calls;
  for (const CallId id : edges.calls.ids()) {
    estimated |= !edges.costs[metric].calls[id] && edges.calls[id].caller != edges.calls[id].callee;
  }
  return estimated;
}

class CallgrindWriter {
 public:
  CallgrindWriter(const Profile& profile, std::vector<MetricId> metrics, Output& out)
      : profile_(profile),
        metrics_(std::move(metrics)),
        rows_(callgrind::RowsOf(profile, metrics_)),
        out_(out) {}

  void Run() {
    WriteHeader();
    WriteEvents();
    std::vector<std::int64_t> totals(metrics_.size());
    for (const auto& [place, costs] : rows_) {
      if (place.callee) continue;
      for (std::size_t i = 0; i < totals.size(); ++i) Accumulate(totals[i], costs.values[i]);
    }
    out_.Write("summary:");
    WriteValues(totals);
    WriteBody();
    out_.Write("\ntotals:");
    WriteValues(totals);
  }

 private:
  void WriteHeader() {
    out_.Print("# callgrind format\nversion: 1\ncreator: {}\n", callgrind::kOwnCreator);
    if (!Trim(profile_.info.command).empty())
      out_.Print("cmd: {}\n", Printable(profile_.info.command));
    if (std::ranges::none_of(rows_, [](const auto& row) { return row.second.calls.has_value(); })) {
      out_.Print("desc: {}\n", callgrind::kCallsNotCounted);
    }
    if (HasEstimates(profile_, metrics_.front())) {
      out_.Print("desc: {}\n", callgrind::kCallCostsEstimated);
    }
    out_.Write("positions: line\n");
  }

  void WriteEvents() {
    std::set<std::string> taken;
    std::string events;
    for (const MetricId id : metrics_) {
      const Metric& metric = profile_.metrics[id];
      std::string name = metric.name;
      std::ranges::replace_if(
          name, [](char c) { return !IsLetter(c) && !IsDigit(c); }, '_');
      if (name.empty() || !IsLetter(name.front())) name.insert(0, 1, 'E');
      while (!taken.insert(name).second) name += '_';
      const WholeUnit unit = WholeUnitOf(metric);
      factors_.push_back(unit.factor);
      out_.Print("event: {} : {} ({})\n", name, Printable(metric.name), Printable(unit.text));
      events += " " + name;
    }
    out_.Print("events:{}\n", events);
  }

  void WriteValues(const std::vector<std::int64_t>& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      out_.Print(" {}", CheckedMultiply(values[i], factors_[i]));
    }
    out_.Put('\n');
  }

  void WriteRoutine(const Routine& routine, bool is_callee) {
    const Function& function = profile_.functions[routine.function];
    objects_.Write(is_callee ? "cob" : "ob", function.module,
                   profile_.modules[function.module].path, out_);
    files_.Write(is_callee ? "cfi" : "fl", function.file, profile_.files[function.file], out_);
    functions_.Write(
        is_callee ? "cfn" : "fn", routine,
        routine.level == 0 ? function.name : fmt::format("{}'{}", function.name, routine.level + 1),
        out_);
  }

  void WriteBody() {
    std::optional<Routine> current;
    for (const auto& [place, costs] : rows_) {
      if (place.routine != current) {
        out_.Put('\n');
        WriteRoutine(current.emplace(place.routine), false);
      }
      if (place.callee) {
        WriteRoutine(*place.callee, true);
        out_.Print("calls={} 0\n", costs.calls.value_or(1));
      }
      out_.Print("{}", place.line);
      WriteValues(costs.values);
    }
  }

  const Profile& profile_;
  std::vector<MetricId> metrics_;
  std::vector<std::int64_t> factors_;
  callgrind::Rows rows_;
  Output& out_;
  NameNumbers<ModuleId> objects_;
  NameNumbers<FileId> files_;
  NameNumbers<Routine> functions_;
};

}  // namespace

void EmitCallgrind(const View& view, const EmitOptions& options, Output& out) {
  const View shown = Pruned(view);
  std::vector<MetricId> metrics = ExportedMetrics(shown, options);
  // Readers show the first event.
  std::stable_partition(metrics.begin(), metrics.end(),
                        [&](MetricId metric) { return metric == shown.metric; });
  CallgrindWriter(*shown.profile, std::move(metrics), out).Run();
}

}  // namespace fg
