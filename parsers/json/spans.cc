#include "parsers/json/spans.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <utility>

#include "base/checked.h"

namespace fg {
namespace {

/// Tracers round start and duration apart, so a span can seem to outlast its parent by this much.
constexpr std::int64_t kRoundingNanoseconds = 1000;

/// Each end of a crossed span moves all those above it. clang nests headers no deeper than this.
constexpr std::size_t kDeepestCrossing = 200;

template <typename Row, typename Less>
void SortStably(std::vector<Row>& rows, Less less) {
  if (!std::is_sorted(rows.begin(), rows.end(), less)) {
    std::stable_sort(rows.begin(), rows.end(), less);
  }
}

/// The spans that are open at one moment, which moves forward.
class Sweep {
 public:
  Sweep(const ThreadSpans::Sink& sink, ProfileBuilder& out) : sink_(sink), out_(out) {}

  std::size_t depth() const { return open_.size(); }
  StackId stack() const { return open_.empty() ? kRootStack : open_.back().stack; }
  /// When the first of the open spans ends.
  std::int64_t end() const { return open_.empty() ? INT64_MAX : open_.back().first_end; }

  void Push(ThreadSpans::Name name, std::int64_t span_end) {
    StackId inner = out_.AddStack(stack(), name.frame);
    if (name.detail) inner = out_.AddStack(inner, *name.detail);
    open_.push_back({name, inner, span_end, std::min(span_end, end())});
  }
  void Pop() { open_.pop_back(); }

  void AdvanceTo(std::int64_t time) {
    while (!open_.empty() && end() <= time) {
      Spend(end());
      std::vector<Open> outlasting;
      for (const std::int64_t ended = end(); !open_.empty() && end() == ended; Pop()) {
        if (open_.back().end > ended) outlasting.push_back(open_.back());
      }
      for (; !outlasting.empty(); outlasting.pop_back())
        Push(outlasting.back().name, outlasting.back().end);
    }
    Spend(time);
  }

 private:
  struct Open {
    ThreadSpans::Name name;
    StackId stack;
    std::int64_t end;
    std::int64_t first_end;  ///< Among this span and those around it.
  };

  void Spend(std::int64_t until) {
    if (!open_.empty() && until > now_) {
      sink_.on_self_time(stack(), now_, CheckedSubtract(until, now_));
    }
    now_ = until;
  }

  const ThreadSpans::Sink& sink_;
  ProfileBuilder& out_;
  std::vector<Open> open_;
  std::int64_t now_ = 0;
};

}  // namespace

void ThreadSpans::AddWhole(Name name, std::int64_t start, std::optional<std::int64_t> end) {
  spans_.push_back({start, end.value_or(kOpen), name.frame, name.detail.value_or(kNoFrame)});
}

void ThreadSpans::Begin(Name name, std::int64_t time) {
  AddWhole(name, time, std::nullopt);
  edges_.push_back({time, name.frame, static_cast<std::uint32_t>(spans_.size())});
}

void ThreadSpans::End(std::optional<FrameId> frame, std::int64_t time) {
  edges_.push_back({time, frame.value_or(kNoFrame), 0});
}

/// The format lets an end have any name. Where ends do repeat the names, they show up the ones
/// with no beginning, such as those that uftrace writes when a thread is preempted.
bool ThreadSpans::EndsHaveNames() const {
  absl::flat_hash_set<FrameId> begun;
  return std::ranges::any_of(edges_, [&](const Edge& edge) {
    if (edge.span != 0) begun.insert(edge.frame);
    return edge.span == 0 && begun.contains(edge.frame);
  });
}

void ThreadSpans::MatchEnds(Repairs& repairs) {
  SortStably(edges_, [](const Edge& a, const Edge& b) { return a.time < b.time; });
  struct Tally {
    std::int64_t open = 0;
    std::int64_t closed_early = 0;          ///< By an outer span's end; their own may follow.
    std::optional<std::int64_t> stray_end;  ///< When the last end with no beginning came.
  };
  const bool by_name = EndsHaveNames();
  absl::flat_hash_map<FrameId, Tally> tallies;
  std::vector<Span*> open;
  for (const Edge& edge : edges_) {
    const bool named = by_name && edge.frame != kNoFrame;
    Tally& tally = tallies[edge.frame];
    if (edge.span != 0 && tally.stray_end == edge.time) {
      spans_[edge.span - 1].end = edge.time;  // The two ends of an empty span came swapped.
      tally.stray_end.reset();
      --repairs.unbegun;
    } else if (edge.span != 0) {
      open.push_back(&spans_[edge.span - 1]);
      ++tally.open;
    } else if (named && tally.open == 0 && tally.closed_early > 0) {
      --tally.closed_early;
    } else if (named ? tally.open == 0 : open.empty()) {
      if (named) tally.stray_end = edge.time;
      ++repairs.unbegun;
    } else {
      for (bool found = false; !found; open.pop_back()) {
        found = !named || open.back()->frame == edge.frame;
        open.back()->end = edge.time;
        Tally& closed = tallies.at(open.back()->frame);
        --closed.open;
        if (!found) ++closed.closed_early;
      }
    }
  }
  edges_ = std::vector<Edge>();
}

void ThreadSpans::SortOutermostFirst() {
  // Of two spans with the same times, the outer is written first, unless the tracer writes each
  // span as it ends, as clang does.
  const bool written_at_end = std::ranges::is_sorted(spans_, {}, &Span::end) &&
                              !std::ranges::is_sorted(spans_, {}, &Span::start);
  if (written_at_end) std::ranges::reverse(spans_);
  SortStably(spans_, [](const Span& a, const Span& b) {
    return a.start != b.start ? a.start < b.start : a.end > b.end;
  });
}

void ThreadSpans::Nest(std::int64_t trace_end, const Sink& sink, Repairs& repairs,
                       ProfileBuilder& out) && {
  MatchEnds(repairs);
  SortOutermostFirst();
  Sweep sweep(sink, out);
  for (Span span : std::exchange(spans_, {})) {
    sweep.AdvanceTo(span.start);
    if (span.end == kOpen) {
      span.end = std::min(trace_end, sweep.end());
      ++repairs.unended;
    }
    // Spans that overlap cannot nest. The later one takes over, so that no time counts twice.
    for (; span.end > sweep.end(); sweep.Pop(), ++repairs.overlapping) {
      const std::int64_t outside = CheckedSubtract(span.end, sweep.end());
      if (outside <= kRoundingNanoseconds && outside < CheckedSubtract(sweep.end(), span.start)) {
        span.end = sweep.end();
        break;
      }
      if (may_cross_ && sweep.depth() < kDeepestCrossing) break;
    }
    Name name{span.frame};
    if (sink.with_details && span.detail != kNoFrame) name.detail = span.detail;
    sweep.Push(name, span.end);
    CheckStackDepth(sweep.depth() * (sink.with_details ? 2 : 1));
    sink.on_span(sweep.stack());
  }
  sweep.AdvanceTo(trace_end);
}

}  // namespace fg
