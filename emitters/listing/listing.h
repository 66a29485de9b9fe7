#pragma once

#include <string_view>

#include "fgkit/emitter.h"

namespace fg {

/// The source of the chosen functions, with the cost of each line.
/// Throws Error if the profile and its binaries give no line in any of them.
void EmitSourceListing(const View& view, const EmitOptions& options, Output& out);

/// The instructions of the chosen functions, from objdump, with the cost of each. An inlined
/// function is shown as part of those that it was inlined into. Throws Error if none can be shown.
void EmitAssemblyListing(const View& view, const EmitOptions& options, Output& out);

/// Throws UsageError, naming `flag`, if `extension` promises something other than text.
void CheckListingExtension(std::string_view extension, std::string_view flag);

Detail ListingDetail(const EmitOptions& options);

inline constexpr Emitter kSourceListingEmitter{.name = "list",
                                               .summary = "source lines with their costs (--list)",
                                               .emit = EmitSourceListing,
                                               .detail = ListingDetail};

inline constexpr Emitter kAssemblyListingEmitter{
    .name = "disasm",
    .summary = "instructions with their costs (--disasm)",
    .emit = EmitAssemblyListing,
    .detail = ListingDetail};

}  // namespace fg
