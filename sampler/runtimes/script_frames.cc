#include "sampler/runtimes/script_frames.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "model/units.h"
#include "sampler/runtimes/python_check.h"

namespace fg {
namespace {

using Role = PythonBuild::Role;

bool SurvivesCalls(Arch arch, unsigned number) {
  return arch == Arch::kAarch64 ? number >= 19 && number <= 29
                                : number == 3 || number == 6 || (number >= 12 && number <= 15);
}

void SetRegisters(const Registers& registers, bool is_running, LoopFrame& loop) {
  loop.registers.clear();
  for (unsigned number = 0; number < Registers::kCount; ++number) {
    const bool survives = SurvivesCalls(registers.arch(), number);
    if (!registers.Has(number) || (!survives && !is_running)) continue;
    (survives ? loop.registers : loop.scratch).push_back(registers.Get(number));
  }
}

// `registers` start with those of the loop's frame.
LoopFrame DescribeLoop(const ThreadCapture& capture, std::span<const Registers> registers,
                       bool is_running) {
  constexpr std::uint64_t kLargestFrame = 1024;
  LoopFrame loop;
  SetRegisters(registers.front(), is_running, loop);
  const StackMemory memory{.address = capture.stack_address, .copy = capture.stack};
  const std::uint64_t start = registers.front().sp();
  const std::uint64_t size = registers.size() > 1 ? registers[1].sp() - start : kLargestFrame;
  for (std::uint64_t at = 0; at < std::min(size, kLargestFrame); at += sizeof at) {
    if (const auto word = memory.Word(start + at)) loop.slots.push_back(*word);
  }
  return loop;
}

// As py-spy has it: from the outermost package that holds the file, as in `json/decoder.py`.
std::string WithinPackage(const std::string& file, int pid) {
  const auto is_package = [&](std::size_t end) {
    const std::string marker = file.substr(0, end) + "/__init__.py";
    return access(fmt::format("/proc/{}/root{}", pid, marker).c_str(), F_OK) == 0 ||
           access(marker.c_str(), F_OK) == 0;
  };
  std::size_t slash = file.rfind('/');
  while (slash != std::string::npos && slash > 0 && is_package(slash)) {
    slash = file.rfind('/', slash - 1);
  }
  return file.substr(slash + 1);
}

}  // namespace

struct ScriptFrames::State {
  struct Watched {
    std::shared_ptr<const AddressSpace> space;
    std::size_t builds_known = 0;
    std::shared_ptr<PythonProcess> python;
  };

  // Opens the module's file, which can take long, so the mutex must not be held.
  void Judge(const CodeModule* module) {
    if (module == nullptr || module->identity().kind != ModuleIdentity::Kind::kFile) return;
    if (const std::scoped_lock lock(mutex); !judged.insert(module).second) return;
    std::optional<PythonBuild> build = PythonBuild::Of(*module);
    if (!build) return;
    const std::scoped_lock lock(mutex);
    if (build->layout()) {
      builds.emplace(module, *std::move(build));
    } else {
      notes.insert(fmt::format(
          "{} is {}, whose frames cannot be read, so its stacks show the interpreter's own "
          "functions; 64-bit CPython 3.9 to 3.14 can be read",
          module->path(), build->title()));
    }
  }

  std::shared_ptr<PythonProcess> FindPython(std::int32_t pid, const Watched& watched) const {
    for (const AddressSpace::Mapping& mapping : watched.space->mappings()) {
      const auto build = builds.find(mapping.module);
      if (build == builds.end()) continue;
      const std::uint64_t loop = build->second.loop();
      const std::uint64_t into =
          mapping.module->object()->OffsetOfAddress(loop).value_or(0) - mapping.offset;
      if (into >= mapping.end - mapping.start) continue;
      const std::uint64_t bias = mapping.start + into - loop;
      const std::shared_ptr<PythonProcess>& old = watched.python;
      if (old != nullptr && &old->build() == &build->second && old->bias() == bias) return old;
      return std::make_shared<PythonProcess>(pid, build->second, bias);
    }
    return nullptr;
  }

