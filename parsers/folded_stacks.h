#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "model/builder.h"

namespace fg {

/// Turns texts such as `main;work` into a builder's stacks, in two steps. The first takes most of
/// the time and needs no builder, so threads can do it side by side, each with one of these.
class FoldedStacks {
 public:
  /// Forgets the texts, and keeps what it knows of names.
  void Clear();

  /// The next call reads `text` again, unless Clear comes first.
  void Split(std::string_view text);

  /// The stack of each text that was split, in turn. Takes always the same builder.
  StackId InternNext(ProfileBuilder& out);

  /// Both steps, for an object that is used in no other way. `text` need not last.
  StackId Add(std::string_view text, ProfileBuilder& out);

 private:
  enum class NameId : std::uint32_t {};
  static constexpr FrameId kNoFrame{UINT32_MAX};

  /// Folded files are sorted, so most frames of a text are those of the one before.
  struct Step {
    std::size_t shared = 0;
    std::size_t end = 0;  ///< Of its other frames, in `unshared_`.
  };

  struct Hash {
    std::size_t operator()(std::string_view text) const;
  };

  NameId NameOf(std::string_view text);
  FrameId FrameOf(NameId name, ProfileBuilder& out);

  std::pmr::monotonic_buffer_resource texts_;
  absl::flat_hash_map<std::string_view, NameId, Hash, std::equal_to<>> ids_;
  Table<NameId, std::string_view> names_;
  Table<NameId, FrameId> frames_;

  std::string_view previous_;
  std::string copy_of_previous_;
  std::vector<std::size_t> ends_;  ///< Of its frames.
  std::vector<Step> steps_ = {Step{}};
  std::vector<NameId> unshared_;

  std::size_t steps_taken_ = 0;
  std::vector<StackId> stacks_;  ///< Up to each frame of the last text that was interned.
};

}  // namespace fg
