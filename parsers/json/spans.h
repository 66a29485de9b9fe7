#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "model/builder.h"

namespace fg {

/// The spans of time of one thread, which come in any order, whole or as two ends.
/// Times are nanoseconds.
class ThreadSpans {
 public:
  struct Name {
    FrameId frame{};
    std::optional<FrameId> detail;  ///< What the span worked on.
  };

  /// What had to be mended.
  struct Repairs {
    std::int64_t unbegun = 0;
    std::int64_t unended = 0;
    std::int64_t overlapping = 0;
  };

  struct Sink {
    bool with_details = false;  ///< Draws each detail as a frame under its span's.
    std::function<void(StackId)> on_span;
    /// A stretch of time during which the stack's leaf was the innermost span.
    std::function<void(StackId, std::int64_t start, std::int64_t duration)> on_self_time;
  };

  /// Without an end, a span lasts until the trace ends.
  void AddWhole(Name name, std::int64_t start, std::optional<std::int64_t> end);
  void Begin(Name name, std::int64_t time);
  void End(std::optional<FrameId> frame, std::int64_t time);

  /// Spans may then overlap without nesting, and each keeps all its time: one that outlasts its
  /// parent goes on under the parent's parent.
  void AllowCrossing() { may_cross_ = true; }

  bool empty() const { return spans_.empty() && edges_.empty(); }

  /// Nests the spans into stacks. Throws Error past kMaxStackDepth.
  void Nest(std::int64_t trace_end, const Sink& sink, Repairs& repairs, ProfileBuilder& out) &&;

 private:
  static constexpr std::int64_t kOpen = INT64_MAX;
  static constexpr FrameId kNoFrame{UINT32_MAX};

  // There is one of these for each event in the file, so they are packed.
  struct Span {
    std::int64_t start = 0;
    std::int64_t end = kOpen;
    FrameId frame{};
    FrameId detail = kNoFrame;
  };
  struct Edge {
    std::int64_t time = 0;
    FrameId frame{};
    std::uint32_t span = 0;  ///< One more than its index for a beginning; zero for an end.
  };

  void MatchEnds(Repairs& repairs);
  bool EndsHaveNames() const;
  void SortOutermostFirst();

  std::vector<Span> spans_;
  std::vector<Edge> edges_;
  bool may_cross_ = false;
};

}  // namespace fg
