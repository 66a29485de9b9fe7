#pragma once

#include <string>
#include <vector>

namespace fg {

/// What findings need besides a profile.
struct ExplainOptions {
  /// The text of each of the user's rule files, which docs/explain.md describes.
  std::vector<std::string> rules;
  /// The arguments that make fg-convert read this profile, for the command that shows a finding.
  std::vector<std::string> inputs;
};

}  // namespace fg
