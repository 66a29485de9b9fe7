#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "symbols/object_file.h"
#include "symbols/process/process_root.h"
#include "symbols/runtimes/jit_names.h"

namespace fg {

/// What a recording says about some code that it saw mapped.
struct ModuleIdentity {
  /// kScript is one line of an interpreted function: the path is its source, and offsets are lines.
  enum class Kind : std::uint8_t { kFile, kVdso, kJit, kKernel, kScript };

  Kind kind = Kind::kFile;
  std::string path;
  std::string build_id;  ///< In lower-case hex; empty if not recorded.
  /// Stands in for a missing build id, on the recorded machine. Zero: unknown.
  std::uint64_t inode = 0;
  std::uint64_t inode_generation = 0;
  /// In a live recording, when the mapped file was written, as by WrittenAt. Zero: unknown.
  std::int64_t written_at = 0;
  /// For code that is one function, which the recording names, as a BPF program is.
  std::string function;
  /// A process that mapped it. This is no part of the identity.
  std::int32_t pid = 0;

  bool operator<(const ModuleIdentity& other) const;
};

/// What is known about the machine and moment of a recording.
struct RecordingOrigin {
  Arch arch = kHostArch;
  /// Whether the kernel running now is the recorded one, so that its vDSO and
  /// symbols may be used.
  bool same_kernel = true;
  /// A kernel symbol and its recorded address, which undo address
  /// randomisation between boots. Empty if not recorded.
  std::string kernel_anchor;
  std::uint64_t kernel_anchor_address = 0;
  /// When the recording ended, in nanoseconds since 1970; zero if unknown. A file
  /// without a recorded build id that was changed later is not trusted.
  std::int64_t end_time = 0;
  /// Whether the processes are running now, so that files which were deleted or
  /// are in a container can be reached through /proc.
  bool live = false;
};

/// The note for a binary that gives no names. `problem` is a sentence with its path in it.
/// `can_be_named` says that a flag gives another file.
std::string UnusableBinaryNote(std::string_view problem, bool can_be_named = true);

class JitDump;
class Kallsyms;
class KernelSymbols;
class ModuleSet;

/// Mapped code and the means to name it. Its file is found when first needed;
/// if that is missing or is another build, it has no names at all. Every method
/// may be called from any thread.
///
/// An "offset" is a position in the file; for JIT and kernel code, which have
/// none, it is the address at run time.
class CodeModule {
 public:
  CodeModule(ModuleIdentity identity, const ModuleSet& owner);

  const ModuleIdentity& identity() const { return identity_; }
  const std::string& path() const { return identity_.path; }

  /// Null for JIT and kernel code, and when problem() says why.
  const ObjectFile* object() const;

  /// Why there are no names, as a sentence for the user; else empty.
  const std::string& problem() const;
  /// The file that problem() is about; else empty.
  const std::string& refused_path() const;

  /// The linker's address for `offset`, or `offset` itself without an object.
  std::uint64_t Address(std::uint64_t offset) const;

  /// The functions at `offset`, innermost first; none if it has no name. A JIT
  /// map is read on the first call, so make that after the process has ended.
  std::vector<SourceFrame> Resolve(std::uint64_t offset, SymbolDetail detail) const;
  /// Stands for the function at `offset`, even among others of its name or with none; zero if no
  /// function is known there.
  std::uint64_t FunctionKey(std::uint64_t offset) const;

  /// The modules of the recording that have the names of those it was linked with.
  std::vector<const CodeModule*> Libraries() const;

  /// Whether its file was opened as it was mapped, and has not been written to since.
  bool HoldsItsFile() const;

  /// For JIT code: where its map is, as seen from here. In a container that is not path().
  std::string JitMapPath() const;
  /// For JIT code that still runs: its map so far, which is thus read only once however many
  /// Symbolizers use it. Unlike the rest, this is for one thread at a time.
  JitNames& growing_map() const;
  /// For JIT code: null unless the process mapped a jitdump file. Resolve also takes its places.
  JitDump* jit_dump() const { return jit_dump_; }

