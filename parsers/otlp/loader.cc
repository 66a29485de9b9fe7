#include "parsers/otlp/loader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "base/text.h"
#include "model/facts.h"
#include "model/names/word_lists.h"
#include "model/schemas/otlp_schema.h"
#include "model/units.h"
#include "model/whole_units.h"

namespace fg::otlp {
namespace {

Metric MetricOfType(const Message::ValueType& type, const Dictionary& dictionary) {
  const std::string_view name = dictionary.String(type.type);
  std::string_view unit = dictionary.String(type.unit);
  if (unit == "By") unit = "bytes";  // As in UCUM, like the next two.
  if (unit == "1" || unit.starts_with('{')) unit = "count";
  Metric metric = MetricInUnit(name.empty() ? "samples" : name, unit);
  if (metric.unit == "count" && IsAny(metric.name, {"samples", "sample"})) metric.unit = "samples";
  if (metric.unit == "count" && metric.name.ends_with("objects")) metric.unit = "objects";
  if (IsAny(metric.name, {"off_cpu", "lock"}) && NanosecondsPer(metric.unit)) {
    metric.kind = MetricKind::kWait;
  }
  return metric;
}

bool CountsSamples(const Metric& metric) {
  return metric.unit == "samples" && metric.decimals == 0;
}

bool AreAllMultiples(const Message::Profile& profile, std::int64_t factor) {
  return std::ranges::all_of(profile.samples, [factor](const Message::Sample& sample) {
    return std::ranges::all_of(sample.values, [factor](std::int64_t v) { return v % factor == 0; });
  });
}

std::set<std::string_view> TypesIn(const Message::Scope& scope, const Dictionary& dictionary) {
  std::set<std::string_view> names;
  for (const Message::Profile& profile : scope.profiles) {
    for (const Message::ValueType& type : profile.types) names.insert(dictionary.String(type.type));
  }
  return names;
}

}  // namespace

void Loader::Add(const Message& message) {
  try {
    Dictionary dictionary(message, options_, code_, out_);
    for (const Message::Resource& resource : message.resources) {
      Thread shared;
      for (const Message::Attribute& attribute : resource.attributes) {
        AddLabels(attribute, dictionary, /*is_ours=*/false, shared);
      }
      for (const auto& [key, value] : shared.labels) {
        if (key == kHostKey) hosts_.insert(value);
        if (key == kCommandKey && message.resources.size() == 1) out_.info().command = value;
      }
      for (const Message::Scope& scope : resource.scopes) {
        const bool is_ours = scope.name == kOwnScope;
        Thread inherited = shared;
        std::erase_if(inherited.labels, [is_ours](const auto& label) {
          return is_ours && IsAny(label.first, {kHostKey, kCommandKey});
        });
        const std::set<std::string_view> measured = TypesIn(scope, dictionary);
        for (const Message::Profile& profile : scope.profiles) {
          AddProfile({message, dictionary, profile, measured, inherited, is_ours});
        }
      }
    }
  } catch (const BadIndex& fault) {
    throw Error(Refusal(fmt::format("{}, so it is damaged or has another schema", fault.what())));
  }
}

void Loader::AddProfile(Context context) {
  const Message::Profile& profile = context.profile;
  if (profile.samples.empty() && !context.is_ours) return;
  if (profile.types.empty() || (profile.types.size() > 1 && !context.message.has_columns)) {
    throw Error(Refusal("does not say what its samples measure"));
  }
  for (const std::int64_t index : profile.attributes) {
    AddLabels(context.dictionary.Attribute(index), context.dictionary, context.is_ours,
              context.thread);
  }
  AddColumns(context);
  if (profile.time >= 0 && profile.duration >= 0 && (profile.time > 0 || profile.duration > 0)) {
    start_ = std::min(start_, profile.time);
    end_ = std::max(end_, profile.time + std::min(profile.duration, INT64_MAX - profile.time));
  }
  if (context.is_ours) {
    const auto fact = [&](std::string_view key) {
      return ParseInteger(context.dictionary.Find(profile.attributes, key)).value_or(0);
    };
    out_.info().estimated |= fact(kEstimatedKey) != 0;
    out_.info().thread_roots |= fact(kThreadRootsKey) != 0;
    Accumulate(out_.info().lost_samples, std::max<std::int64_t>(fact(kLostSamplesKey), 0));
  }
  for (const Message::Sample& sample : profile.samples) {
    try {
      AddSample(context, sample);
    } catch (const BadIndex& fault) {
      out_.Skip(ParseError(input_name_, sample.position, fmt::format("a sample {}", fault.what())));
    }
  }
}

Loader::Column Loader::ColumnOf(const Context& context, std::size_t source) const {
  const Message::Profile& profile = context.profile;
  Column column{.metric = MetricOfType(profile.types[source], context.dictionary),
                .source = source};
  Metric& metric = column.metric;
  const Metric period = MetricOfType(profile.period_type, context.dictionary);
  if (period.unit == metric.unit && period.decimals == metric.decimals && profile.period > 0 &&
      (period.name == metric.name || metric.unit == "bytes")) {
    metric.period = profile.period;
  }
  if (!context.is_ours) {
    if (CountsSamples(metric)) metric.kind = JudgeMetric(period);
    if (metric.kind == MetricKind::kCount) metric.kind = MetricKind::kUnknown;
    metric.sampled = CountsSamples(metric) ||
                     std::ranges::all_of(profile.samples, [](const Message::Sample& sample) {
                       return !sample.times.empty();
                     });
    return column;
  }
  const auto fact = [&](std::string_view key) {
    return context.dictionary.Find(profile.attributes, key);
  };
  constexpr std::int64_t kMostDecimals = 18;
  const Metric exact{.unit = std::string(fact(kUnitKey)),
                     .decimals = static_cast<int>(std::clamp<std::int64_t>(
                         ParseInteger(fact(kDecimalsKey)).value_or(0), 0, kMostDecimals))};
  if (!exact.unit.empty() && AreAllMultiples(profile, WholeUnitOf(exact).factor)) {
    metric.unit = exact.unit;
    metric.decimals = exact.decimals;
    column.divisor = WholeUnitOf(exact).factor;
    metric.period /= column.divisor;
  }
  const auto* const kind = std::ranges::find(kKindNames, fact(kKindKey));
  if (kind != kKindNames.end()) metric.kind = static_cast<MetricKind>(kind - kKindNames.begin());
  metric.sampled = !fact(kSampledKey).empty();
  metric.more_is_worse = fact(kMoreIsBetterKey).empty();
  return column;
}

void Loader::AddColumns(Context& context) {
  const Message::Profile& profile = context.profile;
  std::vector<Column>& columns = context.columns;
  const auto add = [&](Column column) {
    // Two columns of one name must not be added together.
    while (std::ranges::count(columns, column.id = out_.AddMetric(column.metric), &Column::id) >
           0) {
      column.metric.name += fmt::format("#{}", columns.size() + 1);
    }
    // Another profile may have given it more decimals.
    const int more = out_.profile().metrics[column.id].decimals - column.metric.decimals;
    column.multiplier = ScaleByPowerOfTen(column.multiplier, more);
    columns.push_back(std::move(column));
  };
  for (std::size_t i = 0; i < profile.types.size(); ++i) add(ColumnOf(context, i));
  if (!std::exchange(has_default_, true)) {
    const bool is_named = static_cast<std::uint64_t>(profile.default_type) < columns.size();
    out_.info().default_metric = columns[is_named ? profile.default_type : 0].id;
  }

  // Agents count samples, and leave it to the reader to make time of them.
  Metric time = MetricOfType(profile.period_type, context.dictionary);
  if (context.is_ours || columns.size() != 1 || !CountsSamples(columns.front().metric) ||
      profile.period <= 0 || !NanosecondsPer(time.unit) || context.measured.contains(time.name)) {
    return;
  }
  time.sampled = true;
  time.period = profile.period;
  add({.metric = time, .multiplier = profile.period, .counts_samples = true});
}

void Loader::AddLabels(const Message::Attribute& attribute, const Dictionary& dictionary,
                       bool is_ours, Thread& thread) {
  const std::string_view key = dictionary.String(attribute.key);
  if (key.starts_with(kOwnPrefix)) return;
  if (attribute.is_nested) {
    out_.Report(DiagnosticCode::kPartNotShown,
                fmt::format("the attribute {} nests its values, so it is no label", Excerpt(key)));
    return;
  }
  // A sample's own word counts before its resource's.
  std::erase_if(thread.labels, [key](const auto& label) { return label.first == key; });
  for (const Message::Text& value : attribute.values) {
    const std::string_view text = dictionary.String(value);
    const bool is_first = &value == &attribute.values.front();
    if (is_first && key == kThreadNameKey) {
      thread.name = text;
    } else if (is_first && value.is_integer && (key == kThreadIdKey || key == kPidKey)) {
      (key == kPidKey ? thread.pid : thread.tid) = ParseInteger(text);
    } else if (is_ours || !text.empty()) {
      thread.labels.emplace_back(key, text);
    }
  }
}

ThreadId Loader::ThreadOf(const Context& context, const Message::Sample& sample) {
  Thread thread = context.thread;
  for (const std::int64_t index : sample.attributes) {
    AddLabels(context.dictionary.Attribute(index), context.dictionary, context.is_ours, thread);
  }
  if (sample.link > 0 && sample.link >= std::ssize(context.message.links)) throw BadIndex("a link");
  if (sample.link >= 0 && !context.message.links.empty()) {
    const Message::Link& link = context.message.links[sample.link];
    if (link.trace.find_first_not_of("0A=") != std::string::npos) {  // Zeros, in hex or base64.
      thread.labels.emplace_back("trace_id", link.trace);
      thread.labels.emplace_back("span_id", link.span);
    }
  }
  std::ranges::sort(thread.labels);
  return out_.AddThread(thread);
}

std::vector<Loader::Observation> Loader::ObservationsOf(const Context& context,
                                                        const Message::Sample& sample,
                                                        std::size_t source) {
  const Message::Numbers& values = sample.values;
  const std::int64_t times = std::ssize(sample.times);
  const std::size_t types = context.profile.types.size();
  std::vector<Observation> all;
  if (types == 1 && (values.empty() || std::ssize(values) == times)) {
    for (std::int64_t i = 0; i < times; ++i) {
      all.push_back({values.empty() ? 1 : values[i], sample.times[i], true});
    }
  } else if (types == 1 && times == 0) {
    for (const std::int64_t value : values) all.push_back({value});
  } else if (context.message.has_columns && values.size() == types) {
    // One sum for all its times. The eBPF agent wrote 1, however many samples there were.
    const bool each_is_one = CountsSamples(context.columns[source].metric) && values[source] == 1;
    const std::int64_t sum = each_is_one ? std::max<std::int64_t>(times, 1) : values[source];
    if (times == 0) all.push_back({sum});
    for (std::int64_t i = 0; i < times; ++i) {
      all.push_back({sum / times + (i == 0 ? sum % times : 0), sample.times[i], true});
    }
  }
  return all;
}

void Loader::AddSample(const Context& context, const Message::Sample& sample) {
  if (ObservationsOf(context, sample, 0).empty()) {
    return out_.Skip(ParseError(
        input_name_, sample.position,
        fmt::format("a sample has {} and {} for {}", Plural(std::ssize(sample.values), "value"),
                    Plural(std::ssize(sample.times), "time"),
                    Plural(std::ssize(context.profile.types), "sample type"))));
  }
  const auto fact = [&](std::string_view key) {
    return context.is_ours ? context.dictionary.Find(sample.attributes, key) : std::string_view();
  };
  const std::string_view count = fact(kCountKey);
  const bool is_span = !fact(kSpanKey).empty();
  Sample row{.stack = context.dictionary.StackOf(context.profile, sample),
             .thread = ThreadOf(context, sample),
             .cut = !fact(kCutKey).empty()};
  for (const Column& column : context.columns) {
    row.metric = column.id;
    for (const Observation& seen : ObservationsOf(context, sample, column.source)) {
      const std::int64_t value = seen.value / column.divisor;
      row.value = CheckedMultiply(value, column.multiplier);
      row.count = ParseInteger(count).value_or(
          column.counts_samples ? value : ImpliedCount(column.metric, value, seen.has_time));
      if (row.value == 0 && row.count == 0 && !context.is_ours) continue;
      out_.AddSample(row);
      if (!options_.detail.timeline) continue;
      if (seen.has_time) timed_.insert(column.id);
      const std::int64_t time =
          std::max<std::int64_t>(seen.has_time ? seen.time : context.profile.time, 0);
      const std::int64_t duration = is_span ? DurationOf(value, column.metric) : 0;
      timeline_.push_back({row, time, std::min(duration, INT64_MAX - time)});
      decimals_.push_back(out_.profile().metrics[column.id].decimals);
    }
  }
}

void Loader::Finish() {
  for (std::size_t i = 0; i < timeline_.size(); ++i) {
    Sample& sample = timeline_[i].sample;
    sample.value = ScaleByPowerOfTen(sample.value,
                                     out_.profile().metrics[sample.metric].decimals - decimals_[i]);
  }
  std::erase_if(timeline_, [this](const Moment& m) { return !timed_.contains(m.sample.metric); });
  std::ranges::stable_sort(timeline_, {}, &Moment::time);
  for (const Moment& moment : timeline_) out_.AddMoment(moment);
  if (hosts_.size() == 1) out_.info().host = *hosts_.begin();
  if (start_ > end_) return;
  out_.info().start_time = start_ >= kEarliestDate ? start_ : 0;
  out_.info().elapsed = end_ - start_;
}

}  // namespace fg::otlp
