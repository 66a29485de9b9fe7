#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "fgkit/parser.h"
#include "model/builder.h"
#include "symbols/code_module.h"

namespace fg {

/// Where `options` say that binaries and symbols are.
SymbolPaths SymbolPathsOf(const ParseOptions& options);

/// Turns places in native code into a profile's frames, for formats that hold only addresses. An
/// address with no symbol goes to the function "[module]", and a note says why a module has no
/// names at all.
class CodeFrames {
 public:
  CodeFrames(const ParseOptions& options, ProfileBuilder& out);
  ~CodeFrames();

  /// Optional: looks these up beforehand, several modules at a time. They may repeat. Functions of
  /// one name among them get their files, even if the options ask for no debug information.
  void Prepare(std::span<const CodeLocation> locations);

  /// One frame, and one more for each inlined call, outermost first. Valid until the next call.
  std::span<const FrameId> At(const CodeLocation& location);

  /// `caller` with the frames at `location` on top.
  StackId Push(StackId caller, const CodeLocation& location);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fg
