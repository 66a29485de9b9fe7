#pragma once

#include <string_view>

#include "base/input.h"
#include "parsers/simpleperf/samples.h"

namespace fg::simpleperf {

inline constexpr std::string_view kReportMagic = "SIMPLEPERF";

/// The reference is simpleperf's cmd_report_sample.proto.
void ReadProtobufReport(Input& input, SampleSink& sink, ProfileBuilder& out);

}  // namespace fg::simpleperf
