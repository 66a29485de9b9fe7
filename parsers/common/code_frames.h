// Sets symbols/ up as ParseOptions say, for formats that hold only addresses.
#pragma once

#include "fgkit/parser.h"
#include "model/builder.h"
#include "symbols/symbolizer.h"

namespace fg {

inline SymbolPaths SymbolPathsOf(const ParseOptions& options) {
  SymbolPaths paths = {
      .symfs = options.symfs, .kallsyms = options.kallsyms, .debug_dirs = options.debug_dirs};
  if (!options.binary.empty()) paths.binaries.push_back(options.binary);
  return paths;
}

inline SymbolizerOptions SymbolizerOptionsOf(const ParseOptions& options) {
  return {.detail = options.detail, .inlines = options.inlines, .jobs = options.jobs};
}

class CodeFrames : public Symbolizer {
 public:
  CodeFrames(const ParseOptions& options, ProfileBuilder& out)
      : Symbolizer(SymbolizerOptionsOf(options), out) {}
};

}  // namespace fg
