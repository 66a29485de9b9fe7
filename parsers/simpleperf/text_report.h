#pragma once

#include <string_view>

#include "base/input.h"
#include "parsers/simpleperf/samples.h"

namespace fg::simpleperf {

bool IsTextReport(std::string_view head);

/// Reads records such as "sample:", each with its lines of "key: value".
void ReadTextReport(Input& input, SampleSink& sink, ProfileBuilder& out);

}  // namespace fg::simpleperf
