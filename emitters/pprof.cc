#include "emitters/pprof.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <optional>
#include <protozero/pbf_builder.hpp>
#include <string>
#include <utility>
#include <vector>

#include "analysis/estimates/unfold.h"
#include "base/checked.h"
#include "base/compression.h"
#include "base/escape.h"
#include "base/text.h"
#include "emitters/exported_metrics.h"
#include "model/merge.h"
#include "model/schemas/pprof_fields.h"
#include "model/schemas/pprof_period.h"
#include "model/whole_units.h"

namespace fg {
namespace {

using namespace pprof;  // The field numbers.
template <typename Field>
using Builder = protozero::pbf_builder<Field>;

/// The view with stacks for each of `metrics`, which a call graph gives one at a time.
View StacksOfAll(const View& view, const std::vector<MetricId>& metrics) {
  if (metrics.size() == 1 || HasOnlyCalls(*view.profile, view.metric)) return StacksOf(view);
  ProfileBuilder sum;
  for (const MetricId metric : metrics)
    AddProfile(*StacksOf(WithMetric(view, metric)).profile, sum);
  View all = view;
  all.metric = sum.AddMetric(view.profile->metrics[view.metric]);
  all.profile = std::make_shared<const Profile>(std::move(sum).Finish());
  return all;
}

class PprofWriter {
 public:
  PprofWriter(const View& view, std::vector<MetricId> metrics)
      : view_(view),
        profile_(*view.profile),
        stacks_(profile_.stacks()),
        metrics_(std::move(metrics)),
        // Columns share their rows, so there is room for the sample count of one metric only.
        counts_samples_(metrics_.size() == 1 && profile_.metrics[view.metric].sampled &&
                        profile_.metrics[view.metric].unit != "samples"),
        location_ids_(stacks_.nodes.size()),
        used_functions_(profile_.functions.size()),
        used_modules_(profile_.modules.size()) {
    String("");
  }

  std::string Run() && {
    WriteSampleTypes();
    WriteSamples();
    WriteMappings();
    WriteLocations();
    WriteFunctions();
    WritePeriod();
    if (profile_.info.start_time != 0) {
      message_.add_int64(ProfileField::kTimeNanos, profile_.info.start_time);
    }
    if (profile_.info.elapsed != 0) {
      message_.add_int64(ProfileField::kDurationNanos, profile_.info.elapsed);
    }
    std::vector<std::int64_t> comments;
    if (profile_.info.estimated) comments.push_back(String(kEstimatedComment));
    message_.add_packed_int64(ProfileField::kComment, comments.begin(), comments.end());
    message_.add_int64(ProfileField::kDefaultSampleType,
                       String(profile_.metrics[view_.metric].name));
    for (const std::string& text : strings_) message_.add_string(ProfileField::kStringTable, text);
    return std::move(bytes_);
  }

 private:
  /// A frame, and the location of the frames that it is inlined into, if any.
  struct Location {
    FrameId frame{};
    std::uint32_t outer = 0;
    bool used = false;
  };

  std::int64_t String(std::string_view text) {
    const auto [entry, added] = string_ids_.try_emplace(ValidUtf8(text), strings_.size());
    if (added) strings_.push_back(entry->first);
    return entry->second;
  }

  static std::string UnitOf(const Metric& metric) {
    const std::string unit = WholeUnitOf(metric).text;
    return metric.decimals == 0 && KnownUnit(unit).empty() ? "count" : unit;
  }

  void WriteValueType(ProfileField field, std::string_view type, std::string_view unit) {
    Builder<ValueTypeField> record(message_, field);
    record.add_int64(ValueTypeField::kType, String(type));
    record.add_int64(ValueTypeField::kUnit, String(unit));
  }

  void WriteSampleTypes() {
    if (counts_samples_) WriteValueType(ProfileField::kSampleType, "samples", "count");
    for (const MetricId id : metrics_) {
      const Metric& metric = profile_.metrics[id];
      WriteValueType(ProfileField::kSampleType, metric.name, UnitOf(metric));
      factors_.push_back(WholeUnitOf(metric).factor);
    }
  }

  /// The mean cost of a sample of `metric`; zero if they were not counted.
  std::int64_t MeanPeriod(MetricId metric) const {
    std::int64_t value = 0;
    std::int64_t count = 0;
    for (const Sample& sample : stacks_.samples) {
      if (sample.metric != metric || !profile_.metrics[metric].sampled) continue;
      value += sample.value;
      count += sample.count;
    }
    return count > 0 ? value / count : 0;
  }

