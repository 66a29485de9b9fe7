// Traces in the Open Trace Format 2, as Score-P and lo2s write them.
#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffOtf2(std::string_view head);

/// `input` is the anchor file, which must lie with the trace's other files. A location group is a
/// process, and a location a thread.
void ParseOtf2(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kOtf2Parser{
    .name = "otf2",
    .summary = "OTF2 traces of Score-P and Vampir; give the .otf2 file",
    .sniff = SniffOtf2,
    .parse = ParseOtf2,
    .if_empty =
        "no region was entered and no sample was taken. Build the program with scorep, and check "
        "that SCOREP_FILTERING_FILE does not exclude every function"};

}  // namespace fg
