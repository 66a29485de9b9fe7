#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffProcStack(std::string_view head);

/// Each stack is one sample. Stacks that `cat` joined are told apart by the kernel's entry points.
void ParseProcStack(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kProcStackParser{
    .name = "proc-stack",
    .summary = "kernel stacks from /proc/PID/stack, one or many",
    .sniff = SniffProcStack,
    .parse = ParseProcStack,
    .if_empty = "a task that is running shows no stack, and only root may read the file"};

}  // namespace fg
