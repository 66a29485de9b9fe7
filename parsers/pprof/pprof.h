#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffPprof(std::string_view head);

/// Reads profile.proto. Locations that have only an address are named from the mapped files.
void ParsePprof(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kPprofParser{
    .name = "pprof",
    .aliases = "proto",
    .summary = "pprof's profile.proto, as Go and many profilers write it",
    .sniff = SniffPprof,
    .parse = ParsePprof,
    .if_empty =
        "it has no samples. The program may have been idle or ended too soon; in Go, block and "
        "mutex profiles also need their rate to be set"};

Confidence SniffPprofLegacy(std::string_view head);

/// Reads what came before profile.proto: the CPU and heap profiles of gperftools, and Go's text.
void ParsePprofLegacy(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kPprofLegacyParser{
    .name = "pprof-legacy",
    .aliases = "gperftools",
    .summary = "gperftools' CPU and heap profiles, and Go's text profiles (debug=1)",
    .sniff = SniffPprofLegacy,
    .parse = ParsePprofLegacy,
    .if_empty =
        "it has no samples. The program may have been idle or ended too soon; tcmalloc samples "
        "the heap only if TCMALLOC_SAMPLE_PARAMETER is set"};

}  // namespace fg
