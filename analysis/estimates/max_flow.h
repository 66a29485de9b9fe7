#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace fg {

/// A network that moves as much as it can from a source to a sink, by Dinic's method. Links may be
/// added between moves; what has left the source or reached the sink is never taken back.
class MaxFlow {
 public:
  using Node = std::uint32_t;
  using LinkId = std::uint32_t;

  /// The source and the sink come on top of `nodes`.
  explicit MaxFlow(std::size_t nodes) : starts_(nodes + 3) {}

  Node source() const { return static_cast<Node>(starts_.size() - 3); }
  Node sink() const { return source() + 1; }

  LinkId AddLink(Node from, Node to, std::int64_t room);
  std::int64_t Carried(LinkId link) const { return links_[places_[link ^ 1]].room; }
  /// What the link carries beyond `capacity` stays.
  void SetCapacity(LinkId link, std::int64_t capacity) {
    links_[places_[link]].room = std::max<std::int64_t>(capacity - Carried(link), 0);
  }

  /// Each pass fills the shortest paths that are left.
  /// In a contrived network, moves stop early rather than take more than linear time in all.
  void Move(int most_passes = INT32_MAX);

 private:
  static constexpr std::int64_t kBaseSteps = 60'000'000;
  static constexpr std::int64_t kStepsPerLink = 400;

  struct Link {
    Node to = 0;
    std::uint32_t reverse = 0;  // The place of the link that undoes this one.
    std::int64_t room = 0;
  };

  void GroupLinksByNode();
  bool MeasureDistances();
  void FillShortestPaths();
  void Fill(std::vector<std::uint32_t>& path);

  std::vector<Link> links_;               // Those that leave one node lie together.
  std::vector<std::uint32_t> starts_;     // By node, the place of its first link.
  std::vector<std::uint32_t> places_;     // By id. Each link is followed by its reverse.
  std::vector<std::uint32_t> distances_;  // From the source, over links with room.
  std::int64_t steps_left_ = kBaseSteps;
};

}  // namespace fg