  // Only the likely modules are opened here. Weave finds the programs that embed an interpreter.
  std::shared_ptr<PythonProcess> PythonIn(std::int32_t pid,
                                          const std::shared_ptr<const AddressSpace>& space) {
    Watched& watched = watched_processes[pid];
    // A back end that polls for mappings may know none yet.
    if (space->mappings().empty()) return watched.python;
    const bool has_changed = std::exchange(watched.space, space) != space;
    if (has_changed) {
      for (const AddressSpace::Mapping& mapping : space->mappings()) {
        const std::string_view file = Basename(mapping.module->path());
        if (file.starts_with("python") || file.starts_with("libpython")) Judge(mapping.module);
      }
    }
    const std::scoped_lock lock(mutex);
    if (std::exchange(watched.builds_known, builds.size()) != builds.size() || has_changed) {
      watched.python = builds.empty() ? nullptr : FindPython(pid, watched);
      if (watched.python != nullptr) {
        python_pids.insert(pid);
      } else {
        python_pids.erase(pid);
      }
    }
    return watched.python;
  }

  std::shared_ptr<const ScriptStack> Read(const std::shared_ptr<PythonProcess>& python,
                                          std::int32_t tid, bool is_exact) {
    if (python == nullptr) return nullptr;
    const std::scoped_lock lock(mutex);
    std::vector<PythonRun> runs = python->ReadStack(tid);
    if (!python->refused()) {
      return std::make_shared<ScriptStack>(ScriptStack{python, std::move(runs), is_exact});
    }
    notes.insert(
        "Python's frames are left out, because reading them takes the right to trace the process; "
        "start it with fg-record, or run fg-record as root");
    return nullptr;
  }

  // Each line of a script is a module of one function.
  void Append(const PythonRun& run, int pid, std::vector<CodeLocation>& stack) {
    for (const PythonFrame& frame : run) {
      ModuleIdentity line{.kind = ModuleIdentity::Kind::kScript,
                          .function = "[dropped Python frames]"};
      if (const PythonCode* const code = frame.code) {
        // From 3.13 on, the interpreter puts a frame of its own around a class's __init__.
        if (code->name == "__init__" && code->file == code->name) continue;
        const auto [file, added] = short_files.try_emplace(code->file);
        if (added) file->second = WithinPackage(code->file, pid);
        line.path = code->file;
        line.function = fmt::format("{} ({}:{})", code->name, file->second, frame.line);
      }
      stack.push_back({modules.Get(line), frame.line});
    }
  }

  ModuleSet& modules;
  ProcessTable& processes;
  bool keep_interpreter;

  // The capturing thread's.
  std::unordered_map<std::int32_t, Watched> watched_processes;
  std::set<std::int32_t> python_pids;

  // The unwinding thread's.
  std::unordered_map<std::string, std::string> short_files;
  std::array<std::int64_t, 3> samples_by_agreement{};
  bool has_allocations = false;

