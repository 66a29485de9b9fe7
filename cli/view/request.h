#pragma once

#include <chrono>
#include <optional>

#include "analysis/diff/before_after.h"
#include "cli/flags.h"
#include "cli/writing.h"
#include "fgkit/read.h"
#include "sampler/record_options.h"

namespace fg {

/// fg-view's command line. It names `paths`, or `runs`, or a process in `record`.
struct ViewRequest {
  Arguments paths;
  Sides<Arguments> runs;
  RecordOptions record;
  std::chrono::duration<double> window = std::chrono::seconds(5);
  bool normalize = false;
  ReadOptions read;
  WriteRequest write;
};

/// Nothing if the help or the version was asked for, and has been printed. Throws UsageError.
std::optional<ViewRequest> ParseViewRequest(const Arguments& arguments);

}  // namespace fg
