#include "symbols/elf/debug_files.h"

#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "symbols/fields.h"

namespace fg {
namespace {

std::string ByBuildId(std::string_view root, std::string_view build_id) {
  return fmt::format("{}/.build-id/{}/{}", root, build_id.substr(0, 2), build_id.substr(2));
}

std::vector<std::string> DebugRoots(const SymbolPaths& paths) {
  std::vector<std::string> roots = paths.debug_roots;
  for (const std::string& other_root : {paths.symfs, paths.process_root}) {
    if (other_root.empty()) continue;
    for (const std::string& root : paths.debug_roots) roots.push_back(other_root + root);
  }
  return roots;
}

std::unique_ptr<ElfFile> OpenIfElf(const std::string& path) {
  if (!IsRegularFile(path)) return nullptr;
  try {
    return std::make_unique<ElfFile>(path);
  } catch (const ObjectError&) {
    return nullptr;
  }
}

// Where debuginfod's client keeps what it has fetched, by its own rules.
std::string DebuginfodCache() {
  if (const char* cache = secure_getenv("DEBUGINFOD_CACHE_PATH")) return cache;
  const char* const home = secure_getenv("HOME");
  std::string old = fmt::format("{}/.debuginfod_client_cache", home != nullptr ? home : "");
  std::error_code ignored;
  if (std::filesystem::exists(old, ignored)) return old;
  const char* const caches = secure_getenv("XDG_CACHE_HOME");
  return caches != nullptr
             ? fmt::format("{}/debuginfod_client", caches)
             : fmt::format("{}/.cache/debuginfod_client", home != nullptr ? home : "");
}

struct StoredFile {
  std::string path;
  bool has_code = false;
  int names = 0;  // 2 with DWARF, 1 with a symbol table alone.
};
using FilesByBuildId = std::multimap<std::string, StoredFile>;

FilesByBuildId IndexFolder(const std::string& folder) {
  namespace fs = std::filesystem;
  FilesByBuildId files;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    const std::unique_ptr<ElfFile> file = OpenIfElf(entry->path());
    if (file == nullptr || file->build_id().empty()) continue;
    files.emplace(file->build_id(), StoredFile{file->path(), file->FindSection(".text") != nullptr,
                                               file->HasDebugSection("info")             ? 2
                                               : file->FindSection(".symtab") != nullptr ? 1
                                                                                         : 0});
  }
  return files;
}

// The files of a build in the folders for debug files, those with the most names first. A folder is
// searched once, and again only if it has changed.
std::vector<StoredFile> InDebugDirs(const SymbolPaths& paths, const std::string& build_id) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::filesystem::file_time_type>, FilesByBuildId> indexes;
  std::vector<StoredFile> found;
  for (const std::string& folder : paths.debug_dirs) {
    const std::scoped_lock lock(mutex);
    std::error_code ignored;
    const auto [index, added] =
        indexes.try_emplace({folder, std::filesystem::last_write_time(folder, ignored)});
    if (added) index->second = IndexFolder(folder);
    const auto [first, last] = index->second.equal_range(build_id);
    for (auto row = first; row != last; ++row) found.push_back(row->second);
  }
  std::ranges::sort(found, [](const StoredFile& a, const StoredFile& b) {
    return a.names != b.names ? a.names > b.names : a.path < b.path;
  });
  return found;
}

std::unique_ptr<ElfFile> FindByBuildId(const std::string& build_id, const SymbolPaths& paths,
                                       const std::string& last_resort,
                                       const std::string& own_path = {}) {
  if (build_id.size() <= 2) return nullptr;
  std::vector<std::string> candidates = paths.binaries;
  for (const StoredFile& file : InDebugDirs(paths, build_id)) candidates.push_back(file.path);
  for (const std::string& root : DebugRoots(paths)) {
    candidates.push_back(ByBuildId(root, build_id) + ".debug");
  }
  candidates.push_back(fmt::format("{}/{}/debuginfo", DebuginfodCache(), build_id));
  candidates.push_back(last_resort);
  for (const std::string& path : candidates) {
    std::unique_ptr<ElfFile> file = OpenIfElf(path);
    if (file == nullptr || file->build_id() != build_id) continue;
    const bool has_dwarf = file->HasDebugSection("info") || file->HasDebugSection("str");
    if (has_dwarf || (file->FindSection(".symtab") != nullptr && path != own_path)) return file;
  }
  return nullptr;
}

std::filesystem::path RealDirectory(const ElfFile& file) {
  std::error_code ignored;
  return std::filesystem::canonical(file.path(), ignored).parent_path();
}