 private:
  friend class ModuleSet;

  std::string_view NameAt(std::uint64_t offset) const;
  void Load() const;
  void LoadJitMap() const;
  void LoadKernelSymbols() const;

  ModuleIdentity identity_;
  const ModuleSet& owner_;
  std::shared_ptr<const FileImage> held_;
  std::string root_;  // As ProcessRoots gives it, for the process that mapped it first.
  std::string jit_map_;
  std::atomic<JitDump*> jit_dump_ = nullptr;
  mutable std::once_flag loaded_;
  mutable std::unique_ptr<ObjectFile> object_;
  mutable SymbolTable jit_symbols_;
  mutable std::unique_ptr<JitNames> growing_map_;
  mutable const Kallsyms* kernel_symbols_ = nullptr;
  mutable std::uint64_t kernel_bias_ = 0;
  mutable std::string problem_;
  mutable std::string refused_path_;
};

using ModulesInUse = std::unordered_set<const CodeModule*>;

/// Owns the modules of one recording, each once. For one thread at a time.
class ModuleSet {
 public:
  explicit ModuleSet(SymbolPaths paths = {}, RecordingOrigin origin = {});
  ModuleSet(const ModuleSet&) = delete;
  ModuleSet& operator=(const ModuleSet&) = delete;
  ~ModuleSet();

  /// `reached_at` is a path that leads to the module's file just now. A new module opens it at
  /// once, and so keeps its names if the file is then replaced.
  const CodeModule* Get(const ModuleIdentity& identity, const std::string& reached_at = {});

  /// Gives the process's JIT module the jitdump file that the process has at `path`.
  void AddJitDump(const ModuleIdentity& jit_module, const std::string& path);

  /// perf stores one build id for a path. If several files were mapped from one and that build is
  /// still there, the others lose their names. No thread may be using a module meanwhile.
  void DisownReplacedFiles();

  // A recording that goes on for weeks frees modules in two steps, which two threads may take.

  /// Sets aside the files and generated code that are not `mapped`. Get no longer gives them.
  void Retire(const ModulesInUse& mapped);
  /// Frees those, and the lines of scripts, unless they are `on_stacks`; and what jitdump files
  /// said of code that was replaced by `time`. No name or pinned place of any module may be in use.
  void Release(const ModulesInUse& on_stacks, std::int64_t time);

  const SymbolPaths& paths() const { return paths_; }
  const RecordingOrigin& origin() const { return origin_; }
  /// Changes affect only modules that have not been used yet.
  RecordingOrigin& origin() { return origin_; }

 private:
  friend class CodeModule;

  std::unique_ptr<KernelSymbols> kernel_symbols_;
  SymbolPaths paths_;
  RecordingOrigin origin_;
  mutable std::mutex mutex_;  // A module may look for its libraries while another is added.
  std::map<ModuleIdentity, CodeModule> modules_;
  std::multimap<ModuleIdentity, CodeModule> retired_;
  ProcessRoots roots_;
  std::vector<std::unique_ptr<JitDump>> jit_dumps_;
};

/// A place in code that means the same in every process.
struct CodeLocation {
  const CodeModule* module = nullptr;  ///< Null where nothing was mapped.
  std::uint64_t offset = 0;            ///< Without a module, the address.

  bool operator==(const CodeLocation&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const CodeLocation& location) {
    return Hash::combine(std::move(hash), location.module, location.offset);
  }
};

inline void AddModulesOf(std::span<const CodeLocation> stack, ModulesInUse& modules) {
  for (const CodeLocation& location : stack) modules.insert(location.module);
}

/// Whether it is generated code of a process that has a jitdump file.
inline bool IsInJitDump(const CodeLocation& location) {
  return location.module != nullptr && location.module->jit_dump() != nullptr;
}

}  // namespace fg
