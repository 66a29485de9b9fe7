#include "parsers/otf2/otf2.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/text.h"
#include "model/units.h"
#include "parsers/otf2/definitions.h"
#include "parsers/otf2/records.h"
#include "parsers/otf2/trace_files.h"

namespace fg {
namespace otf2 {
namespace {

/// What follows the two bytes that each of a trace's files starts with; empty for another file.
std::string_view AfterByteOrder(std::string_view head) {
  return head.starts_with("\x03\x42") || head.starts_with("\x03\x23") ? head.substr(2) : "";
}

bool IsAnchor(std::string_view head) { return AfterByteOrder(head).starts_with("OTF2"); }

/// The path that the names of the trace's files start with.
std::string StemOf(Input& input) {
  const auto refuse = [&](std::string_view advice) {
    throw Error(fmt::format("{}: this is only one of the files of an OTF2 trace. {}", input.name(),
                            advice));
  };
  std::string_view stem = input.path();
  if (SniffOtf2(input.Peek(kSniffBytes)) == Confidence::kNo) {
    throw ParseError(input.name(), {}, "expected the anchor of an OTF2 trace, such as traces.otf2");
  }
  if (!IsAnchor(input.Peek(kSniffBytes))) refuse("Give its anchor, such as traces.otf2");
  if (input.seekable_descriptor() < 0 || !ConsumeSuffix(stem, kOtf2AnchorSuffix)) {
    refuse(
        "Give the path of NAME.otf2, with NAME.def and the folder NAME beside it; or a tar or zip "
        "of all three, which can be piped");
  }
  for (const std::string& part : {fmt::format("{}.def", stem), std::string(stem)}) {
    if (access(part.c_str(), F_OK) != 0) {
      refuse(fmt::format("{} is missing; copy the whole folder that the trace lay in", part));
    }
  }
  return std::string(stem);
}

/// Turns the events of one location after another into costs.
class EventReader {
 public:
  EventReader(const std::string& name, const ParseOptions& options, ProfileBuilder& out)
      : name_(name), options_(options), out_(out), definitions_(options.detail, out) {}

  void Add(const Record& record, std::string_view text) {
    const auto [time, id, second, third] = record.fields;
    switch (record.kind) {
      case Kind::kLocation:
        return StartLocation(record);
      case Kind::kEnter:
      case Kind::kEnterContext:
        Advance(time);
        return Enter(record.kind == Kind::kEnterContext, id);
      case Kind::kLeave:
      case Kind::kLeaveContext:
        Advance(time);
        return Leave(record.kind == Kind::kLeaveContext, id);
      case Kind::kSample:
        Advance(time);
        return AddSample(id, second);
      case Kind::kReading:
        return AddReading(id, second, third);
      case Kind::kDamage:
        if (options_.strict) throw Error(std::string(text));
        return out_.Report(DiagnosticCode::kUnreadData,
                           fmt::format("{}: left out events, as {}", name_, text));
      default:
        return definitions_.Add(record, text);
    }
  }

  void Finish() {
    EndLocation();
    // Where there are samples, the regions are usually only those of MPI.
    const auto& metrics = out_.profile().metrics;
    const auto sampled = std::ranges::find(metrics, true, &Metric::sampled);
    out_.info().default_metric =
        sampled != metrics.end() ? MetricId(sampled - metrics.begin()) : time_.value_or(MetricId{});
    if (first_time_ < last_time_) out_.info().elapsed = last_time_ - first_time_;
    Tell(DiagnosticCode::kUnpairedRecord, unbegun_, "visit",
         "left out the end of {} with no start");
    Tell(DiagnosticCode::kRepairedRecord, unended_, "visit",
         "gave {} with no end that of the caller, or the thread's last event");
    Tell(DiagnosticCode::kRepairedRecord, backward_, "event",
         "moved {} that went back in time to the event before");
    if (const std::vector<std::string> unused = definitions_.UnusedCounters(); !unused.empty()) {
      out_.Report(DiagnosticCode::kPartNotShown,
                  fmt::format("{}: left out the metrics that are no running count, read at each "
                              "entry and exit: {}",
                              name_, Join(unused, ", ")),
                  std::ssize(unused));
    }
  }

 private:
  struct Visit {
    StackId stack{};
    std::uint64_t region = 0;
  };

  struct Counter {
    MetricId metric{};
    std::uint64_t value = 0;
    std::int64_t growth = 0;  ///< Since the last event.
  };

  void StartLocation(const Record& record) {
    EndLocation();
    const auto [id, name, group, events] = record.fields;
    location_ = {.name = std::string(definitions_.String(name)),
                 .pid = static_cast<std::int64_t>(group),
                 .tid = static_cast<std::int64_t>(id)};
  }

  void EndLocation() {
    if (thread_ != kNoThread) out_.activity().lives.push_back({thread_, start_, now_});
    if (!visits_.empty()) SpendTime();
    unended_ += std::ssize(visits_);
    visits_.clear();
    counters_.clear();
    thread_ = kNoThread;
  }

  void Advance(std::uint64_t ticks) {
    const std::int64_t time = definitions_.Nanoseconds(ticks);
    if (thread_ == kNoThread) {
      if (const std::int64_t pid = *location_.pid; groups_.insert(pid).second) {
        const std::string group(definitions_.GroupName(pid));
        out_.activity().processes.push_back({pid, group});
        // A process is known by its first thread's name, and every rank's is "Master thread".
        if (!group.empty()) location_.name = group;
      }
      thread_ = out_.AddThread(location_);
      start_ = spent_until_ = now_ = time;
    }
    backward_ += time < now_ ? 1 : 0;
    now_ = std::max(now_, time);
    first_time_ = std::min(first_time_, now_);
    last_time_ = std::max(last_time_, now_);
  }

