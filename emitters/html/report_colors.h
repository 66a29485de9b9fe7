#pragma once

#include "emitters/flame/flame_data.h"
#include "emitters/flame/flame_options.h"
#include "emitters/html/page.h"

namespace fg {

/// Writes `colors`: those of the kinds of code, of threads' states and of changes, which the script
/// deals out itself. Adds them to the page's swatches.
void WriteReportColors(const FlameOptions& options, ReportPage& page, DataWriter& json);

}  // namespace fg