std::uint32_t Checksum(std::string_view bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

// .gnu_debuglink holds a file name, padding, and that file's CRC-32.
std::unique_ptr<ElfFile> FindByDebugLink(const ElfFile& program, const SymbolPaths& paths) {
  const ElfFile::Section* section = program.FindSection(".gnu_debuglink");
  if (section == nullptr) return nullptr;
  const auto link = AsBytes(program.Contents(*section));
  if (link.size() < sizeof(std::uint32_t)) return nullptr;
  const std::string_view name = CString(link);
  const auto checksum = FieldReader(link.last(sizeof(std::uint32_t))).Read<std::uint32_t>();

  // In a container, the path is the process's own.
  std::string own_path = program.path();
  if (own_path.starts_with(paths.process_root)) own_path.erase(0, paths.process_root.size());
  const std::string home = paths.process_root.empty() ? RealDirectory(program).string()
                                                      : own_path.substr(0, own_path.rfind('/'));
  const std::string installed =
      home.starts_with(paths.symfs) ? home.substr(paths.symfs.size()) : home;
  std::vector<std::string> directories = {paths.process_root + home,
                                          paths.process_root + home + "/.debug"};
  directories.insert(directories.end(), paths.debug_dirs.begin(), paths.debug_dirs.end());
  for (const std::string& root : DebugRoots(paths)) {
    directories.push_back(fmt::format("{}/{}", root, installed));
  }
  for (const std::string& directory : directories) {
    auto file = OpenIfElf(fmt::format("{}/{}", directory, name));
    if (file == nullptr || file->FindSection(".gnu_debuglink") != nullptr) {
      continue;
    }
    if (program.build_id().empty() ? Checksum(file->image().ReadAll()) == checksum
                                   : file->build_id() == program.build_id()) {
      return file;
    }
  }
  return nullptr;
}

}  // namespace

std::string BuildIdCacheEntry(const SymbolPaths& paths, std::string_view build_id) {
  if (build_id.size() <= 2) return {};
  for (const std::string& folder : paths.debug_dirs) {
    std::string entry = ByBuildId(folder, build_id);
    std::error_code ignored;
    if (std::filesystem::is_directory(entry, ignored)) return entry;
  }
  if (!paths.build_id_cache.empty()) {
    return ByBuildId(paths.build_id_cache, build_id);
  }
  if (const char* cache = secure_getenv("PERF_BUILDID_DIR")) {
    return ByBuildId(cache, build_id);
  }
  if (const char* home = secure_getenv("HOME")) {
    return ByBuildId(fmt::format("{}/.debug", home), build_id);
  }
  return {};
}

std::vector<std::string> StoredPrograms(const SymbolPaths& paths, const std::string& build_id) {
  if (build_id.empty()) return {};
  std::vector<std::string> programs;
  for (const StoredFile& file : InDebugDirs(paths, build_id)) {
    if (file.has_code) programs.push_back(file.path);
  }
  programs.push_back(fmt::format("{}/{}/executable", DebuginfodCache(), build_id));
  return programs;
}

std::string FindDebugFileOfBuild(const std::string& build_id, const SymbolPaths& paths) {
  const std::unique_ptr<ElfFile> file =
      FindByBuildId(build_id, paths, fmt::format("{}/{}/executable", DebuginfodCache(), build_id));
  return file != nullptr ? file->path() : "";
}

std::unique_ptr<ElfFile> FindDebugFile(const ElfFile& program, const SymbolPaths& paths) {
  auto file =
      FindByBuildId(program.build_id(), paths,
                    BuildIdCacheEntry(paths, program.build_id()) + "/debug", program.path());
  return file != nullptr ? std::move(file) : FindByDebugLink(program, paths);
}

// .gnu_debugaltlink holds a file name, a NUL, and that file's build id.
std::unique_ptr<ElfFile> FindSupplementaryFile(const ElfFile& debug, const SymbolPaths& paths) {
  const ElfFile::Section* section = debug.FindSection(".gnu_debugaltlink");
  if (section == nullptr) return nullptr;
  FieldReader link(AsBytes(debug.Contents(*section)));
  const std::string name(CString(link.rest()));
  link.Take(name.size() + 1);
  return FindByBuildId(HexString(link.rest()), paths,
                       name.starts_with('/')
                           ? (paths.symfs.empty() ? paths.process_root : paths.symfs) + name
                           : (RealDirectory(debug) / name).string());
}

}  // namespace fg
