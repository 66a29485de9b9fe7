#include "analysis/timeline.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "base/checked.h"
#include "model/stack_tree.h"
#include "model/units.h"

namespace fg {
namespace {

/// Numbers the tracks. Rows that differ only in labels, or in the name of one tid, share a track.
Table<ThreadId, std::size_t> NumberTracks(const Profile& profile) {
  const auto key_of = [](const Thread& thread) {
    return std::tuple(thread.pid, thread.tid, thread.tid ? std::string_view() : thread.name);
  };
  std::map<decltype(key_of(Thread{})), std::size_t> numbers;
  for (const Thread& thread : profile.threads) numbers[key_of(thread)];
  std::size_t next = 0;
  for (auto& [key, number] : numbers) number = next++;
  Table<ThreadId, std::size_t> tracks;
  for (const Thread& thread : profile.threads) tracks.Add(numbers.at(key_of(thread)));
  return tracks;
}

/// Each stack's place when stacks are sorted by the names of their frames.
Table<StackId, std::uint32_t> RankByName(const Profile& profile) {
  const auto name_of = [&](StackId stack) {
    const Function& function = profile.functions[profile.LeafFunction(stack)];
    return std::tuple(std::string_view(function.name),
                      std::string_view(profile.modules[function.module].path),
                      std::string_view(profile.files[function.file]), stack);
  };
  const auto& nodes = profile.stacks().nodes;
  StackChildren children(nodes);
  for (const StackId parent : nodes.ids()) std::ranges::sort(children.Of(parent), {}, name_of);
  Table<StackId, std::uint32_t> ranks(nodes.size());
  std::uint32_t next = 0;
  children.Walk([&](StackId stack) { ranks[stack] = next++; }, [](StackId) {});
  return ranks;
}

/// In the order of the input where the profile keeps it, else by name.
std::vector<const Sample*> SamplesInOrder(const Profile& profile, MetricId metric) {
  std::vector<const Sample*> samples;
  const auto add = [&](const Sample& sample) {
    if (sample.metric == metric && sample.value > 0) samples.push_back(&sample);
  };
  for (const Moment& moment : profile.stacks().timeline) add(moment.sample);
  if (!samples.empty()) return samples;

  for (const Sample& sample : profile.stacks().samples) add(sample);
  const Table<StackId, std::uint32_t> ranks = RankByName(profile);
  std::ranges::stable_sort(samples, {}, [&](const Sample* sample) { return ranks[sample->stack]; });
  return samples;
}

std::vector<Track> SyntheticTracks(const Profile& profile, MetricId metric) {
  const Table<ThreadId, std::size_t> numbers = NumberTracks(profile);
  std::vector<Track> tracks(profile.threads.size());
  for (const Sample* sample : SamplesInOrder(profile, metric)) {
    Track& track = tracks[numbers[sample->thread]];
    const std::int64_t start = track.spans.empty() ? 0 : track.spans.back().end;
    track.thread = sample->thread;
    track.spans.push_back({sample->stack, start, start + sample->value, sample->value});
  }
  return tracks;
}

/// One thread's moments, by time.
using Moments = std::vector<const Moment*>;

std::vector<Moments> MomentsByTrack(const Profile& profile, MetricId metric) {
  const Table<ThreadId, std::size_t> numbers = NumberTracks(profile);
  std::vector<Moments> tracks(profile.threads.size());
  for (const Moment& moment : profile.stacks().timeline) {
    if (moment.sample.metric != metric || moment.sample.value < 0) continue;
    tracks[numbers[moment.sample.thread]].push_back(&moment);
  }
  std::erase_if(tracks, [](const Moments& moments) { return moments.empty(); });
  for (Moments& moments : tracks) std::ranges::stable_sort(moments, {}, &Moment::time);
  return tracks;
}

/// A parser that knows only the order of its samples leaves their times at zero.
bool HasNoClock(const Moments& moments) {
  return std::ranges::all_of(
      moments, [](const Moment* moment) { return moment->time == 0 && moment->duration == 0; });
}

std::int64_t UsualGap(const std::vector<Moments>& tracks) {
  constexpr std::int64_t kMillisecond = 1'000'000;
  std::vector<std::int64_t> gaps;
  for (const Moments& moments : tracks) {
    for (std::size_t i = 1; i < moments.size(); ++i) {
      const std::int64_t gap = CheckedSubtract(moments[i]->time, moments[i - 1]->time);
      if (gap > 0) gaps.push_back(gap);
    }
  }
  if (gaps.empty()) return kMillisecond;
  const auto median = gaps.begin() + (std::ssize(gaps) - 1) / 2;
  std::ranges::nth_element(gaps, median);
  return *median;
}

/// Turns moments into spans.
class SpanMaker {
 public:
  SpanMaker(const Metric& metric, std::int64_t origin, std::int64_t usual_gap)
      : nanoseconds_per_value_(InUnits(NanosecondsPer(metric.unit).value_or(0), metric)),
        origin_(origin),
        usual_gap_(usual_gap) {}

  Track Make(const Moments& moments) const {
    Track track{.thread = moments.back()->sample.thread};
    track.spans.reserve(moments.size());
    for (std::size_t first = 0, next = 0; first < moments.size(); first = next) {
      while (next < moments.size() && moments[next]->time == moments[first]->time) ++next;
      AddSimultaneous(std::span(moments).subspan(first, next - first),
                      next < moments.size() ? moments[next] : nullptr, track);
    }
    return track;
  }

