#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "model/diagnostics.h"
#include "sampler/departures.h"
#include "sampler/observation.h"
#include "symbols/process/process_table.h"

namespace fg {

/// Puts the frames of Python scripts among the native ones, in place of the interpreter's own.
/// Read and Notice belong to the thread that captures, and Weave to the one that unwinds.
class ScriptFrames {
 public:
  ScriptFrames(ModuleSet& modules, ProcessTable& processes, bool keep_interpreter);
  ~ScriptFrames();

  /// For ThreadCapture::script; null unless the process is known to run Python. Call it as soon as
  /// the stack is copied. `stands_still` says that the thread has not run since.
  std::shared_ptr<const ScriptStack> Read(std::int32_t pid, std::int32_t tid, bool stands_still);

  /// Sees each observation as it is queued, and reads the frames that a sample still lacks.
  void Notice(Observation& observation);

  /// Whether some process runs Python, so that samples should be collected at once.
  bool are_wanted() const;

  /// Rewrites the sample's unwound `stack`. `registers` are those of its last frames, from the
  /// unwinder; they are needed only if the capture has a script.
  void Weave(const RawSample& sample, std::span<const Registers> registers, StackEnd end,
             std::vector<CodeLocation>& stack);

  /// What the user should hear of the samples that were woven since the last call.
  std::vector<Diagnostic> TakeShortcomings();

  /// The capturing thread's: drops the processes that have ended, and code that has piled up.
  void ForgetProcesses(Departures& departures);
  /// Adds the modules that must never be retired.
  void ListInterpreters(ModulesInUse& modules) const;
  /// The unwinding thread's, before other modules are freed.
  void ForgetModules();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fg
