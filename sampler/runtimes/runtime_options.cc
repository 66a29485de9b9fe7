#include "sampler/runtimes/runtime_options.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "model/names/word_lists.h"

namespace fg {
namespace {

struct JitRuntime {
  std::string_view title;
  const char* variable;
  std::string_view options;
  std::string_view own_choice;  ///< In the user's options, this shows that they ask for names.
};

enum JitRuntimeIndex : std::uint8_t { kNode, kJvm, kDotNet, kNoRuntime };

// Plain --perf-basic-prof would leave a log file in the working directory. A JVM before 17 does not
// know the last of its options.
constexpr std::array<JitRuntime, kNoRuntime> kJitRuntimes = {{
    {"Node", "NODE_OPTIONS", "--perf-basic-prof-only-functions --interpreted-frames-native-stack",
     "--perf-"},
    {"Java", "JAVA_TOOL_OPTIONS",
     "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
     "-XX:+DumpPerfMapAtExit",
     "-XX:+DumpPerfMapAtExit"},
    {".NET", "DOTNET_PerfMapEnabled", "3", ""},
}};

std::string_view ValueOfVariable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::size_t RuntimeOfFile(std::string_view path) {
  const std::string_view file = Basename(path);
  if (IsAny(file, {"node", "nodejs"}) || file.starts_with("libnode.so")) return kNode;
  if (IsAny(file, {"java", "libjvm.so"})) return kJvm;
  return file == "libcoreclr.so" ? kDotNet : kNoRuntime;
}

}  // namespace

RuntimeOptions::RuntimeOptions(const RecordOptions& options) : options_(options) {
  if (!options.runtime_options || options.command.empty()) return;
  for (const JitRuntime& runtime : kJitRuntimes) {
    // Later options win, so the user's come last.
    const std::string_view own = ValueOfVariable(runtime.variable);
    if (own.empty()) {
      environment_[runtime.variable] = runtime.options;
    } else if (&runtime != &kJitRuntimes[kDotNet]) {
      environment_[runtime.variable] = fmt::format("{} {}", runtime.options, own);
    }
  }
  // Ours would narrow down the names that the user asks for.
  const JitRuntime& node = kJitRuntimes[kNode];
  if (Contains(Join(options.command, " ").append(ValueOfVariable(node.variable)),
               "--perf-basic-prof")) {
    environment_.erase(node.variable);
  }
  const JitRuntime& jvm = kJitRuntimes[kJvm];
  if (RuntimeOfFile(options.command.front()) == kJvm && ValueOfVariable(jvm.variable).empty()) {
    environment_.erase(jvm.variable);
    java_has_arguments_ = !Contains(Join(options.command, " "), jvm.own_choice);
    // Without the last, the map is the user's own, and stays.
    const std::vector<std::string_view> words = SplitWords(jvm.options);
    options_.command.insert(options_.command.begin() + 1, words.begin(),
                            words.end() - (java_has_arguments_ ? 0 : 1));
  }
}

void RuntimeOptions::ObserveCommand(std::int32_t pid) {
  if (environment_.empty()) return;
  const std::size_t runtime = RuntimeOfFile(options_.command.front());
  if (runtime == kNoRuntime) return;
  runtime_of_process_.emplace(pid, runtime);
  Observe(Process{pid, Join(options_.command, " ")});
}

void RuntimeOptions::Observe(const Process& process) {
  const auto pid = static_cast<std::int32_t>(process.pid);
  if (Contains(process.command, kJitRuntimes[kJvm].own_choice)) naming_at_exit_.insert(pid);
  if (java_has_arguments_ && Contains(process.command, kJitRuntimes[kJvm].options)) {
    given_arguments_.insert(pid);
  }
  if (ContainsAny(process.command,
                  {kJitRuntimes[kNode].own_choice, kJitRuntimes[kJvm].own_choice})) {
    asking_for_maps_.insert(pid);
  }
}

void RuntimeOptions::Observe(const UnwoundSample& sample) {
  if (environment_.empty()) return;
  const CodeModule* last = nullptr;
  for (const CodeLocation& location : sample.stack) {
    if (location.module == nullptr || std::exchange(last, location.module) == location.module) {
      continue;
    }
    if (last->identity().kind == ModuleIdentity::Kind::kJit && last->identity().pid == sample.pid &&
        !map_paths_.contains(sample.pid)) {
      map_paths_[sample.pid] = last->JitMapPath();
    }
    const auto [entry, added] = runtime_of_module_.try_emplace(last);
    if (added) entry->second = RuntimeOfFile(last->path());
    if (entry->second != kNoRuntime) runtime_of_process_[sample.pid] = entry->second;
    if (entry->second == kJvm) naming_at_exit_.insert(sample.pid);
  }
}

std::vector<Diagnostic> RuntimeOptions::Notes() const {
  std::set<std::size_t> seen = ended_runtimes_;
  for (const auto& [pid, index] : runtime_of_process_) seen.insert(index);
  std::vector<Diagnostic> notes;
  for (const std::size_t index : seen) {
    const JitRuntime& runtime = kJitRuntimes.at(index);
    const bool has_arguments = index == kJvm && java_has_arguments_;
    if (!has_arguments && !environment_.contains(runtime.variable)) continue;
    notes.push_back(
        {DiagnosticCode::kRuntimeOptions,
         fmt::format("{} was given {}'{}', which names its code; "
                     "--no-runtime-options leaves that out",
                     runtime.title, has_arguments ? "" : fmt::format("{}=", runtime.variable),
                     runtime.options)});
  }
  return notes;
}

void RuntimeOptions::RemoveMap(std::int32_t pid, std::size_t runtime_index) const {
  const JitRuntime& runtime = kJitRuntimes.at(runtime_index);
  const bool is_users = !environment_.contains(runtime.variable) ||
                        asking_for_maps_.contains(pid) ||
                        (!runtime.own_choice.empty() &&
                         Contains(ValueOfVariable(runtime.variable), runtime.own_choice));
  const bool is_ours = !is_users || given_arguments_.contains(pid);
  if (!is_ours || kill(pid, 0) == 0 || errno != ESRCH) return;
  const auto map = map_paths_.find(pid);
  unlink((map != map_paths_.end() ? map->second : fmt::format("/tmp/perf-{}.map", pid)).c_str());
}

void RuntimeOptions::RemoveMaps() const {
  for (const auto& [pid, index] : runtime_of_process_) RemoveMap(pid, index);
}

void RuntimeOptions::Forget(const std::vector<std::int32_t>& ended) {
  for (const std::int32_t pid : ended) {
    if (const auto process = runtime_of_process_.extract(pid)) {
      RemoveMap(pid, process.mapped());
      ended_runtimes_.insert(process.mapped());
    }
    given_arguments_.erase(pid);
    naming_at_exit_.erase(pid);
    asking_for_maps_.erase(pid);
    map_paths_.erase(pid);
  }
  runtime_of_module_.clear();
}

}  // namespace fg
