#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sampler/runtimes/python_build.h"
#include "sampler/runtimes/python_code.h"
#include "sampler/runtimes/remote_memory.h"

namespace fg {

struct PythonFrame {
  const PythonCode* code = nullptr;  ///< Null in place of frames that were dropped.
  std::uint64_t instruction = 0;
  std::uint32_t line = 0;
};

/// The frames that one native call of the interpreter's loop runs, outermost first.
using PythonRun = std::vector<PythonFrame>;

/// Reads the Python frames of a process's threads from outside, and remembers its code.
class PythonProcess {
 public:
  /// `build` must have a layout, and outlive this. `bias` turns its addresses into the process's.
  PythonProcess(int pid, const PythonBuild& build, std::uint64_t bias)
      : pid_(pid), build_(build), layout_(*build.layout()), bias_(bias) {}

  int pid() const { return pid_; }
  const PythonBuild& build() const { return build_; }
  std::uint64_t bias() const { return bias_; }
  /// Whether we may not read its memory.
  bool refused() const { return refused_; }

  /// The thread's frames as they are now, outermost first. None if it runs no Python, or is gone.
  std::vector<PythonRun> ReadStack(int tid);
  void ForgetThread(int tid) { threads_.erase(tid); }
  /// How many code objects and threads it knows.
  std::size_t remembered() const { return codes_.size() + threads_.size(); }

  /// Among the code that has been seen on a stack, that which holds `address`; or null.
  const PythonCode* CodeHolding(std::uint64_t address) const;

  /// For each word of the loop's native frame, how often it was seen to point at the running
  /// instruction.
  std::vector<std::int64_t>& slot_votes() { return slot_votes_; }

 private:
  struct Thread {
    std::int64_t own_id = 0;  // In its own namespace.
    std::uint64_t state = 0;
    std::uint64_t pthread = 0;
    std::chrono::nanoseconds next_search{};
  };
  struct Link {
    std::uint64_t code = 0;
    std::uint64_t instruction = 0;
    bool starts_run = false;
  };

  std::uint64_t TopFrame(RemoteMemory& memory, std::uint64_t state) const;
  void FindState(RemoteMemory& memory, Thread& thread) const;
  std::uint64_t FindTopFrame(RemoteMemory& memory, Thread& thread) const;
  std::optional<std::vector<Link>> ReadChain(RemoteMemory& memory, std::uint64_t frame) const;
  PythonCode* CodeAt(RemoteMemory& memory, std::uint64_t address);
  std::optional<std::vector<PythonRun>> TryReadStack(RemoteMemory& memory, Thread& thread);

  int pid_;
  const PythonBuild& build_;
  const PythonLayout& layout_;
  std::uint64_t bias_;
  bool refused_ = false;
  std::uint64_t stacks_read_ = 0;
  std::unordered_map<int, Thread> threads_;
  std::vector<std::int64_t> slot_votes_;
  std::deque<PythonCode> codes_;
  std::unordered_map<std::uint64_t, PythonCode*> by_address_;
  std::map<std::uint64_t, const PythonCode*> by_end_;
};

/// A thread's Python frames, read when its native stack was copied or soon after.
struct ScriptStack {
  std::shared_ptr<PythonProcess> process;
  std::vector<PythonRun> runs;
  bool is_exact = false;  ///< The thread stood still in between.
};

}  // namespace fg
