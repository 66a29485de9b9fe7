#include "emitters/otlp/otlp.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <protozero/pbf_writer.hpp>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "analysis/estimates/unfold.h"
#include "base/checked.h"
#include "base/escape.h"
#include "emitters/emit_options.h"
#include "emitters/otlp/tables.h"
#include "model/schemas/otlp_schema.h"
#include "model/whole_units.h"

namespace fg::otlp {
namespace {

using protozero::pbf_writer;

/// Whether `moments` hold just the costs of `samples`.
bool AddUp(std::span<const Moment> moments, std::span<const Moment> samples, bool counted) {
  absl::flat_hash_map<std::tuple<StackId, ThreadId, bool>, std::pair<std::uint64_t, std::uint64_t>>
      gaps;
  const auto add = [&](std::span<const Moment> rows, std::uint64_t sign) {
    for (const auto& [sample, time, duration] : rows) {
      auto& [value, count] = gaps[{sample.stack, sample.thread, sample.cut}];
      value += sign * static_cast<std::uint64_t>(sample.value);
      if (counted) count += sign * static_cast<std::uint64_t>(sample.count);
    }
  };
  add(moments, 1);
  add(samples, UINT64_MAX);
  return std::ranges::all_of(
      gaps, [](const auto& gap) { return gap.second.first == 0 && gap.second.second == 0; });
}

/// Writes the metrics of one profile of stacks, each as a Profile message.
class ProfileWriter {
 public:
  ProfileWriter(const Profile& profile, const EmitOptions& options, Tables& tables)
      : profile_(profile),
        options_(options),
        tables_(tables),
        entries_(profile, tables),
        sums_(profile.metrics.size()),
        moments_(profile.metrics.size()),
        start_(profile.info.start_time),
        duration_(profile.info.elapsed) {
    for (const Sample& sample : profile.stacks().samples) sums_[sample.metric].push_back({sample});
    const std::vector<Moment>& timeline = profile.stacks().timeline;
    const auto is_timed = [](const Moment& m) { return m.time != 0 || m.duration != 0; };
    if (std::ranges::none_of(timeline, is_timed)) return;
    for (const Moment& moment : timeline) moments_[moment.sample.metric].push_back(moment);

    const auto [first, last] = std::ranges::minmax(timeline, {}, &Moment::time);
    if (first.time < 0 || (start_ != 0 && first.time < kEarliestDate)) {
      shift_ = CheckedSubtract(start_, first.time);
    }
    start_ = start_ != 0 ? std::min(start_, first.time + shift_) : first.time + shift_;
    duration_ = std::max(duration_, CheckedAdd(CheckedAdd(last.time, shift_) - start_, 1));
  }

  /// `is_first` gives it the facts that must be counted only once.
  std::string Encode(MetricId id, bool is_first) {
    const Metric& metric = profile_.metrics[id];
    const bool timed = !moments_[id].empty() && AddUp(moments_[id], sums_[id], metric.sampled);
    if (!timed && !moments_[id].empty()) {
      options_.note(fmt::format("only some costs of {} have times, so it is written without any",
                                Printable(metric.name)));
    }
    std::string bytes;
    pbf_writer message(bytes);
    WriteType(ProfileField::kSampleType, metric, message);
    WriteSamples(timed ? moments_[id] : sums_[id], metric, timed, message);
    if (start_ != 0) message.add_fixed64(ProfileField::kTime, start_);
    if (duration_ != 0) message.add_uint64(ProfileField::kDuration, duration_);
    if (metric.period != 0) {
      WriteType(ProfileField::kPeriodType, metric, message);
      message.add_int64(ProfileField::kPeriod,
                        CheckedMultiply(metric.period, WholeUnitOf(metric).factor));
    }
    const Indexes facts = FactsOf(metric, is_first);
    message.add_packed_int32(ProfileField::kAttributes, facts.begin(), facts.end());
    return bytes;
  }

 private:
  void WriteType(std::uint32_t field, const Metric& metric, pbf_writer& message) {
    const std::string unit = WholeUnitOf(metric).text;
    const bool is_count = metric.decimals == 0 && KnownUnit(unit).empty();
    pbf_writer type(message, field);
    type.add_int32(ValueTypeField::kType, tables_.String(metric.name));
    type.add_int32(ValueTypeField::kUnit, tables_.String(is_count ? "count" : unit));
  }

  Indexes FactsOf(const Metric& metric, bool is_first) {
    Indexes facts = {tables_.Attribute(kUnitKey, metric.unit)};
    if (metric.kind != MetricKind::kUnknown) {
      const std::string_view kind = kKindNames.at(static_cast<std::size_t>(metric.kind));
      facts.push_back(tables_.Attribute(kKindKey, kind));
    }
    const auto add = [&](std::string_view key, std::int64_t value) {
      if (value != 0) facts.push_back(tables_.Attribute(key, value));
    };
    add(kDecimalsKey, metric.decimals);
    add(kSampledKey, metric.sampled);
    add(kMoreIsBetterKey, !metric.more_is_worse);
    add(kEstimatedKey, profile_.info.estimated);
    add(kThreadRootsKey, profile_.info.thread_roots);
    add(kLostSamplesKey, is_first ? profile_.info.lost_samples : 0);
    return facts;
  }

