// From a profile to a picture, a table or another format, as fg-convert does it.
#pragma once

#include <string>

#include "emitters/emit_options.h"
#include "fgkit/emitter.h"
#include "fgkit/filter.h"

namespace fg {

/// What to make of a profile.
struct RenderOptions {
  std::string type;  ///< As for -t. Empty to follow the file's extension, else dot.
  Transforms transforms;
  EmitOptions emit;
  EmitterTable emitters = BuiltInEmitters();
};

/// What a reader must keep for this rendering. Keeping more costs time and memory.
Detail DetailFor(const RenderOptions& options);

/// Filters the profile and returns its output. Its diagnostics go to `options.emit.note`.
std::string Render(Profile profile, const RenderOptions& options);

/// The same, into a file that is written whole or not at all.
void RenderFile(Profile profile, const std::string& path, RenderOptions options = {});

/// For several outputs of one view. Where the view has no threshold of the user's, it is pruned
/// by the emitter's usual one.
void Render(View view, const Emitter& emitter, const EmitOptions& options, Output& out);

}  // namespace fg