  std::mutex mutex;  // For these, and for what a PythonProcess learns.
  std::set<const CodeModule*> judged;
  std::map<const CodeModule*, PythonBuild> builds;
  std::set<std::string> notes;
};

ScriptFrames::ScriptFrames(ModuleSet& modules, ProcessTable& processes, bool keep_interpreter)
    : state_(new State{modules, processes, keep_interpreter}) {}

ScriptFrames::~ScriptFrames() = default;

bool ScriptFrames::are_wanted() const { return !state_->python_pids.empty(); }

std::shared_ptr<const ScriptStack> ScriptFrames::Read(std::int32_t pid, std::int32_t tid,
                                                      bool stands_still) {
  return state_->Read(state_->PythonIn(pid, state_->processes.Snapshot(pid)), tid, stands_still);
}

void ScriptFrames::Notice(Observation& observation) {
  if (auto* const sample = std::get_if<RawSample>(&observation)) {
    if (sample->space == nullptr || sample->capture->stack.empty()) return;
    const std::shared_ptr<const ScriptStack>& early = sample->capture->script;
    if (early != nullptr &&
        sample->space->Locate(early->process->bias() + early->process->build().loop()).module !=
            nullptr) {
      return;
    }
    auto script = state_->Read(state_->PythonIn(sample->pid, sample->space), sample->tid, false);
    if (script == early) return;
    auto capture = std::make_shared<ThreadCapture>(*sample->capture);
    capture->script = std::move(script);
    sample->capture = std::move(capture);
  } else if (const auto* const end = std::get_if<ThreadEnd>(&observation)) {
    const auto watched = state_->watched_processes.find(end->thread.pid);
    if (watched == state_->watched_processes.end()) return;
    if (end->thread.pid == end->thread.tid) {
      state_->python_pids.erase(end->thread.pid);
      state_->watched_processes.erase(watched);
    } else if (watched->second.python != nullptr) {
      watched->second.python->ForgetThread(end->thread.tid);
    }
  }
}

void ScriptFrames::Weave(const RawSample& sample, std::span<const Registers> registers,
                         StackEnd end, std::vector<CodeLocation>& stack) {
  const ScriptStack* const script = sample.capture->script.get();
  if (script == nullptr) {
    const CodeModule* last = nullptr;
    for (const CodeLocation& location : stack) {
      if (std::exchange(last, location.module) != location.module) state_->Judge(last);
    }
    return;
  }
  const std::size_t first_unwound = stack.size() - registers.size();
  std::vector<Role> roles;
  std::vector<LoopFrame> loops;
  bool calls_out = false;
  for (std::size_t i = 0; i < stack.size(); ++i) {
    roles.push_back(i < first_unwound ? Role::kShown : script->process->build().RoleAt(stack[i]));
    calls_out |= roles[i] == Role::kShown;
    if (roles[i] != Role::kLoop) continue;
    loops.push_back(
        DescribeLoop(*sample.capture, registers.subspan(i - first_unwound), i == first_unwound));
    loops.back().calls_out = calls_out;
    if (i > 0 && roles[i - 1] == Role::kHandler) {
      SetRegisters(registers[i - 1 - first_unwound], i - 1 == first_unwound, loops.back());
    }
  }
  std::ranges::reverse(loops);
  std::unique_lock lock(state_->mutex);
  const CheckedStack checked =
      CheckPythonStack(*script, std::move(loops), end == StackEnd::kComplete);
  lock.unlock();
  // While it starts and ends, the interpreter's own functions are all there is.
  if (checked.runs.empty() && checked.outer.empty()) return;
  ++state_->samples_by_agreement.at(static_cast<std::size_t>(checked.agreement));

  state_->has_allocations |= sample.block.has_value();

  std::vector<CodeLocation> woven;
  state_->Append(checked.outer, sample.pid, woven);
  auto run = checked.runs.begin();
  for (std::size_t i = stack.size(); i-- > 0;) {
    // With -X perf, a stub that is named after the Python function calls the loop.
    const bool is_stub = i > 0 && roles[i - 1] == Role::kLoop && stack[i].module != nullptr &&
                         stack[i].module->identity().kind == ModuleIdentity::Kind::kJit;
    if (state_->keep_interpreter || (roles[i] == Role::kShown && !is_stub)) {
      woven.push_back(stack[i]);
    }
    if (roles[i] == Role::kLoop) state_->Append(*run++, sample.pid, woven);
  }
  stack.assign(woven.rbegin(), woven.rend());
}

void ScriptFrames::ForgetProcesses(Departures& departures) {
  constexpr std::size_t kMostRemembered = 10'000;
  const auto has_left = [&](std::int32_t pid) { return departures.HasLeft(pid); };
  std::erase_if(state_->watched_processes, [&](const auto& row) { return has_left(row.first); });
  std::erase_if(state_->python_pids, has_left);
  for (auto& [pid, watched] : state_->watched_processes) {
    std::shared_ptr<PythonProcess>& python = watched.python;
    if (python == nullptr || python->remembered() <= kMostRemembered) continue;
    python = std::make_shared<PythonProcess>(pid, python->build(), python->bias());
  }
}

void ScriptFrames::ListInterpreters(ModulesInUse& modules) const {
  const std::scoped_lock lock(state_->mutex);
  for (const auto& [module, build] : state_->builds) modules.insert(module);
}

void ScriptFrames::ForgetModules() {
  state_->short_files.clear();
  const std::scoped_lock lock(state_->mutex);
  std::erase_if(state_->judged, [&](auto* module) { return !state_->builds.contains(module); });
}

std::vector<Diagnostic> ScriptFrames::TakeShortcomings() {
  const std::scoped_lock lock(state_->mutex);
  std::vector<Diagnostic> found;
  found.reserve(state_->notes.size() + 1);
  for (const std::string& note : state_->notes) {
    found.push_back({DiagnosticCode::kUnknownRuntime, note});
  }
  const auto [agreed, restored, dropped] = std::exchange(state_->samples_by_agreement, {});
  const std::int64_t all = agreed + restored + dropped;
  // A few in a hundred change no picture, and dropped frames show in it by their name.
  if (Percent(dropped, all) >= 1 || Percent(restored, all) >= 5) {
    found.push_back(
        {DiagnosticCode::kStaleFrames,
         fmt::format(
             "Python had moved on before its frames were read in {} of {}: {} were restored from "
             "the native stack, and {} dropped{}",
             FormatCount(restored + dropped), Plural(all, "sample"), FormatCount(restored),
             FormatCount(dropped),
             state_->has_allocations
                 ? ". Large allocations wait for their frames, so these are mostly small ones"
                 : "; --backend ptrace stops the thread, and is exact"),
         restored + dropped});
  }
  return found;
}

}  // namespace fg
