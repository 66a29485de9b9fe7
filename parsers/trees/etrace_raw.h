// The file TRACE that etrace's ptrace.c writes: lines of "enter ADDRESS" and "exit ADDRESS".
#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

bool IsRawEtrace(std::string_view head);

/// Takes the functions' names from ParseOptions::binary; without it they are their addresses.
void ReadRawEtrace(Input& input, const ParseOptions& options, MetricId calls, ProfileBuilder& out);

}  // namespace fg
