// For parsers that give ProfileBuilder::SetStacks a whole tree, which only a new builder can take.
#pragma once

#include <utility>

#include "fgkit/parser.h"
#include "model/merge.h"

namespace fg {

inline bool MayHaveStacks(const ProfileBuilder& builder) {
  return !builder.profile().frames.empty();
}

/// Parses into a new builder, and adds the result to `out`.
inline void AddAlone(decltype(Parser::parse) parse, Input& input, const ParseOptions& options,
                     ProfileBuilder& out) {
  ProfileBuilder alone(options.strict);
  parse(input, options, alone);
  AddProfile(std::move(alone).Finish(), out);
}

}  // namespace fg
