#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "model/builder.h"
#include "parsers/perf_script/frame_line.h"

namespace fg::perf_script {

/// What one frame line means.
struct ParsedFrame {
  enum class Kind : std::uint32_t {
    kNotKnown = 0,
    kPlain = 1,
    kInlined = 2,    ///< Its module is that of the frame it was inlined into.
    kJavaChain = 3,  ///< Stands for several frames.
    kEndOfCopy = 4,  ///< The all-ones address, where perf's copy of the stack ran out.
  };

  FrameId frame;  ///< In the FrameTable that parsed it.
  Kind kind : 3;
  std::uint32_t address : 29;  ///< Its low bits, which tell apart the places in one module.
};

/// One thread's own table of frames, which it can fill without a lock. A frame moves to the shared
/// profile when a committed sample first uses it, so its id there does not depend on the threads.
class FrameTable {
 public:
  explicit FrameTable(Detail detail);
  ~FrameTable();

  ParsedFrame Add(const FrameLine& line);

  /// What stands for a sample that has no frames.
  FrameId Unknown();

  /// `frame` with what its source line adds.
  ParsedFrame WithSource(ParsedFrame frame, const SourceLine& source);

  /// Appends the frames that a sample's lines stand for. `lines` runs from the leaf to the root,
  /// and `frames` the other way. Returns whether the stack is cut.
  bool Resolve(std::span<const ParsedFrame> lines, std::vector<FrameId>& frames);

  /// Starts `frames` with the id of each of `own` in the shared profile. One that this table has
  /// not yet exported gets an id that no frame there has.
  void Translate(std::span<const ParsedFrame> own, std::vector<FrameId>& frames);

  /// The id in `out` of a frame that was translated.
  FrameId Export(FrameId frame, ProfileBuilder& out) {
    return (Index(frame) & kOwnId) == 0 ? frame : ExportNew(frame, out);
  }

 private:
  static constexpr std::uint32_t kOwnId = std::uint32_t{1} << 31;

  FrameId ExportNew(FrameId frame, ProfileBuilder& out);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fg::perf_script
