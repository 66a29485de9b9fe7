// What is slow, and why. docs/explain.md is the guide.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/view.h"

namespace fg::explain {

/// A place in the user's own code. What is unknown is empty or zero.
struct Location {
  std::string function;  ///< Without arguments and template arguments.
  std::string file;
  std::uint32_t line = 0;
  /// In the view's profile. Code without a name may have one too.
  std::optional<FunctionId> focus;
  std::string unnamed;  ///< What pictures call such code, as in "[app+0x1b30]".

  /// "load_rows, at table.cc:41", or as much of that as is known.
  [[nodiscard]] std::string Describe() const;
};

struct CostlyLine {
  Location at;
  double share = 0;
};

/// One wait, in nanoseconds from the first sample.
struct Stall {
  std::int64_t start = 0;
  std::int64_t duration = 0;
};

struct Finding {
  std::string rule;
  MetricId metric{};  ///< Not always the view's: a leak is found in `heap-unfreed`.
  double share = 0;   ///< Of that metric's whole, from 0 to 1.
  double saving = 0;  ///< The most that a fix could remove, likewise.
  Location at;
  std::string summary;  ///< A sentence with the share, the cause and the place.
  std::string advice;
  std::string command;             ///< Shows the evidence; quoted for a shell.
  std::vector<std::string> path;   ///< The costliest stack, outermost first; "…" marks a gap.
  std::vector<CostlyLine> others;  ///< Further lines that are part of `share`.
  std::optional<Location> holder;  ///< Of a contended lock.
  std::vector<std::string> holder_path;
  std::vector<Stall> stalls;  ///< The longest few of its waits, if they are long.

  /// Such a finding saves nothing, and tells how far to trust the others.
  [[nodiscard]] bool IsAboutProfile() const { return rule.starts_with("profile-"); }
};

struct Explanation {
  std::vector<Finding> findings;      ///< The largest saving first. No cost is in two of them.
  std::vector<CostlyLine> hot_lines;  ///< Of the cost in the view's metric that no finding has.
};

/// The text of a line, counted from 1, of a file that the profile names; empty if it is not at
/// hand.
using SourceReader = std::function<std::string(const std::string& file, std::uint32_t line)>;

enum class Build : std::uint8_t { kUnoptimised, kSanitized };
/// Whether the module's binary is at hand, and shows that of the code from this source file.
using BuildTest = std::function<bool(Build, const Module&, const std::string& file)>;

/// ExplanationOf, in emitters/explain, fills these from EmitOptions.
struct Options {
  std::vector<std::string> rules;
  std::vector<std::string> inputs;
  std::vector<std::string> view_flags;
  SourceReader source;  ///< May be null. Only the source shows some loops to be spinning.
  BuildTest was_built;  ///< May be null.
};

/// What the parser should keep. Without lines, findings name only functions; without a timeline,
/// there are no stalls, serial phases or steady growth.
inline constexpr Detail kDetail{.timeline = true, .lines = true};

/// Pays no heed to the view's thresholds. Throws UsageError for a malformed rule.
Explanation Explain(const View& view, const Options& options = {});

}  // namespace fg::explain
