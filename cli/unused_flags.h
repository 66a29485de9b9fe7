#pragma once

#include <span>

#include "cli/flags.h"
#include "fgkit/emitter.h"

namespace fg {

/// Prints a note for each flag that was given, but that none of `emitters` heeds.
void NoteUnusedFlags(const Flags& flags, std::span<const Emitter* const> emitters);

}  // namespace fg
