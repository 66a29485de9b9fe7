#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.h"
#include "model/profile.h"

namespace fg {

class EdgesBuilder;

/// Builds a Profile. Adding a row that is there already gives its id again, and ids follow the
/// order of first adding, so equal calls give equal profiles. Not thread-safe.
class ProfileBuilder {
 public:
  /// With `strict`, Skip throws.
  explicit ProfileBuilder(bool strict = false);
  ProfileBuilder(ProfileBuilder&&) noexcept;
  ProfileBuilder& operator=(ProfileBuilder&&) noexcept;
  ~ProfileBuilder();

  /// An empty path gives kNoModule or kNoFile.
  ModuleId AddModule(std::string_view path, std::string_view build_id = {});
  /// The same, and takes over the facts that `module` states.
  ModuleId AddModule(const Module& module);
  FileId AddFile(std::string_view path);

  /// An empty name stands for an unknown symbol: "[module's base name]", else "[unknown]".
  FunctionId AddFunction(std::string_view name, ModuleId module = kNoModule, FileId file = kNoFile);
  /// The same, and takes over the flags and facts that `function` states.
  FunctionId AddFunction(const Function& function);

  /// These make room for so many in all, for a parser that knows.
  void ReserveFunctions(std::size_t count);
  void ReserveSamples(std::size_t stacks, std::size_t samples);

  FrameId AddFrame(const Frame& frame);
  ThreadId AddThread(const Thread& thread);

  /// Metrics are told apart by name and unit. If this one has more decimals than the one that is
  /// there, the values added so far are rescaled: check profile().metrics for the decimals in
  /// force.
  MetricId AddMetric(const Metric& metric);

  StackId AddStack(StackId parent, FrameId frame);
  /// `frames` runs from the root to the leaf. Throws Error past kMaxStackDepth.
  StackId AddStack(std::span<const FrameId> frames);
  /// The same for each of `stacks` in turn, but faster.
  std::vector<StackId> AddStacks(std::span<const std::span<const FrameId>> stacks);
  /// Gives all stacks at once, before any other is added. No two of the nodes may be equal.
  void SetStacks(Table<StackId, StackNode> nodes);

  /// Adds to the totals. A sample with no frames goes to the function "[unknown]".
  void AddSample(const Sample& sample);
  /// The same for each of `samples` in turn, but faster. It may change them.
  void AddSamples(std::span<Sample> samples);
  /// From now on, CPU time goes to the first of the threads that differ in their ids alone. For
  /// outputs that do not tell those apart, there are then far fewer sums.
  void JoinThreadsOfOneName();
  /// Adds to the timeline alone; AddSample must get the same cost.
  void AddMoment(const Moment& moment);

  /// Makes the body Edges. A profile has one kind of body: do not add samples too.
  EdgesBuilder& edges();
  bool has_edges() const;

  /// Counts a damaged record, which the caller leaves out. The first few are quoted in the notes.
  void Skip(const ParseError& fault);
  /// Tells the user something about the input. A message that is there already is not repeated,
  /// but its count grows.
  void Report(DiagnosticCode code, std::string message, std::int64_t count = 1, Position at = {});
  void Report(DiagnosticCode code, const ParseError& fault);
  /// Reports with the code kNote.
  void Note(std::string note);

  ProfileInfo& info();
  Activity& activity();
  /// The tables so far. The body is there only after Finish.
  const Profile& profile() const;

  /// Throws Error if the sizes of a metric's values add up to more than 64 bits, so that later sums
  /// of distinct samples need no check.
  Profile Finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Throws Error past kMaxStackDepth, for a parser that adds a stack frame by frame.
void CheckStackDepth(std::size_t depth);

/// Whether `name` is one that AddFunction gives to an unknown symbol in the module at `path`.
bool IsUnknownSymbol(std::string_view name, std::string_view module_path);

}  // namespace fg
