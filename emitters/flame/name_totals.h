#pragma once

#include <cstdint>
#include <vector>

#include "emitters/flame/flame_tree.h"
#include "emitters/flame/frame_names.h"
#include "model/profile.h"

namespace fg {

/// Sums FlameTree::name_totals from all of a profile's stacks, of which a tree may have only some.
class NameTotals {
 public:
  /// `frame_names` has just filled `names`.
  NameTotals(const Profile& profile, const FrameNames& frame_names,
             const std::vector<FlameName>& names);

  /// Reads only the profile, so the tree may grow meanwhile.
  void Sum(const std::vector<const Sample*>& samples);

  /// `tree` has its totals, from which the names that are not code get theirs.
  std::vector<std::int64_t> For(const FlameTree& tree) const;

 private:
  const Profile& profile_;
  std::vector<std::uint32_t> text_of_name_;  ///< The first name with the same text.
  Table<FrameId, std::uint32_t> text_of_frame_;
  std::vector<std::int64_t> totals_;  ///< By text.
};

}  // namespace fg
