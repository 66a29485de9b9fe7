#include "parsers/otf2/definitions.h"

#include <algorithm>

#include "base/checked.h"
#include "base/errors.h"

namespace fg::otf2 {

void Definitions::Add(const Record& record, std::string_view text) {
  const Fields& fields = record.fields;
  if (record.kind == Kind::kClock) {
    ticks_in_second_ = fields[0];
    first_tick_ = fields[1];
    out_.info().start_time = std::max<std::int64_t>(static_cast<std::int64_t>(fields[2]), 0);
  } else if (record.kind == Kind::kString) {
    strings_[fields[0]] = text;
  } else if (record.kind == Kind::kCounterInSet) {
    counter_sets_[fields[0]].push_back(fields[2] != 0 ? fields[1] : kNone);
  } else {
    rows_[{record.kind, fields[0]}] = fields;
  }
}

std::int64_t Definitions::Nanoseconds(std::uint64_t ticks) const {
  if (ticks_in_second_ == 0) throw Error("the trace does not say how fast its clock ticks");
  constexpr std::int64_t kLatest = INT64_MAX / 2;  // So that differences fit.
  const __int128_t time = (__int128_t{ticks} - first_tick_) * 1'000'000'000 / ticks_in_second_;
  if (time > kLatest || time < -kLatest) ThrowOverflow();
  return static_cast<std::int64_t>(time);
}

const Definitions::Fields* Definitions::Find(Kind kind, std::uint64_t id) const {
  const auto row = rows_.find(std::pair(kind, id));
  return row == rows_.end() ? nullptr : &row->second;
}

std::string_view Definitions::String(std::uint64_t id) const {
  const auto found = strings_.find(id);
  return found == strings_.end() ? std::string_view() : found->second;
}

std::string_view Definitions::GroupName(std::uint64_t id) const {
  const Fields* const group = Find(Kind::kGroup, id);
  return group == nullptr ? std::string_view() : String((*group)[1]);
}

std::optional<FrameId> Definitions::FrameOfRegion(std::uint64_t id) {
  const std::pair key(Kind::kRegion, id);
  if (const auto known = ids_.find(key); known != ids_.end()) return FrameId(known->second);
  const Fields* const region = Find(Kind::kRegion, id);
  if (region == nullptr) return std::nullopt;
  const FileId file = out_.AddFile(String((*region)[2]));
  const FrameId frame = out_.AddFrame({out_.AddFunction(String((*region)[1]), kNoModule, file)});
  ids_[key] = Index(frame);
  return frame;
}

std::optional<FrameId> Definitions::FrameOfContext(const Fields& context) {
  const std::optional<FrameId> frame = FrameOfRegion(context[1]);
  const Fields* const line = detail_.lines ? Find(Kind::kSourceLine, context[2]) : nullptr;
  if (!frame || line == nullptr) return frame;
  return out_.AddFrame({.function = out_.profile().frames[*frame].function,
                        .file = out_.AddFile(String((*line)[1])),
                        .line = static_cast<std::uint32_t>((*line)[2])});
}

std::optional<StackId> Definitions::StackOfContext(std::uint64_t id) {
  // A context is marked as bad on the way up, which ends a cycle, and gets its stack on the way
  // down.
  std::vector<const Fields*> path;
  StackId stack = kRootStack;
  while (id != kNone) {
    const auto [known, added] = ids_.try_emplace({Kind::kContext, id}, kNone);
    if (!added) {
      if (known->second == kNone) return std::nullopt;
      stack = StackId(known->second);
      break;
    }
    path.push_back(Find(Kind::kContext, id));
    if (path.back() == nullptr) return std::nullopt;
    CheckStackDepth(path.size());
    id = (*path.back())[3];
  }
  for (; !path.empty(); path.pop_back()) {
    const std::optional<FrameId> frame = FrameOfContext(*path.back());
    if (!frame) return std::nullopt;
    stack = out_.AddStack(stack, *frame);
    ids_[{Kind::kContext, path.back()->front()}] = Index(stack);
  }
  return stack;
}

std::uint64_t Definitions::RegionOfContext(std::uint64_t id) const {
  const Fields* const context = Find(Kind::kContext, id);
  return context == nullptr ? kNone : (*context)[1];
}

std::optional<MetricId> Definitions::MetricOfGenerator(std::uint64_t id) {
  const std::pair key(Kind::kGenerator, id);
  if (const auto known = ids_.find(key); known != ids_.end()) return MetricId(known->second);
  const Fields* const generator = Find(Kind::kGenerator, id);
  if (generator == nullptr) return std::nullopt;
  const auto [unused, name, is_time, period] = *generator;
  Metric metric{.name = std::string(String(name)),
                .unit = period == 0    ? "samples"
                        : is_time != 0 ? "nanoseconds"
                                       : "events",
                .sampled = true,
                .period = static_cast<std::int64_t>(period)};
  // "time" is that of the regions.
  if (metric.name.empty() || metric.name == "time") metric.name = "sampled";
  const MetricId added = out_.AddMetric(metric);
  ids_[key] = Index(added);
  return added;
}

std::int64_t Definitions::WeightOfGenerator(std::uint64_t id) const {
  const Fields* const generator = Find(Kind::kGenerator, id);
  return generator == nullptr ? 1 : std::max<std::int64_t>((*generator)[3], 1);
}

std::optional<MetricId> Definitions::MetricOfCounter(std::uint64_t set, std::uint64_t index) {
  const auto members = counter_sets_.find(set);
  if (members == counter_sets_.end() || index >= members->second.size()) return std::nullopt;
  const std::pair key(Kind::kCounter, members->second[index]);
  if (const auto known = ids_.find(key); known != ids_.end()) return MetricId(known->second);
  const Fields* const counter = Find(Kind::kCounter, key.second);
  if (counter == nullptr || (*counter)[3] == kNone) return std::nullopt;
  std::string_view unit = String((*counter)[2]);
  if (unit.empty() || unit == "#") unit = "events";
  if (unit == "s") unit = "seconds";
  const MetricId added = out_.AddMetric({.name = std::string(String((*counter)[1])),
                                         .unit = std::string(unit),
                                         .decimals = static_cast<int>((*counter)[3])});
  ids_[key] = Index(added);
  return added;
}

std::vector<std::string> Definitions::UnusedCounters() const {
  std::vector<std::string> names;
  for (const auto& [key, fields] : rows_) {
    if (key.first == Kind::kCounter && !ids_.contains(key)) {
      names.push_back(Excerpt(String(fields[1])));
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace fg::otf2
