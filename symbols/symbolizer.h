#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "model/builder.h"
#include "symbols/code_module.h"

namespace fg {

/// Where to look for the frames that tail calls hide.
enum class TailCallSearch : std::uint8_t {
  kNone,
  kQuick,  ///< Only in DWARF that takes little time to open.
  kAll,
};

struct SymbolizerOptions {
  Detail detail;
  bool inlines = true;  ///< Give inlined calls frames of their own.
  TailCallSearch tail_calls = inlines ? TailCallSearch::kAll : TailCallSearch::kNone;
  /// The processes are still running: their JIT maps grow, and no flag can name another file.
  bool live = false;
  int jobs = 1;  ///< Threads for Prepare; zero for all cores.
};

/// For SourceFrame::language.
Language LanguageOfCode(int dwarf_language);

/// Turns places in native code into a profile's frames, and states what is known of their modules
/// and functions. Code with no symbol is "[module+0xSTART]" or "[module]", and a note says why a
/// module has no names at all. For one thread at a time.
class Symbolizer {
 public:
  Symbolizer(const SymbolizerOptions& options, ProfileBuilder& out);
  ~Symbolizer();

  /// Optional: looks these up beforehand, several modules at a time. They may repeat. Functions of
  /// one name among them get their files, even if the options ask for no debug information.
  void Prepare(std::span<const CodeLocation> locations);

  /// One frame, and one more for each inlined call, outermost first. Valid until the next call.
  std::span<const FrameId> At(const CodeLocation& location);

  /// The frames that tail calls certainly took from between these two, outermost first. Valid
  /// until the next call.
  std::span<const FrameId> Between(const CodeLocation& caller, const CodeLocation& callee);
  /// False if Between gives nothing for `caller`, whatever the callee.
  bool MayHideFrames(const CodeLocation& caller);

  /// Appends the frames of `stack`, which is innermost first, from its root to its leaf: those At
  /// its locations, and those Between them.
  void AppendStack(std::span<const CodeLocation> stack, std::vector<FrameId>& frames);

  /// In a live recording, lets generated code that is newer than the last call be named.
  void ExpireJitNames();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fg
