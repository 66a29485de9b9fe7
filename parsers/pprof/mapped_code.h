#pragma once

#include <optional>
#include <vector>

#include "fgkit/parser.h"
#include "model/builder.h"
#include "parsers/pprof/message.h"
#include "symbols/code_module.h"

namespace fg::pprof {

/// Finds the code of each location that has only an address. Gives nothing for the others, nor
/// where the file at hand is plainly not the recorded one, which is then noted in `out`.
std::vector<std::optional<CodeLocation>> LocateCode(const Message& message,
                                                    const ParseOptions& options, ModuleSet& modules,
                                                    ProfileBuilder& out);

}  // namespace fg::pprof
