#include "emitters/flame/name_totals.h"

#include <xxhash.h>

#include "analysis/depth_first.h"
#include "model/row_index.h"

namespace fg {

std::vector<std::int64_t> SumByName(const Profile& profile,
                                    const Table<StackId, std::int64_t>& totals,
                                    const FrameNames& frame_names,
                                    const std::vector<FlameName>& names) {
  RowIndex firsts;
  std::vector<std::uint32_t> text_of_name(names.size());  // The first name with the same text.
  for (std::uint32_t name = 0; name < names.size(); ++name) {
    if (!names[name].is_code) continue;
    const std::string& text = names[name].text;
    text_of_name[name] = firsts.FindOrAdd(XXH3_64bits(text.data(), text.size()), name,
                                          [&](auto other) { return names[other].text == text; });
  }
  Table<FrameId, std::uint32_t> text_of_frame;
  for (const FrameId frame : profile.frames.ids())
    text_of_frame.Add(text_of_name[frame_names.Of(frame)]);

  const std::vector<std::int64_t> sums =
      DepthFirst(profile.stacks().nodes).InclusiveCosts(totals, text_of_frame, names.size());
  std::vector<std::int64_t> by_name(names.size());
  for (std::size_t name = 0; name < names.size(); ++name) by_name[name] = sums[text_of_name[name]];
  return by_name;
}

}  // namespace fg
