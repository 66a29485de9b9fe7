#include "symbols/code_module.h"

#include <dwarf.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <tuple>

#include "base/descriptor.h"
#include "base/text.h"
#include "symbols/elf/file_image.h"
#include "symbols/find_object.h"
#include "symbols/runtimes/jit_dump.h"
#include "symbols/runtimes/jit_map.h"
#include "symbols/runtimes/kernel_symbols.h"

namespace fg {

using Kind = ModuleIdentity::Kind;

bool ModuleIdentity::operator<(const ModuleIdentity& other) const {
  const auto key = [](const ModuleIdentity& m) {
    return std::tie(m.kind, m.path, m.build_id, m.inode, m.inode_generation, m.written_at,
                    m.function);
  };
  return key(*this) < key(other);
}

CodeModule::CodeModule(ModuleIdentity identity, const ModuleSet& owner)
    : identity_(std::move(identity)), owner_(owner) {}

std::string CodeModule::JitMapPath() const {
  if (owner_.origin().live && !jit_map_.empty()) return jit_map_;
  for (const std::string& map : {owner_.paths().symfs + path(), path(), jit_map_}) {
    if (IsRegularFile(map)) return map;
  }
  return path();
}

JitNames& CodeModule::growing_map() const {
  if (!growing_map_) growing_map_ = std::make_unique<JitNames>(JitMapPath());
  return *growing_map_;
}

void CodeModule::LoadJitMap() const {
  const std::string map = JitMapPath();
  if (!IsRegularFile(map) || access(map.c_str(), R_OK) != 0) {
    if (jit_dump() != nullptr && !jit_dump()->empty()) return;
    problem_ = fmt::format(
        "generated code has no names because {} cannot be read; node writes it "
        "with --perf-basic-prof, and java with -XX:+DumpPerfMapAtExit",
        path());
    return;
  }
  jit_symbols_ = ParseJitMap(ReadFile(map));
}

void CodeModule::LoadKernelSymbols() const {
  const KernelSymbols::Table table =
      owner_.kernel_symbols_->Find(identity_, owner_.paths(), owner_.origin());
  kernel_symbols_ = table.symbols;
  kernel_bias_ = table.bias;
}

void CodeModule::Load() const {
  if (!identity_.function.empty()) return;
  std::call_once(loaded_, [this] {
    try {
      if (identity_.kind == Kind::kJit) {
        LoadJitMap();
      } else if (identity_.kind == Kind::kKernel) {
        LoadKernelSymbols();
      } else if (identity_.kind == Kind::kVdso || !path().starts_with('[')) {
        // Other bracketed names, such as [vsyscall], never had a file.
        SymbolPaths paths = owner_.paths();
        paths.process_root = root_;
        object_ = FindObject(identity_, paths, owner_.origin(), held_);
      }
    } catch (const ObjectNotFound& error) {
      problem_ = error.what();
      refused_path_ = error.path();
    } catch (const Error& error) {
      problem_ = error.what();
    }
  });
}

const ObjectFile* CodeModule::object() const {
  if (identity_.kind == Kind::kJit || identity_.kind == Kind::kKernel) {
    return nullptr;
  }
  Load();
  return object_.get();
}

const std::string& CodeModule::problem() const {
  Load();
  return problem_;
}

const std::string& CodeModule::refused_path() const {
  Load();
  return refused_path_;
}

std::uint64_t CodeModule::Address(std::uint64_t offset) const {
  if (JitDump* const dump = jit_dump()) return dump->Address(offset);
  const ObjectFile* const file = object();
  return file == nullptr ? offset : file->AddressOfOffset(offset).value_or(offset);
}

std::string_view CodeModule::NameAt(std::uint64_t offset) const {
  if (!identity_.function.empty()) return identity_.function;
  Load();
  if (kernel_symbols_ != nullptr) return kernel_symbols_->NameAt(offset + kernel_bias_);
  const Symbol* const symbol = jit_symbols_.Find(offset);
  return symbol != nullptr ? symbol->name : "";
}

std::uint64_t CodeModule::FunctionKey(std::uint64_t offset) const {
  if (const ObjectFile* const file = object()) {
    const std::optional<std::uint64_t> address = file->AddressOfOffset(offset);
    const std::optional<FunctionStart> start = address ? file->FunctionAt(*address) : std::nullopt;
    return start ? start->address * 2 + (start->name == nullptr ? 0 : 1) : 0;
  }
  const std::optional<SourceFrame> dumped =
      jit_dump() != nullptr ? jit_dump()->Resolve(offset) : std::nullopt;
  const std::string_view name = dumped ? dumped->name : NameAt(offset);
  return name.empty() ? 0 : std::bit_cast<std::uintptr_t>(name.data());
}

std::vector<const CodeModule*> CodeModule::Libraries() const {
  if (object() == nullptr) return {};
  const std::vector<std::string_view> needed = object()->NeededLibraries();
  std::vector<const CodeModule*> libraries;
  const std::scoped_lock lock(owner_.mutex_);
  for (const auto& [identity, module] : owner_.modules_) {
    // The file of libz.so.1 is libz.so.1.2.13.
    const std::string_view file = Basename(identity.path);
    if (std::ranges::any_of(needed,
                            [file](auto name) { return file.starts_with(Basename(name)); })) {
      libraries.push_back(&module);
    }
  }
  return libraries;
}

bool CodeModule::HoldsItsFile() const { return held_ != nullptr && held_->IsCurrent(); }

std::vector<SourceFrame> CodeModule::Resolve(std::uint64_t offset, SymbolDetail detail) const {
  if (const ObjectFile* const file = object()) {
    const std::optional<std::uint64_t> address = file->AddressOfOffset(offset);
    return address ? file->Resolve(*address, detail) : std::vector<SourceFrame>();
  }
  if (identity_.kind == Kind::kScript) {
    return {SourceFrame{.name = identity_.function,
                        .file = path(),
                        .line_file = path(),
                        .line = static_cast<std::uint32_t>(offset),
                        .language = DW_LANG_Python}};
  }
  if (JitDump* const dump = jit_dump()) {
    if (const std::optional<SourceFrame> frame = dump->Resolve(offset)) return {*frame};
  }
  const std::string_view name = NameAt(offset);
  if (name.empty()) return {};
  return {SourceFrame{.name = name}};
}

ModuleSet::ModuleSet(SymbolPaths paths, RecordingOrigin origin)
    : kernel_symbols_(std::make_unique<KernelSymbols>()),
      paths_(std::move(paths)),
      origin_(std::move(origin)) {}

ModuleSet::~ModuleSet() = default;

const CodeModule* ModuleSet::Get(const ModuleIdentity& identity, const std::string& reached_at) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, added] = modules_.try_emplace(identity, identity, *this);
  CodeModule& module = entry->second;
  if (!added) return &module;
  if (!reached_at.empty()) module.held_ = HoldFile(identity, reached_at);
  // The process of a perf.data file may still run too.
  if (identity.pid > 0) module.root_ = roots_.Of(identity.pid);
  if (identity.pid > 0 && identity.kind == Kind::kJit && (origin_.live || !module.root_.empty())) {
    module.jit_map_ =
        fmt::format("{}/tmp/perf-{}.map", module.root_, IdInOwnNamespace(identity.pid));
  }
  return &module;
}

