#include "parsers/firefox/stacks.h"

#include <utility>

namespace fg::firefox {

StackRows::StackRows(const CellTable& table, std::vector<Site> sites,
                     std::span<const std::string> categories, bool return_addresses,
                     SiteNamer& namer, ProfileBuilder& out)
    : frames_(table.Column("frame")),
      prefixes_(table.Column("prefix")),
      prefix_offsets_(table.Column("prefixOffset")),
      sites_(std::move(sites)),
      categories_(categories),
      return_addresses_(return_addresses),
      namer_(namer),
      out_(out),
      calling_(frames_.size()),
      sampled_(return_addresses ? frames_.size() : 0),
      named_(2 * sites_.size()) {
  for (const Site& site : sites_) namer.Announce(site);
}

std::int64_t StackRows::ParentOf(std::int64_t row) const {
  if (prefix_offsets_.empty()) {
    const std::int64_t prefix = prefixes_[row];
    if (prefix == Numbers::kNull || prefix == -1) return Numbers::kNull;
    return prefix >= 0 && prefix < row ? prefix : Numbers::kBad;
  }
  const std::int64_t offset = prefix_offsets_[row];
  if (offset == 0) return Numbers::kNull;
  return offset > 0 && offset <= row ? row - offset : Numbers::kBad;
}

/// The row's parent is known already.
StackRows::Stack StackRows::Extend(std::int64_t row, bool is_return_address) {
  const std::int64_t parent = ParentOf(row);
  const std::int64_t frame = frames_[row];
  Stack stack = parent >= 0 ? calling_[parent].stack : Stack{};
  if (parent != Numbers::kNull && stack.id == kRootStack) return {};
  if (frame < 0 || frame >= std::ssize(sites_) || sites_[frame].damaged) return {};

  const Site& site = sites_[frame];
  const bool has_category = site.category >= 0 && site.category < std::ssize(categories_);
  if (has_category) stack.category = static_cast<std::int32_t>(site.category);
  std::vector<FrameId>& named = named_[2 * frame + (is_return_address ? 1 : 0)];
  if (named.empty()) {
    const bool in_kernel = has_category && categories_[site.category] == "Kernel";
    const std::span<const FrameId> found = namer_.FramesOf(site, is_return_address, in_kernel);
    named.assign(found.begin(), found.end());
  }
  for (const FrameId id : named) {
    CheckStackDepth(++stack.depth);
    stack.id = out_.AddStack(stack.id, id);
  }
  return stack;
}

StackRows::Stack StackRows::Calling(std::int64_t row) {
  if (!frames_.has(row)) return {};
  std::vector<std::int64_t> path;
  for (std::int64_t at = row; at >= 0 && !calling_[at].known; at = ParentOf(at)) path.push_back(at);
  for (; !path.empty(); path.pop_back()) {
    calling_[path.back()] = {true, Extend(path.back(), return_addresses_)};
  }
  return calling_[row].stack;
}

StackRows::Stack StackRows::Sampled(std::int64_t row) {
  if (!return_addresses_ || !frames_.has(row)) return Calling(row);
  if (!sampled_[row].known) {
    Calling(ParentOf(row));
    sampled_[row] = {true, Extend(row, false)};
  }
  return sampled_[row].stack;
}

}  // namespace fg::firefox
