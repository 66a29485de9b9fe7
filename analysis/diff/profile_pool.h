#pragma once

#include <memory>
#include <string>

#include "model/profile.h"

namespace fg {

/// What a ProfilePool keeps of one profile.
struct PackedProfile {
  // The pool's id for each of the profile's rows.
  Table<FunctionId, FunctionId> functions;
  Table<FrameId, FrameId> frames;
  std::size_t node_count = 0;
  std::size_t sample_count = 0;
  std::string body;  ///< Varints: the chains of its tree, then its samples.
};

/// Runs of one program have much the same functions and stacks. A pool holds those once, so that a
/// further run costs a few bytes a sample. It loses nothing, not even the order of the rows, so no
/// result depends on whether or when a profile was packed.
class ProfilePool {
 public:
  ProfilePool();
  ProfilePool(const ProfilePool&) = delete;
  ProfilePool& operator=(const ProfilePool&) = delete;
  ~ProfilePool();

  /// Takes the functions, frames, stacks and samples out of `profile`. Gives null, and takes
  /// nothing, if it has no stacks or has two equal rows. Several threads may pack at once.
  std::shared_ptr<const PackedProfile> Pack(Profile& profile);

  /// Puts them back. Neither this nor `tables` may be called while any thread packs.
  [[nodiscard]] Profile Unpack(Profile shell, const PackedProfile& packed) const;

  /// The modules, files and functions of all.
  [[nodiscard]] const Profile& tables() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fg