void ModuleSet::AddJitDump(const ModuleIdentity& jit_module, const std::string& path) {
  Get(jit_module);
  const std::scoped_lock lock(mutex_);
  // It may also have been copied to here, beside the recording.
  for (const std::string& file :
       {(paths_.symfs.empty() ? roots_.Of(jit_module.pid) : paths_.symfs) + path, path,
        std::string(Basename(path))}) {
    if (!IsRegularFile(file)) continue;
    modules_.at(jit_module).jit_dump_ =
        jit_dumps_.emplace_back(std::make_unique<JitDump>(file)).get();
    return;
  }
}

void ModuleSet::DisownReplacedFiles() {
  std::map<std::pair<std::string, std::string>, std::vector<CodeModule*>> by_path_and_build;
  for (auto& [identity, module] : modules_) {
    if (identity.build_id.empty() || identity.inode == 0) continue;
    by_path_and_build[{identity.path, identity.build_id}].push_back(&module);
  }
  const auto is_there = [](const CodeModule* module) { return IsAtItsPath(module->identity()); };
  for (const auto& [key, files] : by_path_and_build) {
    if (files.size() == 1 || std::ranges::none_of(files, is_there)) continue;
    for (CodeModule* const module : files) {
      if (is_there(module) || module->object() == nullptr) continue;
      module->object_.reset();
      module->problem_ = fmt::format(
          "another file at {} ran too, and perf kept no build id for it (perf record "
          "--buildid-mmap does)",
          module->path());
    }
  }
}

void ModuleSet::Retire(const ModulesInUse& mapped) {
  const std::scoped_lock lock(mutex_);
  for (auto next = modules_.begin(); next != modules_.end();) {
    const auto entry = next++;
    const Kind kind = entry->first.kind;
    if ((kind == Kind::kFile || kind == Kind::kJit) && !mapped.contains(&entry->second)) {
      retired_.insert(modules_.extract(entry));
    }
  }
}

void ModuleSet::Release(const ModulesInUse& on_stacks, std::int64_t time) {
  std::unordered_set<JitDump*> dumps;
  std::unique_lock lock(mutex_);
  std::erase_if(retired_, [&](const auto& entry) { return !on_stacks.contains(&entry.second); });
  std::erase_if(modules_, [&](const auto& entry) {
    return entry.first.kind == Kind::kScript && !on_stacks.contains(&entry.second);
  });
  for (const auto& [identity, module] : modules_) dumps.insert(module.jit_dump());
  for (const auto& [identity, module] : retired_) dumps.insert(module.jit_dump());
  dumps.erase(nullptr);
  std::erase_if(jit_dumps_, [&](const auto& dump) { return !dumps.contains(dump.get()); });
  lock.unlock();
  for (JitDump* const dump : dumps) dump->DropReplaced(time);
}

std::string UnusableBinaryNote(std::string_view problem, bool can_be_named) {
  return fmt::format("{}, so its functions have no names{}", problem,
                     can_be_named ? "; point to the right file with --binary or --symfs" : "");
}

}  // namespace fg