 private:
  /// A clock's period says how long a sample stands for; other events have only their spacing.
  std::int64_t Length(const Moment& moment) const {
    constexpr double kLongest = 1e18;
    if (moment.duration > 0) return moment.duration;
    const double period = std::min(moment.sample.value * nanoseconds_per_value_, kLongest);
    return period >= 1 ? static_cast<std::int64_t>(period) : usual_gap_;
  }

  /// Moments that a coarse clock gave one time share the room up to the `next` one.
  void AddSimultaneous(std::span<const Moment* const> moments, const Moment* next,
                       Track& track) const {
    std::int64_t length = 0;
    for (const Moment* moment : moments) Accumulate(length, Length(*moment));
    if (next != nullptr) {
      const std::int64_t room = CheckedSubtract(next->time, moments.front()->time);
      const std::int64_t jitter = moments.back()->duration > 0 ? 0 : Length(*moments.back()) / 2;
      if (room - length <= jitter) length = room;
    }
    std::int64_t start = CheckedSubtract(moments.front()->time, origin_);
    const std::int64_t end = CheckedAdd(start, length);
    for (std::int64_t left = std::ssize(moments); const Moment* moment : moments) {
      const std::int64_t share = (end - start) / left--;
      track.spans.push_back({moment->sample.stack, start, start + share, moment->sample.value});
      start += share;
    }
  }

  double nanoseconds_per_value_;
  std::int64_t origin_;
  std::int64_t usual_gap_;
};

/// Calls `open` where a slice starts, with its end unset, and `close` with the time at which the
/// innermost open slice ends.
template <typename Open, typename Close>
void WalkSlices(const Profile& profile, const Track& track, Open open, Close close) {
  std::vector<FrameId> previous;
  std::vector<FrameId> frames;
  std::int64_t previous_end = 0;
  const auto function_of = [&](FrameId frame) { return profile.frames[frame].function; };
  for (const Track::Span& span : track.spans) {
    FramesOf(profile.stacks().nodes, span.stack, frames);
    std::size_t shared = 0;
    if (span.start == previous_end) {
      shared = std::ranges::mismatch(frames, previous, {}, function_of, function_of).in1 -
               frames.begin();
    }
    for (std::size_t depth = previous.size(); depth > shared; --depth) close(previous_end);
    for (auto depth = static_cast<std::uint32_t>(shared); depth < frames.size(); ++depth) {
      open(Slice{.frame = frames[depth], .depth = depth, .start = span.start});
    }
    previous.swap(frames);
    previous_end = span.end;
  }
  for (std::size_t depth = previous.size(); depth > 0; --depth) close(previous_end);
}

}  // namespace

std::int64_t UsualSampleGap(const Profile& profile, MetricId metric) {
  return UsualGap(MomentsByTrack(profile, metric));
}

Timeline::Timeline(const View& view) : profile_(*view.profile) {
  const Profile& profile = profile_;
  const MetricId metric = view.metric;
  has_negative_costs_ = std::ranges::any_of(profile.stacks().samples, [&](const Sample& sample) {
    return sample.metric == metric && sample.value < 0;
  });
  const std::vector<Moments> timed = MomentsByTrack(profile, metric);
  synthetic_ = std::ranges::all_of(timed, HasNoClock);
  if (synthetic_) {
    tracks_ = SyntheticTracks(profile, metric);
    std::erase_if(tracks_, [](const Track& track) { return track.spans.empty(); });
  } else {
    origin_ = timed.front().front()->time;
    for (const Moments& moments : timed) origin_ = std::min(origin_, moments.front()->time);
    // The gaps between the samples that a filter leaves say nothing of how long each lasts.
    const Table<MetricId, std::int64_t>& gaps = view.history->sample_gaps;
    const SpanMaker maker(profile.metrics[metric], origin_,
                          gaps.has(metric) ? gaps[metric] : UsualGap(timed));
    for (const Moments& moments : timed) tracks_.push_back(maker.Make(moments));
  }
  for (const Track& track : tracks_) end_ = std::max(end_, track.spans.back().end);
}

std::string Timeline::Describe() const {
  std::string phrase =
      synthetic_ ? "synthetic timeline: the profile has no times" : "in time order";
  if (has_negative_costs_) phrase += ", negative costs left out";
  return phrase;
}

void Timeline::ForEachSlice(const Track& track,
                            const std::function<void(const Slice&)>& visit) const {
  // A caller is visited first but ends last, so one walk finds the ends and a second reports.
  std::vector<std::int64_t> ends;
  std::vector<std::size_t> unfinished;
  WalkSlices(
      profile_, track,
      [&](const Slice&) {
        unfinished.push_back(ends.size());
        ends.push_back(0);
      },
      [&](std::int64_t end) {
        ends[unfinished.back()] = end;
        unfinished.pop_back();
      });
  std::size_t next = 0;
  WalkSlices(
      profile_, track,
      [&](Slice slice) {
        slice.end = ends[next++];
        visit(slice);
      },
      [](std::int64_t) {});
}

}  // namespace fg
