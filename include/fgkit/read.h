#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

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
  /// In a sum, modules of one name but of different builds each have their own functions.
  bool keep_builds_apart = false;
  /// Without times, and the ids of processes and threads, a sum's size follows its distinct stacks.
  bool keep_times = true;
  bool lists_code = false;  ///< A listing will use `parse.binary` and `parse.symfs` too.
  bool keep_going = false;  ///< In a sum, a file that cannot be read is noted and left out.
  /// Keys and values that every sample gets.
  std::vector<std::pair<std::string, std::string>> labels;
};

/// Reads one input. Throws Error if it is unreadable, of another format than the one named, or
/// holds nothing.
Profile ReadProfile(Input& input, const ReadOptions& options = {});

/// Reads one file, keeping times, lines and addresses, so that any output can be made of it.
Profile ReadProfile(const std::string& path);

/// Reads files ("-" is standard input) and sums them, in memory that follows the sum. A function
/// is the same one wherever its module was installed. A file that holds nothing is noted; it is an
/// error if all do, or with `strict`.
Profile ReadProfiles(std::span<const std::string> paths, const ReadOptions& options = {});

}  // namespace fg
