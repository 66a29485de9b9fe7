#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "model/builder.h"

namespace fg {

/// Finds a program's own lines among folded stacks, such as "Processed items: 5000". They have the
/// form of a stack, so they count, and the user is told.
class ProseFinder {
 public:
  /// `stack` is `line` without its weight.
  void Add(std::string_view line, std::string_view stack, Position at);

  void Report(std::string_view input_name, ProfileBuilder& out) const;

 private:
  struct Suspect {
    Position first;
    std::string line;
    std::int64_t count = 0;
  };

  std::map<std::string, Suspect, std::less<>> suspects_;  ///< By their stacks.
  std::set<std::string, std::less<>> roots_;              ///< Of the stacks with several frames.
  std::string_view last_root_;
};

}  // namespace fg
