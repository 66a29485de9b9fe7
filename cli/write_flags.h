#pragma once

#include "cli/flags.h"
#include "cli/writing.h"

// The flags that fill a WriteRequest, one group a file, so that each command takes those it needs.
namespace fg {

/// -o, -t, --title, --subtitle, --embed and --quiet. `types` are offered by the shell for -t.
void AddOutputFlags(Flags& flags, WriteRequest& request, Arguments types);

/// Leaves out -e and -p if `short_e_and_p` is false: fg-record gives them perf's meanings.
void AddTransformFlags(Flags& flags, Transforms& transforms, bool short_e_and_p = true);

void AddFlameFlags(Flags& flags, WriteRequest& request);
void AddDotFlags(Flags& flags, WriteRequest& request);
void AddTopFlags(Flags& flags, WriteRequest& request);
void AddListingFlags(Flags& flags, WriteRequest& request);
void AddRuleFlags(Flags& flags, WriteRequest& request);

/// All of the above.
void AddWriteFlags(Flags& flags, WriteRequest& request, bool short_e_and_p = true);

}  // namespace fg
