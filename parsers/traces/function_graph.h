#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffFunctionGraph(std::string_view head);

/// A call's self time is its duration less those of its callees; it also counts in "calls".
/// Nesting is read from the indentation, so that a lost line misplaces no other call.
void ParseFunctionGraph(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kFunctionGraphParser{
    .name = "ftrace",
    .aliases = "function-graph trace-cmd uftrace",
    .summary = "ftrace's function_graph, trace-cmd report and uftrace replay",
    .sniff = SniffFunctionGraph,
    .parse = ParseFunctionGraph,
    .if_empty =
        "it has no call; check set_graph_function, tracing_on, and that tracing_thresh is 0"};

}  // namespace fg
