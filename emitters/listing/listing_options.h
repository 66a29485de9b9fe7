#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace fg {

class CodeFinder;

/// What a source or assembly listing shows, and where its files are.
struct ListingOptions {
  std::string pattern;                    ///< Picks functions by name; empty for the costliest few.
  std::vector<std::string> source_paths;  ///< Folders to look in for sources that have moved.
  std::string binary;                     ///< As in ParseOptions.
  std::string symfs;
  bool intel_syntax = false;
  /// Told the path of each source file that is read.
  std::function<void(const std::string&)> on_source = [](const std::string&) {};

  /// Not used: listings find binaries by themselves.
  std::unique_ptr<CodeFinder> (*make_code_finder)(const ListingOptions& options) = nullptr;
};

}  // namespace fg
