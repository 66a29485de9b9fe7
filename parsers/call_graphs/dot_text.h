#pragma once

#include <string_view>

// What must be known of a dot file before cgraph, which cannot be stopped, is given it.
namespace fg {

/// What follows the white space and comments that `text` starts with.
std::string_view SkipDotComments(std::string_view text);

/// Removes and returns the text up to the brace that closes its first graph, or all of it.
std::string_view TakeDotGraph(std::string_view& text);

/// At least the number of edges. `{a b c} -> {d e f}` makes nine, so a short text can make
/// billions.
double MostDotEdges(std::string_view text);

}  // namespace fg