  void Enter(bool is_context, std::uint64_t id) {
    SpendOnInnermost();
    StackId stack = kRootStack;
    if (is_context) {
      stack = definitions_.StackOfContext(id).value_or(kRootStack);
    } else if (const std::optional<FrameId> frame = definitions_.FrameOfRegion(id)) {
      stack = out_.AddStack(visits_.empty() ? kRootStack : visits_.back().stack, *frame);
    }
    if (stack == kRootStack) return SkipUndefined();
    visits_.push_back({stack, is_context ? definitions_.RegionOfContext(id) : id});
    CheckStackDepth(visits_.size());
    if (!time_) {
      time_ = out_.AddMetric({.name = "time", .unit = "nanoseconds", .kind = MetricKind::kWall});
      calls_ = out_.AddMetric({.name = "visits", .unit = "calls"});
    }
    AddCost({stack, thread_, calls_, false, 1}, now_);
  }

  /// A context has a line too, so a region is left through another than it was entered by.
  void Leave(bool is_context, std::uint64_t id) {
    SpendOnInnermost();
    const std::uint64_t region = is_context ? definitions_.RegionOfContext(id) : id;
    const auto visit = std::find_if(visits_.rbegin(), visits_.rend(),
                                    [&](const Visit& open) { return open.region == region; });
    if (visit == visits_.rend()) {
      ++unbegun_;
      return;
    }
    unended_ += visit - visits_.rbegin();
    visits_.erase(visit.base() - 1, visits_.end());
  }

  void AddSample(std::uint64_t context, std::uint64_t generator) {
    const std::optional<StackId> stack = definitions_.StackOfContext(context);
    const std::optional<MetricId> metric = definitions_.MetricOfGenerator(generator);
    if (!stack || !metric) return SkipUndefined();
    SpendCounters(*stack);
    AddCost({*stack, thread_, *metric, false, definitions_.WeightOfGenerator(generator), 1}, now_);
  }

  /// Counters are read just before the event that they belong to.
  void AddReading(std::uint64_t set, std::uint64_t index, std::uint64_t value) {
    const std::optional<MetricId> metric = definitions_.MetricOfCounter(set, index);
    if (!metric) return;
    Counter& counter = counters_.try_emplace({set, index}, Counter{*metric, value}).first->second;
    const auto growth = static_cast<std::int64_t>(value - std::exchange(counter.value, value));
    Accumulate(counter.growth, std::max<std::int64_t>(growth, 0));
  }

  /// What passes outside all regions is no function's cost.
  void SpendOnInnermost() {
    if (visits_.empty()) {
      spent_until_ = now_;
      for (auto& [key, counter] : counters_) counter.growth = 0;
    } else {
      SpendTime();
      SpendCounters(visits_.back().stack);
    }
  }

  void SpendTime() {
    const std::int64_t start = std::exchange(spent_until_, now_);
    if (start == now_) return;
    AddCost({visits_.back().stack, thread_, *time_, false, now_ - start}, start, now_ - start);
  }

  void SpendCounters(StackId stack) {
    for (auto& [key, counter] : counters_) {
      if (counter.growth == 0) continue;
      AddCost({stack, thread_, counter.metric, false, std::exchange(counter.growth, 0)}, now_);
    }
  }

  void AddCost(const Sample& sample, std::int64_t time, std::int64_t duration = 0) {
    out_.AddSample(sample);
    if (options_.detail.timeline) out_.AddMoment({sample, time, duration});
  }

  void SkipUndefined() {
    out_.Skip(ParseError(
        name_, {},
        fmt::format("an event of location {} refers to no sound definition", *location_.tid)));
  }

  void Tell(DiagnosticCode code, std::int64_t count, std::string_view noun, std::string_view what) {
    if (count == 0) return;
    out_.Report(code, name_ + ": " + fmt::format(fmt::runtime(what), Plural(count, noun)), count);
  }

  const std::string& name_;
  const ParseOptions& options_;
  ProfileBuilder& out_;
  Definitions definitions_;
  std::optional<MetricId> time_;
  MetricId calls_{};
  std::set<std::int64_t> groups_;
  std::int64_t first_time_ = INT64_MAX;
  std::int64_t last_time_ = INT64_MIN;
  std::int64_t unbegun_ = 0;
  std::int64_t unended_ = 0;
  std::int64_t backward_ = 0;

  // Of the location at hand.
  Thread location_{.pid = 0, .tid = 0};
  ThreadId thread_ = kNoThread;  ///< Until its first event.
  std::vector<Visit> visits_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Counter> counters_;
  std::int64_t start_ = 0;
  std::int64_t spent_until_ = 0;
  std::int64_t now_ = 0;
};

}  // namespace
}  // namespace otf2

Confidence SniffOtf2(std::string_view head) {
  using std::string_view_literals::operator""sv;
  if (otf2::IsAnchor(head)) return Confidence::kCertain;
  // The other files go on with the number of their first event, which is 1 in either byte order.
  const std::string_view rest = otf2::AfterByteOrder(head);
  const bool is_part =
      rest.starts_with("\1\0\0\0\0\0\0\0"sv) || rest.starts_with("\0\0\0\0\0\0\0\1"sv);
  return is_part ? Confidence::kCertain : Confidence::kNo;
}

void ParseOtf2(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  otf2::EventReader events(input.name(), options, out);
  otf2::ReadRecords(otf2::StemOf(input), [&](const otf2::Record& record, std::string_view text) {
    events.Add(record, text);
  });
  events.Finish();
}

}  // namespace fg