  /// pprof compares or merges two profiles only if their period types are equal. So a stated period
  /// is kept whichever metric is chosen, and none is made up for costs that were not sampled.
  void WritePeriod() {
    MetricId id = view_.metric;
    for (const MetricId other : profile_.metrics.ids()) {
      if (profile_.metrics[id].period == 0 && profile_.metrics[other].period != 0) id = other;
    }
    const Metric& metric = profile_.metrics[id];
    const std::int64_t period = metric.period != 0 ? metric.period : MeanPeriod(id);
    if (period <= 0) return;
    WriteValueType(ProfileField::kPeriodType, PeriodTypeOf(metric.name), UnitOf(metric));
    message_.add_int64(ProfileField::kPeriod, CheckedMultiply(period, WholeUnitOf(metric).factor));
  }

  bool IsInlined(StackId stack) const {
    const StackNode& node = stacks_.nodes[stack];
    return profile_.frames[node.frame].inlined && node.parent != kRootStack &&
           profile_.functions[profile_.LeafFunction(stack)].module ==
               profile_.functions[profile_.LeafFunction(node.parent)].module;
  }

  void NumberLocations() {
    absl::flat_hash_map<std::pair<FrameId, std::uint32_t>, std::uint32_t> ids;
    for (const StackId stack : stacks_.nodes.ids()) {
      if (stack == kRootStack) continue;
      const StackNode& node = stacks_.nodes[stack];
      const std::uint32_t outer = IsInlined(stack) ? location_ids_[node.parent] : 0;
      const auto [entry, added] = ids.try_emplace({node.frame, outer}, locations_.size());
      if (added) locations_.push_back({node.frame, outer});
      location_ids_[stack] = entry->second;
    }
  }

  void WriteLabels(const Thread& thread, Builder<SampleField>& sample) {
    const auto write = [&](std::string_view key, LabelField field, std::int64_t value) {
      Builder<LabelField> label(sample, SampleField::kLabel);
      label.add_int64(LabelField::kKey, String(key));
      label.add_int64(field, value);
    };
    if (!thread.name.empty()) write(kCommandLabel, LabelField::kStr, String(thread.name));
    if (thread.pid) write(kPidLabel, LabelField::kNum, *thread.pid);
    if (thread.tid) write(kTidLabel, LabelField::kNum, *thread.tid);
    for (const auto& [key, value] : thread.labels) {
      // pprof draws the sizes of allocations from this label.
      const std::optional<std::int64_t> size = key == "bytes" ? ParseInteger(value) : std::nullopt;
      write(key, size ? LabelField::kNum : LabelField::kStr, size ? *size : String(value));
    }
  }

  void WriteSample(StackId leaf, ThreadId thread, const std::vector<std::int64_t>& values) {
    std::vector<std::uint64_t> ids;
    for (StackId stack = leaf; stack != kRootStack; stack = stacks_.nodes[stack].parent) {
      ids.push_back(location_ids_[stack]);
      locations_[ids.back()].used = true;
      while (IsInlined(stack)) stack = stacks_.nodes[stack].parent;
    }
    Builder<SampleField> sample(message_, ProfileField::kSample);
    sample.add_packed_uint64(SampleField::kLocationId, ids.begin(), ids.end());
    sample.add_packed_int64(SampleField::kValue, values.begin(), values.end());
    WriteLabels(profile_.threads[thread], sample);
  }

  void WriteSamples() {
    NumberLocations();
    const auto row_of = [](const Sample& sample) { return std::pair(sample.stack, sample.thread); };
    std::vector<Sample> samples = stacks_.samples;
    std::erase_if(samples, [this](const Sample& sample) {
      return !std::ranges::binary_search(metrics_, sample.metric);
    });
    std::ranges::sort(samples, {}, row_of);
    const std::size_t first_column = counts_samples_ ? 1 : 0;
    std::vector<std::int64_t> values;
    for (auto sample = samples.begin(); sample != samples.end();) {
      const auto row = row_of(*sample);
      values.assign(first_column + metrics_.size(), 0);
      for (; sample != samples.end() && row_of(*sample) == row; ++sample) {
        const std::size_t i = std::ranges::lower_bound(metrics_, sample->metric) - metrics_.begin();
        Accumulate(values[first_column + i], CheckedMultiply(sample->value, factors_[i]));
        if (counts_samples_) values[0] += sample->count;
      }
      WriteSample(row.first, row.second, values);
    }
  }

  const Function& FunctionAt(const Location& location) const {
    return profile_.functions[profile_.frames[location.frame].function];
  }

