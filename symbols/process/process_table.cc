#include "symbols/process/process_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "symbols/elf/file_age.h"
#include "symbols/runtimes/kernel_symbols.h"

namespace fg {
namespace {

using Kind = ModuleIdentity::Kind;

bool IsAnonymous(std::string_view path) {
  constexpr std::array<std::string_view, 8> kPrefixes = {
      "//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[heap]", "[stack", "[anon"};
  return path.empty() || std::ranges::any_of(kPrefixes, [path](std::string_view prefix) {
           return path.starts_with(prefix);
         });
}

ModuleIdentity Identify(std::int32_t pid, const MappedRegion& region) {
  ModuleIdentity identity;
  identity.pid = pid;
  if (IsAnonymous(region.path)) {
    identity.kind = Kind::kJit;
    identity.path = fmt::format("/tmp/perf-{}.map", pid);
    return identity;
  }
  constexpr std::string_view kDeleted = " (deleted)";
  identity.path = region.path;
  if (identity.path.ends_with(kDeleted)) {
    identity.path.resize(identity.path.size() - kDeleted.size());
  }
  // A 32-bit process has a vDSO of its own kind, which is not ours.
  const bool vdso = region.path == "[vdso]" && region.start > UINT32_MAX;
  identity.kind = vdso ? Kind::kVdso : Kind::kFile;
  identity.build_id = region.build_id;
  identity.inode = region.inode;
  identity.inode_generation = region.inode_generation;
  return identity;
}

// A path to a running process's file, which may have been replaced or be in a container; or empty.
// Only a privileged user may follow the links in map_files.
std::string ReachMappedFile(const ModuleIdentity& module, const MappedRegion& region) {
  for (const std::string& path :
       {module.path, fmt::format("/proc/{}/root{}", module.pid, module.path),
        fmt::format("/proc/{}/map_files/{:x}-{:x}", module.pid, region.start, region.end),
        fmt::format("/proc/{}/exe", module.pid)}) {
    if (HasInode(path, module.inode)) return path;
  }
  return {};
}

// A file that is overwritten keeps its inode, and a new one often gets that of a deleted one. If
// the file has changed since it was mapped, the result is a time that it does not have.
std::int64_t WhenMappedFileWasWritten(const std::string& path, std::chrono::nanoseconds age) {
  const std::chrono::nanoseconds written(WrittenAt(-1, path));
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const bool changed_since = written > now - age && written <= now;
  return changed_since ? -1 : written.count();
}

}  // namespace

AddressSpace& ProcessTable::Space::Edit() {
  if (shared) *this = {std::make_shared<AddressSpace>(*mappings)};
  return *mappings;
}

const CodeModule* ProcessTable::LiveModule(ModuleIdentity identity, const MappedRegion& region) {
  const CodeModule*& held = held_[{identity.path, identity.inode}];
  if (held != nullptr && held->HoldsItsFile()) return held;
  const std::string path = ReachMappedFile(identity, region);
  if (!path.empty()) identity.written_at = WhenMappedFileWasWritten(path, event_age_);
  return held = modules_.Get(identity, path);
}

void ProcessTable::Map(std::int32_t pid, const MappedRegion& region) {
  // A runtime maps its jitdump file as code only so that profilers hear of it.
  if (Basename(region.path).starts_with("jit-") && region.path.ends_with(".dump")) {
    modules_.AddJitDump(Identify(pid, {}), region.path);
    processes_[pid].dumping = modules_.Get(Identify(pid, {}));
  }
  const ModuleIdentity identity = Identify(pid, region);
  const bool live = modules_.origin().live && identity.kind == Kind::kFile && identity.inode != 0;
  const CodeModule* const module = live ? LiveModule(identity, region) : modules_.Get(identity);
  const Kind kind = module->identity().kind;
  std::uint64_t offset = region.offset;
  if (kind == Kind::kJit) offset = region.start;
  if (kind == Kind::kVdso) offset = 0;

  Space& space = processes_[pid].space;
  // A JIT compiler maps the same pages again each time it writes to them.
  const AddressSpace::Mapping* const old = space.mappings->Find(region.start);
  if (old != nullptr && old->module == module && old->end >= region.end &&
      old->offset - old->start == offset - region.start) {
    return;
  }
  space.Edit().Map({region.start, region.end, offset, module});
}

void ProcessTable::SetMaps(std::int32_t pid, std::string_view maps) {
  Exec(pid);
  while (!maps.empty()) {
    if (const auto region = ParseMapsLine(TakeLine(maps))) {
      Map(pid, *region);
    }
  }
}

void ProcessTable::Fork(std::int32_t parent_pid, std::int32_t parent_tid, std::int32_t pid,
                        std::int32_t tid) {
  Process& parent = processes_[parent_pid];
  const auto inherited = parent.threads.find(parent_tid);
  std::string name = inherited == parent.threads.end() ? "" : inherited->second.name;
  Process& child = processes_[pid];
  if (pid != parent_pid) {
    parent.space.shared = true;
    child = {parent.space, {}};
  }
  // Name() makes up a name that starts with a colon; it is not passed on.
  if (name.starts_with(':')) name.clear();
  child.threads[tid] = {std::move(name)};
}

void ProcessTable::Exec(std::int32_t pid) { processes_[pid].space = {}; }

void ProcessTable::Exit(std::int32_t pid, std::int32_t tid) {
  constexpr std::size_t kExitsKept = 1024;
  processes_[pid].threads[tid].exited = true;
  exits_.emplace_back(pid, tid);
  if (exits_.size() <= kExitsKept) return;
  const auto [old_pid, old_tid] = exits_.front();
  exits_.pop_front();
  auto& threads = processes_[old_pid].threads;
  if (const auto old = threads.find(old_tid); old != threads.end() && old->second.exited) {
    threads.erase(old);
  }
  if (threads.empty()) processes_.erase(old_pid);
}

void ProcessTable::SetName(std::int32_t pid, std::int32_t tid, std::string_view name) {
  processes_[pid].threads[tid] = {std::string(name)};
}

bool ProcessTable::HasMappings(std::int32_t pid) const {
  const auto process = processes_.find(pid);
  return process != processes_.end() && !process->second.space.mappings->mappings().empty();
}

const std::string& ProcessTable::Name(std::int32_t pid, std::int32_t tid) {
  std::string& name = processes_[pid].threads[tid].name;
  if (name.empty()) name = tid == 0 ? "swapper" : fmt::format(":{}", tid);
  return name;
}

std::shared_ptr<const AddressSpace> ProcessTable::Snapshot(std::int32_t pid) {
  Space& space = processes_[pid].space;
  space.shared = true;
  if (tracks_snapshots_ && !std::exchange(space.tracked, true)) {
    snapshots_.emplace_back(space.mappings);
  }
  return space.mappings;
}

void ProcessTable::MapKernel(const MappedRegion& region, std::string_view function) {
  ModuleIdentity identity;
  identity.kind = Kind::kKernel;
  identity.path = region.path;
  identity.build_id = region.build_id;
  identity.function = function;
  kernel_.Edit().Map({region.start, region.end, region.start, modules_.Get(identity)});
}

std::shared_ptr<const AddressSpace> ProcessTable::KernelSnapshot() {
  if (kernel_.mappings->mappings().empty()) {
    MappedRegion everything;
    everything.end = UINT64_MAX;
    everything.path = kKernelModule;
    MapKernel(everything);
  }
  kernel_.shared = true;
  return kernel_.mappings;
}

void ProcessTable::Forget(const std::function<bool(std::int32_t)>& has_left) {
  std::erase_if(processes_, [&](const auto& entry) { return has_left(entry.first); });
  for (auto& [pid, process] : processes_) {
    std::erase_if(process.threads, [&](const auto& entry) { return has_left(entry.first); });
  }
}

ModulesInUse ProcessTable::MappedModules() {
  ModulesInUse mapped;
  const auto add = [&](const AddressSpace& space) {
    for (const AddressSpace::Mapping& mapping : space.mappings()) mapped.insert(mapping.module);
  };
  for (const auto& [pid, process] : processes_) {
    add(*process.space.mappings);
    mapped.insert(process.dumping);
  }
  std::erase_if(snapshots_, [&](const std::weak_ptr<const AddressSpace>& snapshot) {
    const std::shared_ptr<const AddressSpace> space = snapshot.lock();
    if (space != nullptr) add(*space);
    return space == nullptr;
  });
  return mapped;
}

void ProcessTable::RetireModules(const ModulesInUse& mapped) {
  std::erase_if(held_, [&](const auto& entry) { return !mapped.contains(entry.second); });
  modules_.Retire(mapped);
}

}  // namespace fg
