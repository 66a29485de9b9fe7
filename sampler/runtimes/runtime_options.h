#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/diagnostics.h"
#include "sampler/record_options.h"
#include "sampler/sample.h"
#include "sampler/target.h"

namespace fg {

/// Switches on what Node, the JVM and .NET need to name their code and keep frames that can be
/// walked. It goes through their variables, so it reaches those that a script or a build tool
/// starts too. A JVM announces its variable on standard error, so `java` itself gets arguments.
class RuntimeOptions {
 public:
  explicit RuntimeOptions(const RecordOptions& options);

  /// Those that were asked for, with the command as it is to be run.
  const RecordOptions& options() const { return options_; }
  /// For the command. Empty for a running process, or with --no-runtime-options.
  const Environment& environment() const { return environment_; }

  /// Finds out which runtimes the sample's process runs.
  void Observe(const UnwoundSample& sample);
  void Observe(const Process& process);
  /// The same for the command's own process, which may have had no sample.
  void ObserveCommand(std::int32_t pid);
  /// Whether the process is a JVM that names its code only as it exits.
  bool NamesAtExit(std::int32_t pid) const { return naming_at_exit_.contains(pid); }

  /// Says what was switched on, for each runtime that ran.
  std::vector<Diagnostic> Notes() const;
  /// Deletes the map files that only we asked for, of the processes that have ended.
  void RemoveMaps() const;
  /// The same for these processes alone, which have ended and have no samples to come. Then forgets
  /// them, and all modules.
  void Forget(const std::vector<std::int32_t>& ended);

 private:
  void RemoveMap(std::int32_t pid, std::size_t runtime_index) const;

  RecordOptions options_;
  Environment environment_;
  bool java_has_arguments_ = false;
  std::set<std::int32_t> given_arguments_;
  std::map<const CodeModule*, std::size_t> runtime_of_module_;
  std::map<std::int32_t, std::size_t> runtime_of_process_;
  std::set<std::int32_t> naming_at_exit_;
  std::set<std::int32_t> asking_for_maps_;
  std::map<std::int32_t, std::string> map_paths_;
  std::set<std::size_t> ended_runtimes_;
};

}  // namespace fg
