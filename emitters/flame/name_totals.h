#pragma once

#include <cstdint>
#include <vector>

#include "emitters/flame/flame_tree.h"
#include "emitters/flame/frame_names.h"
#include "model/profile.h"

namespace fg {

/// FlameTree::name_totals for the names of code, from all of a profile's stacks, of which a tree
/// may have only some. `totals` has each stack's cost with all that it calls.
std::vector<std::int64_t> SumByName(const Profile& profile,
                                    const Table<StackId, std::int64_t>& totals,
                                    const FrameNames& frame_names,
                                    const std::vector<FlameName>& names);

}  // namespace fg
