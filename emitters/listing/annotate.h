#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "analysis/view.h"
#include "emitters/listing/code_finder.h"
#include "emitters/listing/listing_options.h"

namespace fg {

/// Costs are stored values of the view's metric.
struct AnnotatedLine {
  std::uint32_t number = 0;
  std::string text;  ///< Printable UTF-8, with tabs expanded; empty if there is no source.
  std::int64_t self = 0;
  std::int64_t total = 0;  ///< With the calls made from the line, counted once a stack.
};

struct AnnotatedFile {
  std::string path;     ///< Where the text was found, else as recorded.
  std::string problem;  ///< Why the text is missing or may not fit; else empty.
  /// The lines with a cost and a few around each, in order. Numbers skip where lines are left out.
  std::vector<AnnotatedLine> lines;
};

struct AnnotatedFunction {
  FunctionId function{};
  std::int64_t self = 0;
  std::int64_t total = 0;
  std::int64_t self_without_line = 0;
  std::vector<AnnotatedFile> files;  ///< Costliest first; none if no cost has a line.
  std::string problem;               ///< Why its binary gave no lines; else empty.
};

/// What a profile must be read with, for AnnotateSource.
inline constexpr Detail kSourceDetail = {.lines = true, .addresses = true};

/// The line that the profile records, else the one that the binary has for the address. The other
/// arguments are those of CodeFinder::Find.
SourcePosition PositionOf(const Profile& profile, const Frame& frame, bool calling,
                          CodeFinder& finder, std::string& problem);

/// The source of each `wanted` function that has a cost, with the cost of every line; the
/// costliest function first.
std::vector<AnnotatedFunction> AnnotateSource(const View& view, const ListingOptions& options,
                                              const std::function<bool(FunctionId)>& wanted);

}  // namespace fg
