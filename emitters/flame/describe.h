// The words and numbers that go with a frame. describe.js does the same after a zoom.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "emitters/flame/flame_options.h"
#include "emitters/flame/flame_tree.h"
#include "emitters/flame/frame_placement.h"

namespace fg {

/// What a tree's values mean, once --factor and --countname have had their say.
struct FlameUnit {
  enum class Kind : std::uint8_t { kTime, kBytes, kCount, kShare };

  static FlameUnit Of(const Metric& metric, const FlameOptions& options);

  std::string_view KindName() const;

  /// Counts keep every digit: "1.10 s", "3.20 MiB", "48,100,227 events".
  std::string Format(double value) const;

  Kind kind = Kind::kCount;
  double scale = 1;  ///< Nanoseconds, bytes, things or percent for each stored unit.
  std::string word;  ///< For the things.
};

class FrameDescriber {
 public:
  FrameDescriber(const FlameTree& tree, const FlameOptions& options);

  /// For a tooltip, after the name.
  std::string Summary(const PlacedFrame& frame) const;

  /// For the right end of a wide frame: its share, or its change.
  std::string Badge(const PlacedFrame& frame) const;

  /// Whether the frame's function is on only one side of a difference.
  bool CameOrWent(const PlacedFrame& frame) const;

  const FlameUnit& unit() const { return unit_; }
  std::int64_t given_total() const { return given_total_; }  ///< 0 if none was given.
  std::int64_t whole() const { return whole_; }              ///< What is 100%.

 private:
  std::string CostAndShare(std::int64_t value) const;
  std::string ChangeSummary(const FlameChange& change) const;

  const FlameTree& tree_;
  bool reversed_;
  FlameUnit unit_;
  std::int64_t given_total_ = 0;
  std::int64_t whole_ = 0;
};

}  // namespace fg
