#pragma once

#include <string_view>
#include <vector>

// What CI systems, containers and journald put before each line of a program's output.
namespace fg {

struct LogLine {
  std::string_view text;
  std::string_view source;  ///< The service, pod or unit that wrote it; empty if not named.
  bool continues = false;   ///< It is the rest of the line before.
};

/// A quick test that clean profiles fail: whether many of the first lines may have a prefix.
bool MayBeLog(std::string_view head);

/// Takes off the prefixes, which may be nested. Does nothing, and returns false, unless most lines
/// have one. With `keep_doubtful`, those that some profiles have of their own stay: a bare time of
/// day, and a name before a bar.
bool RemoveLogPrefixes(std::vector<LogLine>& lines, bool keep_doubtful);

}  // namespace fg
