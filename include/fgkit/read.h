#pragma once

#include <span>
#include <string>

#include "base/input.h"
#include "fgkit/parser.h"
#include "model/profile.h"

namespace fg {

struct ReadOptions {
  std::string format;  ///< Empty to detect it from the content.
  ParseOptions parse;
  ParserTable parsers = BuiltInParsers();
  ProgressHandler on_progress;
  bool keep_marks = false;  ///< A suffix such as `_[k]` stays part of its name.
};

/// Reads one input. Throws Error if it is unreadable, of another format than the one named, or
/// holds nothing.
Profile ReadProfile(Input& input, const ReadOptions& options = {});

/// Reads files ("-" is standard input) and sums them, in memory that follows the sum. One that
/// holds nothing is noted; it is an error if all do, or with `strict`.
Profile ReadProfiles(std::span<const std::string> paths, const ReadOptions& options = {});

}  // namespace fg
