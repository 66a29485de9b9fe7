#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/output.h"
#include "emitters/dot/dot_options.h"
#include "emitters/flame/flame_options.h"
#include "emitters/listing/listing_options.h"
#include "emitters/top_options.h"

namespace fg {

/// Which of FlameGraph's suffixes folded stacks get.
struct FoldedOptions {
  bool mark_kernel = false;  ///< `_[k]`
  bool mark_jit = false;     ///< `_[j]`, or `_[i]` on what the JIT inlined.
};

/// All that the user can say about how outputs look. Each emitter reads its own part.
struct EmitOptions {
  /// Of the file being written, in lower case with its dot, or empty. It chooses among a type's
  /// forms, such as ".png" or ".csv".
  std::string extension;
  std::string title;  ///< Empty for the emitter's own.
  std::string subtitle;
  bool embed = false;      ///< A small picture with no script, for documents.
  int terminal_width = 0;  ///< In columns; zero unless the output goes to a terminal.
  bool color = false;      ///< The output is a terminal that wants colour.

  FlameOptions flame;
  FoldedOptions folded;
  DotOptions dot;
  TopOptions top;
  ListingOptions listing;

  /// Tells the user something that the output itself cannot carry.
  std::function<void(const std::string&)> note = [](const std::string&) {};

  /// The files that the profile was read from or is kept in; empty if it is in none.
  std::vector<std::string> inputs;
  /// The flags with which fg-convert makes the same view of `inputs`, for commands to copy.
  std::vector<std::string> view_flags;
  /// The text of each of the user's rule files, which docs/explain.md describes.
  std::vector<std::string> rules;

  /// For a type that writes a folder: makes the file `name` in it from what `write` writes.
  std::function<void(const std::string& name, const std::function<void(Output&)>& write)> add_file;
};

}  // namespace fg