  void WriteMappings() {
    for (const Location& location : locations_) {
      if (location.used) used_modules_[FunctionAt(location).module] = true;
    }
    std::vector<ModuleId> modules;
    for (const ModuleId id : used_modules_.ids()) {
      if (used_modules_[id] && id != kNoModule) modules.push_back(id);
    }
    // pprof takes the first mapping for the program's.
    std::stable_partition(modules.begin(), modules.end(), [this](ModuleId id) {
      const std::string_view name = Basename(profile_.modules[id].path);
      return !name.starts_with('[') && !name.ends_with(".map") && !name.ends_with(".so") &&
             !Contains(name, ".so.");
    });
    for (const ModuleId id : modules) {
      Builder<MappingField> mapping(message_, ProfileField::kMapping);
      mapping.add_uint64(MappingField::kId, Index(id));
      mapping.add_int64(MappingField::kFilename, String(profile_.modules[id].path));
      mapping.add_int64(MappingField::kBuildId, String(profile_.modules[id].build_id));
      // Or else pprof would look for the file, to name its addresses again.
      for (const MappingField has :
           {MappingField::kHasFunctions, MappingField::kHasFilenames, MappingField::kHasLineNumbers,
            MappingField::kHasInlineFrames}) {
        mapping.add_bool(has, true);
      }
    }
  }

  void WriteLocations() {
    for (std::uint32_t id = 1; id < locations_.size(); ++id) {
      if (!locations_[id].used) continue;
      Builder<LocationField> location(message_, ProfileField::kLocation);
      location.add_uint64(LocationField::kId, id);
      location.add_uint64(LocationField::kMappingId, Index(FunctionAt(locations_[id]).module));
      for (std::uint32_t at = id; at != 0; at = locations_[at].outer) {
        const Frame& frame = profile_.frames[locations_[at].frame];
        used_functions_[frame.function] = true;
        Builder<LineField> line(location, LocationField::kLine);
        line.add_uint64(LineField::kFunctionId, Index(frame.function) + 1);
        // The format counts a line in its function's file.
        if (frame.line != 0 && frame.file == profile_.functions[frame.function].file) {
          line.add_int64(LineField::kLine, frame.line);
        }
      }
    }
  }

  /// The line of each function's frame at offset zero; failing that, its lowest line with a cost.
  Table<FunctionId, std::uint32_t> StartLines() const {
    Table<FunctionId, std::uint32_t> lines(profile_.functions.size());
    Table<FunctionId, bool> exact(profile_.functions.size());
    for (const Frame& frame : profile_.frames) {
      const FunctionId id = frame.function;
      if (frame.line == 0 || exact[id] || frame.file != profile_.functions[id].file) continue;
      exact[id] = frame.address_kind == AddressKind::kFunctionOffset && frame.address == 0;
      if (exact[id] || lines[id] == 0 || frame.line < lines[id]) lines[id] = frame.line;
    }
    return lines;
  }

  void WriteFunctions() {
    const Table<FunctionId, std::uint32_t> start_lines = StartLines();
    for (const FunctionId id : used_functions_.ids()) {
      if (!used_functions_[id]) continue;
      const Function& row = profile_.functions[id];
      Builder<FunctionField> function(message_, ProfileField::kFunction);
      function.add_uint64(FunctionField::kId, Index(id) + 1);
      function.add_int64(FunctionField::kName, String(row.name));
      function.add_int64(FunctionField::kFilename, String(profile_.files[row.file]));
      if (start_lines[id] != 0) function.add_int64(FunctionField::kStartLine, start_lines[id]);
    }
  }

  const View& view_;
  const Profile& profile_;
  const Stacks& stacks_;
  std::vector<MetricId> metrics_;
  std::vector<std::int64_t> factors_;
  bool counts_samples_;
  Table<StackId, std::uint32_t> location_ids_;
  std::vector<Location> locations_ = {{}};  // By id; there is no id zero.
  Table<FunctionId, bool> used_functions_;
  Table<ModuleId, bool> used_modules_;
  absl::flat_hash_map<std::string, std::int64_t> string_ids_;
  std::vector<std::string> strings_;
  std::string bytes_;
  Builder<ProfileField> message_{bytes_};
};

}  // namespace

void EmitPprof(const View& view, const EmitOptions& options, Output& out) {
  const View stacks = view.profile->has_stacks()
                          ? StacksOf(view)
                          : StacksOfAll(view, ExportedMetrics(view, options));
  out.Write(Gzip(PprofWriter(stacks, ExportedMetrics(stacks, options)).Run()));
}

}  // namespace fg
