#include "emitters/html/report_stacks.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/checked.h"
#include "emitters/flame/grow_tree.h"
#include "emitters/html/short_paths.h"

namespace fg {

ReportStacks::ReportStacks(std::span<const View> metrics, const EmitOptions& options)
    : profile_(*metrics[0].profile), options_(options), names_(metrics[0], true, tree_.names) {
  Table<MetricId, char> shown(profile_.metrics.size());
  for (const View& view : metrics) shown[view.metric] = 1;
  for (const Sample& sample : profile_.stacks().samples) {
    if (shown[sample.metric] && sample.value > 0) samples_.push_back(&sample);
  }
  nodes_ = AddStacks(profile_, samples_, names_, tree_);
  ShortenModules(tree_);
  tree_.prefers_icicle = profile_.info.prefers_icicle;

  // An order by weight follows the first metric.
  Show(metrics[0]);
  layout_ = LayOut(tree_, options.flame.order, kAllFrames);
  frame_of_node_.resize(tree_.nodes.size());
  for (std::uint32_t i = 0; i < layout_.frames.size(); ++i)
    frame_of_node_[layout_.frames[i].node] = i;
}

void ReportStacks::Show(const View& metric) {
  for (FlameTree::Node& node : tree_.nodes) node.self = node.total = 0;
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    if (samples_[i]->metric == metric.metric)
      Accumulate(tree_.nodes[nodes_[i]].self, samples_[i]->value);
  }
  tree_.SumTotals();
  tree_.metric = profile_.metrics[metric.metric];
  tree_.whole = metric.whole;
  tree_.caption = {FlameCaption(metric, options_.flame)};
}

void ReportStacks::WriteShared(FunctionList& functions, ReportPage& page, DataWriter& json) {
  UsedNames used(tree_, layout_);
  std::vector<std::int64_t> numbers;
  for (const std::uint32_t name : used.tree_names) {
    const std::optional<FunctionId> function = names_.FunctionOf(name);
    numbers.push_back(function ? functions.NumberOf(*function) : 0);
  }
  for (std::int64_t number = 1; const std::string_view placeholder : kReportPlaceholders) {
    used.tree_names.push_back(static_cast<std::uint32_t>(tree_.names.size()));
    tree_.names.push_back({.text = std::string(placeholder), .is_code = false});
    numbers.push_back(number++);
  }

  used.Spell(tree_);
  FlamePicture picture(tree_, options_);
  json.Open("stacks");
  WriteShape(layout_, used, json);
  WriteStyle(picture, used, 1, json);
  json.Packed("functionOfName", numbers);
  json.EndObject();
  page.swatches = picture.palette.swatches();
}

void ReportStacks::WriteChoice(const View& metric, ReportPage& page, DataWriter& json) {
  Show(metric);
  const FlamePicture picture(tree_, options_);
  WriteScaleAndHeading(picture, json);
  if (page.still.empty()) page.still = StillPicture(tree_, options_);
}

CellSeries ReportStacks::CellsOf(const View& metric, const ReportThreads& threads,
                                 const Table<StackId, std::uint32_t>& places) const {
  const auto cell_of = [&](const Sample& sample, std::uint32_t frame) {
    return Cell{.track = threads.TrackOf(sample.thread),
                .frame = frame,
                .row = Index(sample.thread),
                .place = places.empty() ? 0 : places[sample.stack],
                .value = sample.value};
  };
  std::vector<Cell> sums;
  absl::flat_hash_map<std::pair<StackId, ThreadId>, std::uint32_t> frames;
  sums.reserve(samples_.size());
  if (!profile_.stacks().timeline.empty()) frames.reserve(samples_.size());
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    const Sample& sample = *samples_[i];
    if (sample.metric != metric.metric) continue;
    sums.push_back(cell_of(sample, frame_of_node_[nodes_[i]]));
    if (!profile_.stacks().timeline.empty())
      frames[{sample.stack, sample.thread}] = sums.back().frame;
  }

  std::vector<Cell> moments;
  moments.reserve(static_cast<std::size_t>(std::ranges::count_if(
      profile_.stacks().timeline, [&](auto& at) { return at.sample.metric == metric.metric; })));
  std::int64_t missing = 0;
  bool has_clock = false;
  for (const Cell& cell : sums) Accumulate(missing, cell.value);
  for (const Moment& moment : profile_.stacks().timeline) {
    if (moment.sample.metric != metric.metric || moment.sample.value <= 0) continue;
    const auto frame = frames.find({moment.sample.stack, moment.sample.thread});
    if (frame == frames.end()) continue;
    Cell& cell = moments.emplace_back(cell_of(moment.sample, frame->second));
    cell.time = moment.time;
    cell.length = std::max<std::int64_t>(moment.duration, 1);
    missing = CheckedSubtract(missing, cell.value);
    has_clock |= moment.time != 0 || moment.duration != 0;
  }
  // Times that cover only a part of the costs, as in a sum of profiles, would lose the rest.
  if (missing == 0 && has_clock && threads.has_clock())
    return CellSeries::Timed(std::move(moments), threads.origin());
  if (missing == 0 && options_.flame.order == FlameOrder::kTime)
    return CellSeries::Ordered(std::move(moments));
  return CellSeries::Summed(std::move(sums));
}

}  // namespace fg
