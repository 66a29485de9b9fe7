#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/view.h"
#include "model/names.h"
#include "model/profile.h"

namespace fg {

/// What counts as one node.
/// From kThread on, a node is whom the samples belong to, and their stacks are left out.
enum class Grouping : std::uint8_t {
  kAsRecorded,
  kFunction,
  kLine,
  kFile,
  kModule,
  kThread,
  kProcess,
  kLabel
};

/// Whose samples get a root frame of their own.
/// From kName on, each gives a root frame to every one of what it names.
enum class ThreadSplit : std::uint8_t { kAsRecorded, kNone, kName, kProcess, kNameAndPid, kThread };

/// One end of a time window.
struct TimeBound {
  enum class Kind : std::uint8_t {
    kSinceStart,  ///< `nanoseconds` after the first sample.
    kClock,       ///< `nanoseconds` on the profiler's clock.
    kShare,       ///< `percent` of the way from the first sample to the last.
  };

  Kind kind = Kind::kSinceStart;
  std::int64_t nanoseconds = 0;
  double percent = 0;
};

/// How to get from what was recorded to what is shown. The default only tidies names. Of the
/// patterns in one list, any may match. docs/filters.md describes each transform.
struct Transforms {
  using Patterns = std::vector<std::string>;

  std::string event;  ///< Empty for the profile's default.
  bool demangle = true;

  // Selecting samples.
  Patterns processes;  ///< Ids with commas between them, or a regular expression for the name.
  Patterns threads;
  Patterns tag_focus;  ///< `KEY=VALUE` or `VALUE`: a regular expression, or a range `LOW:HIGH`.
  Patterns tag_ignore;
  std::optional<TimeBound> from;
  std::optional<TimeBound> to;
  Patterns focus;  ///< Regular expressions, as are the next three.
  Patterns ignore;
  Patterns show_from;
  Patterns prune_from;
  Patterns roots;  ///< Globs, as are the leaves.
  Patterns leaves;
  std::optional<std::uint32_t> depth;
  bool relative = false;  ///< 100% is what the filters left.
  /// A filter that leaves nothing gives an empty view instead of an error.
  bool allow_no_match = false;

  // Hiding frames.
  Patterns hide;
  Patterns show;
  std::vector<std::string> paths;
  bool my_code = false;
  bool inlined_frames = true;
  RecursionFolding recursion = RecursionFolding::kNone;

  // Regrouping.
  Grouping grouping = Grouping::kAsRecorded;
  ThreadSplit split = ThreadSplit::kAsRecorded;
  std::vector<std::string> tag_roots;  ///< Keys of labels whose values become frames.
  std::vector<std::string> tag_leaves;
  std::optional<NameStyle> name_style;

  /// In percent. Where one is absent, each emitter has its own default.
  std::optional<double> node_threshold;
  std::optional<double> edge_threshold;
  std::optional<std::size_t> node_count;

  bool advise = true;       ///< Look for what would mislead a reader, such as missing symbols.
  std::string group_label;  ///< The key, for Grouping::kLabel.
  /// Pictures give the numbered threads of a pool one root: see RootName. A `split` undoes it.
  bool merge_pools = true;
  /// With `demangle`, outputs for people spell names as their users write them: `read` for
  /// `__GI___libc_read`. Outputs for programs never do.
  bool familiar_names = true;
  bool idle = false;  ///< Keep the time of threads that were parked for work: see kIdleLabel.
};

/// What the parser must keep for these transforms to work.
Detail DetailFor(const Transforms& transforms);

/// Selects, hides and regroups, in that order; pruning is left to StacksOf and GraphOf. Patterns
/// always see demangled function names, whatever the grouping.
/// DiagnosticsOf the view gives whatever the user should hear.
/// Throws Error if a filter leaves nothing, or needs what the profile did not record.
View MakeView(Profile profile, const Transforms& transforms);

}  // namespace fg
