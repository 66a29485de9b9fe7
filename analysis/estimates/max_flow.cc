#include "analysis/estimates/max_flow.h"

#include <algorithm>

namespace fg {
namespace {

constexpr std::uint32_t kNoDistance = UINT32_MAX;

}  // namespace

MaxFlow::LinkId MaxFlow::AddLink(Node from, Node to, std::int64_t room) {
  const auto link = static_cast<LinkId>(links_.size());
  links_.push_back({to, room});
  links_.push_back({from, 0});
  links_of_[from].push_back(link);
  links_of_[to].push_back(link + 1);
  steps_left_ += kStepsPerLink;
  return link;
}

void MaxFlow::Move() {
  while (steps_left_ > 0 && MeasureDistances()) FillShortestPaths();
}

/// Says whether the sink can be reached.
bool MaxFlow::MeasureDistances() {
  steps_left_ -= std::ssize(links_) + std::ssize(links_of_);
  distances_.assign(links_of_.size(), kNoDistance);
  distances_[source()] = 0;
  std::vector<Node> queue = {source()};
  for (std::size_t i = 0; i < queue.size() && queue[i] != sink(); ++i) {
    for (const LinkId id : links_of_[queue[i]]) {
      const Link& link = links_[id];
      if (link.room == 0 || distances_[link.to] != kNoDistance) continue;
      distances_[link.to] = distances_[queue[i]] + 1;
      queue.push_back(link.to);
    }
  }
  return distances_[sink()] != kNoDistance;
}

void MaxFlow::FillShortestPaths() {
  std::vector<std::uint32_t> tried(links_of_.size());
  std::vector<LinkId> path;
  for (; steps_left_ > 0; --steps_left_) {
    const Node node = path.empty() ? source() : links_[path.back()].to;
    if (node == sink()) {
      Fill(path);
      path.clear();
    } else if (tried[node] < links_of_[node].size()) {
      const LinkId id = links_of_[node][tried[node]];
      if (links_[id].room > 0 && distances_[links_[id].to] == distances_[node] + 1) {
        path.push_back(id);
      } else {
        ++tried[node];
      }
    } else if (path.empty()) {
      return;
    } else {
      distances_[node] = kNoDistance;  // A dead end.
      path.pop_back();
    }
  }
}

void MaxFlow::Fill(const std::vector<LinkId>& path) {
  std::int64_t amount = INT64_MAX;
  for (const LinkId id : path) amount = std::min(amount, links_[id].room);
  for (const LinkId id : path) {
    links_[id].room -= amount;
    links_[id ^ 1].room += amount;
  }
}

}  // namespace fg
