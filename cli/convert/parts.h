// A sum in stages: --to-part on each run of the inputs, then --from-parts on the results.
#pragma once

#include <string>

#include "cli/convert/part_file.h"
#include "cli/flags.h"
#include "fgkit/read.h"

namespace fg {

Part PartOfProfiles(const Arguments& paths, const ReadOptions& options);

/// Throws Error if one lacks detail that `options` ask for.
Part PartOfParts(const Arguments& paths, const ReadOptions& options);

/// What ReadProfiles gives, or throws, for all the inputs of `part`.
Profile ProfileOf(Part part, const ReadOptions& options);

/// Writes a part for each combination of values that the labels `keys` have: "N.part" in `folder`,
/// with the values in "N.values". "left-out" tells of each input that added nothing. Both of those
/// hold texts that end with a zero byte.
void WritePartsByLabel(const Arguments& paths, const ReadOptions& options, const Arguments& keys,
                       const std::string& folder);

}  // namespace fg
