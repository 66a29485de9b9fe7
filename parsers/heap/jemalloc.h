#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffJemalloc(std::string_view head);

/// Undoes the sampling as jeprof does, and names the addresses from the files that were mapped.
void ParseJemalloc(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kJemallocParser{
    .name = "jemalloc",
    .aliases = "heap_v2 jeprof",
    .summary = "jemalloc's heap profiles",
    .sniff = SniffJemalloc,
    .parse = ParseJemalloc,
    .if_empty =
        "no sampled block was live; lower lg_prof_sample in MALLOC_CONF, or set prof_accum"};

}  // namespace fg