  void WriteSamples(std::vector<Moment>& rows, const Metric& metric, bool timed,
                    pbf_writer& message) {
    // Rows that agree in all this are one Sample.
    const auto identity = [&](const Moment& moment) {
      const Sample& sample = moment.sample;
      const bool is_implied =
          !metric.sampled || sample.count == ImpliedCount(metric, sample.value, timed);
      const bool is_span =
          moment.duration > 0 && moment.duration == DurationOf(sample.value, metric);
      return std::tuple(sample.stack, sample.thread, sample.cut, is_span, is_implied,
                        is_implied ? 0 : sample.count);
    };
    std::ranges::stable_sort(rows, {}, identity);
    const std::int64_t factor = WholeUnitOf(metric).factor;
    for (auto row = rows.begin(); row != rows.end();) {
      const auto shared = identity(*row);
      std::vector<std::int64_t> values;
      std::vector<std::uint64_t> times;
      do {
        values.push_back(CheckedMultiply(row->sample.value, factor));
        if (timed) times.push_back(row->time + shift_);
      } while (++row != rows.end() && timed && identity(*row) == shared);

      const auto [stack, thread, cut, is_span, is_implied, count] = shared;
      Indexes attributes = entries_.AttributesOf(thread);
      if (cut) attributes.push_back(tables_.Attribute(kCutKey, 1));
      if (is_span) attributes.push_back(tables_.Attribute(kSpanKey, 1));
      if (!is_implied) attributes.push_back(tables_.Attribute(kCountKey, count));
      pbf_writer sample(message, ProfileField::kSamples);
      sample.add_int32(SampleField::kStack, entries_.StackOf(stack));
      sample.add_packed_int32(SampleField::kAttributes, attributes.begin(), attributes.end());
      sample.add_packed_int64(SampleField::kValues, values.begin(), values.end());
      sample.add_packed_fixed64(SampleField::kTimes, times.begin(), times.end());
    }
  }

  const Profile& profile_;
  const EmitOptions& options_;
  Tables& tables_;
  ProfileEntries entries_;
  Table<MetricId, std::vector<Moment>> sums_;
  Table<MetricId, std::vector<Moment>> moments_;
  std::int64_t start_;
  std::int64_t duration_;
  std::int64_t shift_ = 0;  // Makes dates of the timeline's times, where the start is known.
};

void WriteProfiles(const View& view, const EmitOptions& options, Tables& tables,
                   pbf_writer& scope) {
  const View first = StacksOf(view);
  ProfileWriter writer(*first.profile, options, tables);
  scope.add_message(ScopeProfilesField::kProfiles, writer.Encode(first.metric, true));
  for (const MetricId id : view.profile->metrics.ids()) {
    if (id == view.metric) continue;
    if (view.profile->has_stacks()) {
      scope.add_message(ScopeProfilesField::kProfiles, writer.Encode(id, false));
    } else if (!HasOnlyCalls(*view.profile, id)) {
      // A call graph gives stacks for one metric at a time.
      const View other = StacksOf(WithMetric(view, id));
      scope.add_message(ScopeProfilesField::kProfiles,
                        ProfileWriter(*other.profile, options, tables).Encode(other.metric, false));
    }
  }
}

void WriteResource(const ProfileInfo& info, pbf_writer& parent) {
  pbf_writer resource(parent, ResourceProfilesField::kResource);
  const auto write = [&resource](std::string_view key, std::string_view text) {
    if (text.empty()) return;
    const Scalar value = text;
    pbf_writer attribute(resource, ResourceField::kAttributes);
    attribute.add_string(AttributeField::kKey, key.data(), key.size());
    attribute.add_message(AttributeField::kValue, EncodeValue({&value, 1}));
  };
  write(kHostKey, info.host);
  write(kCommandKey, info.command);
}

}  // namespace
}  // namespace fg::otlp

namespace fg {

void EmitOtlp(const View& view, const EmitOptions& options, Output& out) {
  otlp::Tables tables;
  std::string bytes;
  protozero::pbf_writer data(bytes);
  {
    protozero::pbf_writer resource(data, otlp::DataField::kResourceProfiles);
    otlp::WriteResource(view.profile->info, resource);
    protozero::pbf_writer scope(resource, otlp::ResourceProfilesField::kScopeProfiles);
    protozero::pbf_writer(scope, otlp::ScopeProfilesField::kScope)
        .add_string(otlp::ScopeField::kName, otlp::kOwnScope.data(), otlp::kOwnScope.size());
    otlp::WriteProfiles(view, options, tables, scope);
  }
  data.add_message(otlp::DataField::kDictionary, tables.Encode());
  out.Write(bytes);
}

}  // namespace fg
