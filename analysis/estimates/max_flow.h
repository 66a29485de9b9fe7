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
  explicit MaxFlow(std::size_t nodes) : links_of_(nodes + 2) {}

  Node source() const { return static_cast<Node>(links_of_.size() - 2); }
  Node sink() const { return source() + 1; }

  LinkId AddLink(Node from, Node to, std::int64_t room);
  std::int64_t Carried(LinkId link) const { return links_[link ^ 1].room; }
  /// What the link carries beyond `capacity` stays.
  void SetCapacity(LinkId link, std::int64_t capacity) {
    links_[link].room = std::max<std::int64_t>(capacity - Carried(link), 0);
  }

  /// In a contrived network, moves stop early rather than take more than linear time in all.
  void Move();

 private:
  static constexpr std::int64_t kBaseSteps = 60'000'000;
  static constexpr std::int64_t kStepsPerLink = 400;

  struct Link {
    Node to = 0;
    std::int64_t room = 0;
  };

  bool MeasureDistances();
  void FillShortestPaths();
  void Fill(const std::vector<LinkId>& path);

  std::vector<Link> links_;  // Each is followed by its reverse, which undoes it.
  std::vector<std::vector<LinkId>> links_of_;
  std::vector<std::uint32_t> distances_;  // From the source, over links with room.
  std::int64_t steps_left_ = kBaseSteps;
};

}  // namespace fg
