#include "parsers/json/own_fields.h"

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "model/viewer_fields.h"

namespace fg {

const std::vector<std::int64_t>& OwnFields::Column(std::string_view name) const {
  static const std::vector<std::int64_t> kAbsent;
  const auto found = columns.find(name);
  return found == columns.end() ? kAbsent : found->second;
}

bool OwnFields::Fits(std::size_t samples) const {
  for (const auto& [name, column] : columns) {
    if (column.size() > 1 && column.size() != samples) return false;
  }
  const auto is_listed = [&](std::int64_t row) { return row >= 0 && row < std::ssize(threads); };
  return !metric.name.empty() && !threads.empty() && std::ranges::all_of(Column("rows"), is_listed);
}

OwnFieldsReader::OwnFieldsReader(const JsonStream& json,
                                 std::function<std::unique_ptr<OwnFields>&()> target)
    : json_(json) {
  scope_.children = {{"metric", &metric_}, {"threads", &threads_}};
  for (const char* name : {"rows", "counts", "cuts", "durations", "times", "values", "events"}) {
    scope_.children.emplace_back(name, &numbers_);
  }
  scope_.on_open = [this, target = std::move(target)](std::string_view) {
    target() = std::make_unique<OwnFields>();
    fields_ = target().get();
  };
  scope_.on_value = [this](std::string_view key, std::string_view text) {
    if (key == "command") fields_->info.command = text;
    if (key == "estimated") fields_->info.estimated = text == "1";
    if (key == "threadRoots") fields_->info.thread_roots = text == "1";
    if (key == "origin") fields_->origin = json_.Integer(text, "the origin of time");
  };
  metric_.on_value = [this](auto key, auto text) { ReadMetricField(key, text); };
  threads_.children = {{JsonScope::kAny, &thread_}};
  thread_.children = {{"labels", &labels_}};
  thread_.on_open = [this](std::string_view) { fields_->threads.emplace_back(); };
  thread_.on_value = [this](std::string_view key, std::string_view text) {
    Thread& thread = fields_->threads.back();
    if (key == "name") thread.name = text;
    if (key == "pid") thread.pid = json_.Integer(text, "a process's id");
    if (key == "tid") thread.tid = json_.Integer(text, "a thread's id");
  };
  thread_.on_close = [this] {
    auto& labels = fields_->threads.back().labels;
    std::stable_sort(labels.begin(), labels.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
  };
  labels_.on_value = [this](std::string_view key, std::string_view text) {
    fields_->threads.back().labels.emplace_back(key, text);
  };
  numbers_.on_open = [this](std::string_view key) {
    column_ = &fields_->columns[std::string(key)];
  };
  numbers_.on_value = [this](std::string_view, std::string_view text) {
    column_->push_back(json_.Integer(text, "a field of a sample"));
  };
}

void OwnFieldsReader::ReadMetricField(std::string_view key, std::string_view text) {
  constexpr std::int64_t kMostMetricDecimals = 18;
  Metric& metric = fields_->metric;
  if (key == "name") metric.name = text;
  if (key == "unit") metric.unit = text;
  if (key == "sampled") metric.sampled = text == "1";
  if (key == "moreIsWorse") metric.more_is_worse = text == "1";
  if (key == "period") metric.period = std::max<std::int64_t>(json_.Integer(text, "a period"), 0);
  if (key == "kind") {
    const std::size_t kind =
        std::ranges::find(kViewerMetricKinds, text) - kViewerMetricKinds.begin();
    if (kind < kViewerMetricKinds.size()) metric.kind = static_cast<MetricKind>(kind);
  }
  if (key == "decimals") {
    const std::int64_t decimals = json_.Integer(text, "decimals");
    if (decimals < 0 || decimals > kMostMetricDecimals) {
      throw json_.ErrorHere("a metric must have from 0 to 18 decimals");
    }
    metric.decimals = static_cast<int>(decimals);
  }
}

OwnSamples::OwnSamples(const OwnFields& fields, const Detail& detail, ProfileBuilder& out)
    : rows_(fields.Column("rows")),
      counts_(fields.Column("counts")),
      cuts_(fields.Column("cuts")),
      durations_(fields.Column("durations")),
      times_(fields.Column("times")),
      values_(fields.Column("values")),
      origin_(fields.origin),
      timeline_(detail.timeline),
      out_(out),
      metric_(out.AddMetric(fields.metric)),
      missing_decimals_(out.profile().metrics[metric_].decimals - fields.metric.decimals) {
  for (const Thread& thread : fields.threads) threads_.push_back(out.AddThread(thread));
  out.info().command = fields.info.command;
  out.info().estimated |= fields.info.estimated;
  out.info().thread_roots |= fields.info.thread_roots;
}

void OwnSamples::Add(std::size_t index, StackId stack, std::int64_t value, std::int64_t time) {
  const auto get = [&](const std::vector<std::int64_t>& column, std::int64_t otherwise) {
    return column.empty() ? otherwise : column[column.size() == 1 ? 0 : index];
  };
  const Sample sample{.stack = stack,
                      .thread = threads_[get(rows_, 0)],
                      .metric = metric_,
                      .cut = get(cuts_, 0) != 0,
                      .value = ScaleByPowerOfTen(get(values_, value), missing_decimals_),
                      .count = std::max<std::int64_t>(get(counts_, 0), 0)};
  out_.AddSample(sample);
  if (!timeline_) return;
  out_.AddMoment({sample, CheckedAdd(origin_, get(times_, time)),
                  std::max<std::int64_t>(get(durations_, 0), 0)});
}

}  // namespace fg
