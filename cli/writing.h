#pragma once

#include <string>
#include <vector>

#include "cli/destination.h"
#include "cli/flags.h"
#include "fgkit/render.h"

namespace fg {

/// What the user wants made of a profile.
struct WriteRequest : RenderOptions {
  Arguments outputs;
};

/// The type that -t gave, else `named`, which is the one that the destination's name asks for or
/// null. Failing both, it is a table on a terminal or after a table's flag, and else dot. Prints a
/// note where the choice may surprise.
const Emitter& ChooseEmitter(const WriteRequest& request, const Destination& destination,
                             const Emitter* named);

/// Whether -t names a type whose outputs are folders.
bool WritesFolders(const WriteRequest& request);

/// A request that has been checked, so that a slip shows before a long read or recording.
class WritePlan {
 public:
  /// Throws UsageError for an unknown type, and for an output that is also one of `inputs`.
  WritePlan(WriteRequest request, const Arguments& inputs);

  /// What the profile must hold for these outputs.
  Detail detail() const;

  /// Whether they would be the same with ProfileBuilder::JoinThreadsOfOneName.
  bool IgnoresThreadIds() const;

  /// Prints a note for each flag that was given, but concerns none of these outputs.
  void NoteUnusedFlags(const Flags& flags) const;

  /// Transforms the profile, prints its notes, and writes every output. Returns what they show.
  View Write(Profile profile) const;

 private:
  WriteRequest request_;
  std::vector<Destination> destinations_;
  std::vector<const Emitter*> emitters_;  ///< One for each destination.
};

}  // namespace fg
