#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "cli/flags.h"
#include "cli/writing.h"
#include "sampler/record_options.h"
#include "sampler/sample.h"

namespace fg {

/// fg-record's command line.
struct RecordRequest {
  RecordOptions record;
  WriteRequest write;
  LabelList labels;           ///< Sorted by key.
  std::int64_t max_disk = 0;  ///< In bytes; zero for no limit.
  bool inlines = true;
  bool doctor = false;
  /// The flags as they were parsed, to tell which have no effect. They must not be applied again.
  std::unique_ptr<Flags> flags;
};

/// Nothing if the help or the version was asked for, and has been printed. Throws UsageError.
std::optional<RecordRequest> ParseRecordRequest(const Arguments& arguments);

/// Prints a note for each flag that has no effect. `plan` is null if all outputs hold the whole
/// recording.
void NoteUnusedFlags(const RecordRequest& request, const WritePlan* plan);

}  // namespace fg
