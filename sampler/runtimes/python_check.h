// A thread runs on between the copy of its native stack and the reading of its Python frames. But
// each native frame of the interpreter's loop holds a pointer to the instruction that it is at, and
// that tells which Python function and line it really was in.
#pragma once

#include <cstdint>
#include <vector>

#include "sampler/runtimes/python_process.h"

namespace fg {

/// What a native frame of the loop held when the sample was taken.
struct LoopFrame {
  std::vector<std::uint64_t> registers;  ///< Those that survive calls, and so are all in use.
  std::vector<std::uint64_t> scratch;    ///< The other registers, if the loop itself was running.
  std::vector<std::uint64_t> slots;  ///< Its part of the stack. Many are left from earlier work.
  bool calls_out = false;            ///< Native frames that will be shown lie below it.
};

enum class Agreement : std::uint8_t {
  kAgreed,
  kRestored,  ///< A function had returned, and was put back under a caller that it is known to
              ///< have.
  kDropped,   ///< Some frames are unknown.
};

struct CheckedStack {
  PythonRun outer;              ///< Lie beyond the end of a native stack that was cut.
  std::vector<PythonRun> runs;  ///< One for each frame of the loop.
  Agreement agreement = Agreement::kAgreed;
};

/// The Python frames that fit `loops`, which are outermost first. `is_whole` says that the native
/// stack reaches its root.
CheckedStack CheckPythonStack(const ScriptStack& stack, std::vector<LoopFrame> loops,
                              bool is_whole);

}  // namespace fg
