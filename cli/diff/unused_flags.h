#pragma once

#include <span>

#include "cli/diff/request.h"
#include "fgkit/emitter.h"

namespace fg {

/// Prints a note for each flag of the request that does nothing to these outputs.
void NoteUnusedDiffFlags(const DiffRequest& request, std::span<const Emitter* const> emitters);

}  // namespace fg
