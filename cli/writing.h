#pragma once

#include <string>
#include <vector>

#include "cli/destination.h"
#include "cli/flags.h"
#include "emitters/emit_options.h"
#include "fgkit/emitter.h"
#include "fgkit/filter.h"
#include "model/profile.h"

namespace fg {

/// What the user wants made of a profile.
struct WriteRequest {
  Arguments outputs;
  std::string type;  ///< Empty to follow each output's name.
  Transforms transforms;
  EmitOptions emit;
  EmitterTable emitters = BuiltInEmitters();
};

/// A request that has been checked, so that a slip shows before a long read or recording.
class WritePlan {
 public:
  /// Throws UsageError for an unknown type, and for an output that is also one of `inputs`.
  WritePlan(WriteRequest request, const Arguments& inputs);

  /// What the profile must hold for these outputs.
  Detail detail() const;

  /// Transforms the profile, prints its notes, and writes every output.
  void Write(Profile profile) const;

 private:
  WriteRequest request_;
  std::vector<Destination> destinations_;
  std::vector<const Emitter*> emitters_;  ///< One for each destination.
};

}  // namespace fg
