#pragma once

#include <cstdint>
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

/// How much is taken for a prefix. Each includes those before it.
enum class PrefixReach : std::uint8_t {
  kSure,     ///< What no profile starts its lines with.
  kUsual,    ///< A bare time of day, and a padded name before a bar.
  kAnyTime,  ///< A time in any notation, and the fields after it that nearly all lines have.
  kAnyName,  ///< Any name before a bar.
};

/// Takes off the prefixes, which may be nested. Does nothing, and returns false, unless most lines
/// have one.
bool RemoveLogPrefixes(std::vector<LogLine>& lines, PrefixReach reach);

/// Whether a prefix has a time of day or a count of seconds.
bool HoldsTime(std::string_view prefix);

}  // namespace fg
