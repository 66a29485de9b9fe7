#pragma once

#include <string_view>

#include "fgkit/parser.h"
#include "parsers/pprof/message.h"

namespace fg::pprof {

/// Adds the samples of `message` to `out`: names bare addresses, applies drop_frames, and makes a
/// metric of each sample type and a thread of each set of labels.
void Load(Message& message, std::string_view input_name, const ParseOptions& options,
          ProfileBuilder& out);

}  // namespace fg::pprof
