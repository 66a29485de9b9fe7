#include "emitters/dot/chains.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/text.h"

namespace fg {
namespace {

struct ChainRules {
  std::size_t fewest_links;
  double least_passed_on;
  std::size_t most_lines;
};

constexpr ChainRules kJoinedRules{.fewest_links = 3, .least_passed_on = 0.6, .most_lines = 40};
constexpr ChainRules kTightRules{.fewest_links = 2, .least_passed_on = 0, .most_lines = 12};

/// An arrow with less of a function's total does not make it a fork or a join.
constexpr double kLeastArrow = 0.05;

/// For each link whose one arrow leads on to another link, that arrow; else null.
std::vector<const Drawing::Edge*> ArrowsWithinChains(const Drawing& drawing,
                                                     const ChainRules& rules) {
  std::vector<int> ins(drawing.nodes.size());
  std::vector<int> outs(drawing.nodes.size());
  std::vector<const Drawing::Edge*> arrows(drawing.nodes.size());
  for (const Drawing::Edge& edge : drawing.edges) {
    const auto counts_at = [&](std::size_t end) {
      const std::optional<Drawing::Link>& link = drawing.nodes[end].link;
      return edge.from != edge.to && link && edge.weight >= link->share * kLeastArrow;
    };
    if (counts_at(edge.to)) ++ins[edge.to];
    if (!counts_at(edge.from)) continue;
    ++outs[edge.from];
    arrows[edge.from] = &edge;
  }
  const auto is_link = [&](std::size_t i) {
    const std::optional<Drawing::Link>& link = drawing.nodes[i].link;
    return link && outs[i] == 1 && arrows[i]->weight >= link->share * rules.least_passed_on;
  };
  std::vector<const Drawing::Edge*> within(drawing.nodes.size());
  for (const Drawing::Edge& edge : drawing.edges) {
    if (arrows[edge.from] != &edge || !is_link(edge.from) || !is_link(edge.to)) continue;
    const Drawing::Link& next = *drawing.nodes[edge.to].link;
    if (drawing.nodes[edge.from].link->group == next.group && ins[edge.to] == 1 &&
        edge.weight >= next.share * kLeastArrow) {
      within[edge.from] = &edge;
    }
  }
  return within;
}

Drawing::Node ChainBox(const Drawing& drawing, const std::vector<std::size_t>& chain,
                       const std::vector<const Drawing::Edge*>& within, std::size_t most_lines) {
  Drawing::Node box = drawing.nodes[chain.front()];
  box.lines.clear();
  box.name.clear();
  box.function.reset();
  box.is_list = true;
  if (box.border.empty()) {
    // A large box in the colour of the total would be the loudest part, and tells the least.
    box.border = std::exchange(box.fill, "");
    box.text_color = Drawing::Node().text_color;
  }
  std::vector<std::string> tooltips;
  const std::size_t skipped = chain.size() > most_lines ? chain.size() - most_lines + 1 : 0;
  const std::size_t head = skipped == 0 ? chain.size() : most_lines / 3;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    const Drawing::Link& link = *drawing.nodes[chain[i]].link;
    tooltips.push_back(link.line);
    if (i == head) box.lines.push_back(fmt::format("… {} more", skipped));
    if (i >= head && i < head + skipped) continue;
    const bool is_bridged = i > 0 && within[chain[i - 1]]->dotted;
    box.lines.push_back(is_bridged ? link.line + " (indirectly)" : link.line);
  }
  box.tooltip = Join(tooltips, " → ");
  return box;
}

}  // namespace

std::string ChainLine(std::string_view cost, std::string_view label, std::string_view module) {
  const bool is_address = label.starts_with("0x") && ParseHex(label.substr(0, label.find(' ')));
  if (!is_address) return fmt::format("{} · {}", cost, label);
  return fmt::format("{} · (unnamed{}{})", cost, module.empty() ? "" : ", in ", module);
}

Drawing JoinChains(Drawing drawing, Chains chains) {
  if (chains == Chains::kApart) return drawing;
  const ChainRules& rules = chains == Chains::kTight ? kTightRules : kJoinedRules;
  const std::vector<const Drawing::Edge*> within = ArrowsWithinChains(drawing, rules);
  std::vector<bool> follows(drawing.nodes.size());
  for (const Drawing::Edge* edge : within) {
    if (edge != nullptr) follows[edge->to] = true;
  }

  std::vector<std::optional<std::size_t>> heads(drawing.nodes.size());  // Of those that are joined.
  for (std::size_t head = 0; head < drawing.nodes.size(); ++head) {
    if (follows[head]) continue;
    std::vector<std::size_t> chain{head};
    while (within[chain.back()] != nullptr) chain.push_back(within[chain.back()]->to);
    if (chain.size() < rules.fewest_links) continue;
    drawing.nodes[head] = ChainBox(drawing, chain, within, rules.most_lines);
    for (std::size_t i = 1; i < chain.size(); ++i) heads[chain[i]] = head;
  }

  std::vector<Drawing::Node> nodes;
  std::vector<std::size_t> places(drawing.nodes.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    places[i] = nodes.size();
    if (!heads[i]) nodes.push_back(std::move(drawing.nodes[i]));
  }
  // The arrows inside a box go, but for one that leads back to its start.
  std::erase_if(drawing.edges, [&](const Drawing::Edge& edge) {
    return heads[edge.to] == heads[edge.from].value_or(edge.from);
  });
  for (Drawing::Edge& edge : drawing.edges) {
    edge.from = places[heads[edge.from].value_or(edge.from)];
    edge.to = places[heads[edge.to].value_or(edge.to)];
  }
  if (nodes.size() < places.size()) {
    drawing.caption.emplace_back(
        "A list is a chain of functions that only pass cost on, each to the one below it.");
  }
  drawing.nodes = std::move(nodes);
  return drawing;
}

}  // namespace fg
