#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffUnread(std::string_view head);

/// Throws an Error that names the file's format, and the command that exports one that is read.
void RefuseUnread(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kUnreadParser{
    .name = "unread", .sniff = SniffUnread, .parse = RefuseUnread};

}  // namespace fg
