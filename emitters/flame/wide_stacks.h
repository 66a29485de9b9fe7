#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "emitters/flame/frame_names.h"
#include "model/profile.h"

namespace fg {

/// Each sample's stack, without inner frames that are sure to be too narrow for LayOut with
/// `max_frames` or fewer. In a large profile most are. A tree of the rest has the same layout, if
/// each sample's value counts in the totals.
///
/// `roots` names the frame under which each thread's stacks are drawn. Values are positive.
std::vector<StackId> WideParts(const Profile& profile, const std::vector<const Sample*>& samples,
                               const Table<ThreadId, std::uint32_t>& roots, const FrameNames& names,
                               std::size_t max_frames);

}  // namespace fg
