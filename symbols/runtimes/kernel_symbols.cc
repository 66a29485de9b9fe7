#include "symbols/runtimes/kernel_symbols.h"

#include <elf.h>

#include <vector>

#include "base/descriptor.h"
#include "symbols/elf/debug_files.h"
#include "symbols/fields.h"

namespace fg {
namespace {

constexpr std::string_view kLiveSymbols = "/proc/kallsyms";

std::vector<std::string> KallsymsCandidates(const ModuleIdentity& module, const SymbolPaths& paths,
                                            const RecordingOrigin& origin) {
  if (!paths.kallsyms.empty()) return {paths.kallsyms};
  std::vector<std::string> files;
  // The cached copy comes first because the kernel is slow to list its symbols.
  if (const std::string entry = BuildIdCacheEntry(paths, module.build_id);
      !entry.empty() && module.path == kKernelModule && origin.kernel_anchor_address != 0) {
    files.push_back(entry + "/kallsyms");
  }
  if (origin.same_kernel) files.emplace_back(kLiveSymbols);
  if (!paths.symfs.empty()) files.push_back(paths.symfs + "/proc/kallsyms");
  return files;
}

std::string ReadIfThere(const std::string& path) {
  try {
    return ReadFile(path);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::string_view KernelSymbols::File::Read(const std::string& path) {
  try {
    const std::string_view copy = image.emplace(path).View(0, UINT64_MAX);
    return copy.empty() ? text = ReadIfThere(path) : copy;
  } catch (const ObjectError&) {
    return {};
  }
}

std::string RunningKernelBuildId() {
  const std::string notes = ReadIfThere("/sys/kernel/notes");
  for (FieldReader fields(AsBytes(notes)); fields.ok();) {
    const auto note = fields.Read<Elf64_Nhdr>();
    const auto name = fields.Take((std::uint64_t{note.n_namesz} + 3) / 4, 4);
    const auto value = fields.Take((std::uint64_t{note.n_descsz} + 3) / 4, 4);
    if (fields.ok() && note.n_type == NT_GNU_BUILD_ID && CString(name) == "GNU") {
      return HexString(value.first(note.n_descsz));
    }
  }
  return {};
}

KernelSymbols::Table KernelSymbols::Find(const ModuleIdentity& module, const SymbolPaths& paths,
                                         const RecordingOrigin& origin) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& path : KallsymsCandidates(module, paths, origin)) {
    const Kallsyms& symbols = files_.try_emplace(path, path).first->second.symbols;
    if (!symbols.usable()) continue;
    const std::uint64_t anchor = symbols.AddressOf(origin.kernel_anchor);
    const bool anchored = anchor != 0 && origin.kernel_anchor_address != 0;
    const std::uint64_t bias = anchored ? anchor - origin.kernel_anchor_address : 0;
    // In another boot the kernel moves as a whole, but each module on its own.
    // And without a build id, a kernel that has moved may as well be another one.
    const bool vouched = !module.build_id.empty() || path != kLiveSymbols;
    if (bias != 0 && (module.path != kKernelModule || !vouched)) continue;
    return {&symbols, bias};
  }
  throw ObjectError(
      "the recorded kernel's symbols are hidden or not on this machine; pass a "
      "copy of its /proc/kallsyms, made as root, with --kallsyms");
}

}  // namespace fg
