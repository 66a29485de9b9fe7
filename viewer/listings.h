#pragma once

#include "analysis/view.h"
#include "emitters/listing/listing_options.h"
#include "viewer/choice.h"
#include "viewer/sheet.h"

namespace fg::viewer {

/// A function's lines or instructions, starting at the costliest. Shares are of the function's
/// total. Both throw Error where there is nothing to list.
Sheet SourceSheet(const View& view, const FunctionName& function, const ListingOptions& options);
Sheet AssemblySheet(const View& view, const FunctionName& function, const ListingOptions& options);

}  // namespace fg::viewer
