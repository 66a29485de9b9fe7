#include "analysis/estimates/max_flow.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace fg {
namespace {

constexpr std::uint32_t kNoDistance = UINT32_MAX;

}  // namespace

MaxFlow::LinkId MaxFlow::AddLink(Node from, Node to, std::int64_t room) {
  const auto link = static_cast<LinkId>(links_.size());
  links_.push_back({to, link + 1, room});
  links_.push_back({from, link, 0});
  places_.push_back(link);
  places_.push_back(link + 1);
  steps_left_ += kStepsPerLink;
  return link;
}

void MaxFlow::Move(int most_passes) {
  if (starts_.back() != links_.size()) GroupLinksByNode();
  while (most_passes-- > 0 && steps_left_ > 0 && MeasureDistances()) FillShortestPaths();
}

void MaxFlow::GroupLinksByNode() {
  std::ranges::fill(starts_, 0);
  for (const Link& link : links_) ++starts_[link.to];  // As many leave a node as enter it.
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<Link> grouped(links_.size());
  for (auto id = static_cast<LinkId>(links_.size()); id > 0; id -= 2) {
    const Link& link = links_[places_[id - 2]];
    const Link& reverse = links_[places_[id - 1]];
    places_[id - 1] = --starts_[link.to];
    places_[id - 2] = --starts_[reverse.to];
    grouped[places_[id - 2]] = {link.to, places_[id - 1], link.room};
    grouped[places_[id - 1]] = {reverse.to, places_[id - 2], reverse.room};
  }
  links_ = std::move(grouped);
}

/// Says whether the sink can be reached.
bool MaxFlow::MeasureDistances() {
  distances_.assign(starts_.size(), kNoDistance);
  steps_left_ -= std::ssize(distances_);
  distances_[source()] = 0;
  std::vector<Node> queue(starts_.size(), source());
  for (std::size_t next = 0, end = 1; next < end; ++next) {
    const Node node = queue[next];
    if (node == sink()) break;
    steps_left_ -= starts_[node + 1] - starts_[node];
    const std::uint32_t distance = distances_[node] + 1;
    for (std::uint32_t i = starts_[node], last = starts_[node + 1]; i < last; ++i) {
      // Without a branch, which would be mispredicted half the time.
      const Link& link = links_[i];
      const std::uint32_t known = distances_[link.to];
      const std::uint32_t found = std::min(known, distance | -std::uint32_t{link.room == 0});
      distances_[link.to] = found;
      queue[end] = link.to;
      end += static_cast<std::size_t>(found != known);
    }
  }
  return distances_[sink()] != kNoDistance;
}

void MaxFlow::FillShortestPaths() {
  std::vector<std::uint32_t> untried = starts_;
  std::vector<std::uint32_t> path;
  for (; steps_left_ > 0; --steps_left_) {
    const Node node = path.empty() ? source() : links_[path.back()].to;
    if (node == sink()) {
      Fill(path);
      continue;
    }
    const std::uint32_t onward = distances_[node] + 1;
    const auto last = links_.begin() + starts_[node + 1];
    const auto next = std::find_if(links_.begin() + untried[node], last, [&](const Link& link) {
      return distances_[link.to] == onward && link.room > 0;
    });
    untried[node] = static_cast<std::uint32_t>(next - links_.begin());
    if (next != last) {
      path.push_back(untried[node]);
    } else if (path.empty()) {
      return;
    } else {
      distances_[node] = kNoDistance;  // A dead end.
      path.pop_back();
    }
  }
}

/// Cuts `path` back to before its first link that is now full.
void MaxFlow::Fill(std::vector<std::uint32_t>& path) {
  steps_left_ -= std::ssize(path);
  const auto narrowest =
      std::ranges::min_element(path, {}, [this](std::uint32_t i) { return links_[i].room; });
  const std::int64_t amount = links_[*narrowest].room;
  for (const std::uint32_t i : path) {
    links_[i].room -= amount;
    links_[links_[i].reverse].room += amount;
  }
  path.erase(narrowest, path.end());
}

}  // namespace fg
