#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/elf/elf_file.h"
#include "symbols/object_file.h"

namespace fg {

/// The directory of perf's build-id cache that holds `elf`, `debug`, `vdso` or
/// `kallsyms` for a build. Empty if there is no build id or no cache.
std::string BuildIdCacheEntry(const SymbolPaths& paths, std::string_view build_id);

/// Where the folders for debug files, and debuginfod's cache, may have the whole program of a
/// build.
std::vector<std::string> StoredPrograms(const SymbolPaths& paths, const std::string& build_id);

/// The path of a debug file or an unstripped program that has this build id; empty if there is
/// none.
std::string FindDebugFileOfBuild(const std::string& build_id, const SymbolPaths& paths);

/// The separate debug file of `program`, by build id and then by debuglink, or
/// null. A file that belongs to another build is passed over.
std::unique_ptr<ElfFile> FindDebugFile(const ElfFile& program, const SymbolPaths& paths);

/// The file that dwz moved the shared DWARF of `debug` to, or null.
std::unique_ptr<ElfFile> FindSupplementaryFile(const ElfFile& debug, const SymbolPaths& paths);

}  // namespace fg
