#pragma once

#include <string>
#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffUnread(std::string_view head);

/// Names the file's format, and the command that exports one that is read. Empty if the format is
/// none of these. Consumes nothing.
std::string AdviceOnUnread(Input& input);

/// Throws that advice as an Error.
void RefuseUnread(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kUnreadParser{
    .name = "unread", .sniff = SniffUnread, .parse = RefuseUnread};

}  // namespace fg
