#include "symbols/elf/debug_files.h"

#include <fmt/format.h>
#include <libdeflate.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "symbols/fields.h"

namespace fg {
namespace {

std::string ByBuildId(std::string_view root, std::string_view build_id) {
  return fmt::format("{}/.build-id/{}/{}", root, build_id.substr(0, 2), build_id.substr(2));
}

std::vector<std::string> DebugRoots(const SymbolPaths& paths) {
  std::vector<std::string> roots = paths.debug_roots;
  if (!paths.symfs.empty()) {
    for (const std::string& root : paths.debug_roots) {
      roots.push_back(paths.symfs + root);
    }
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

std::unique_ptr<ElfFile> FindByBuildId(const std::string& build_id, const SymbolPaths& paths,
                                       const std::string& last_resort) {
  if (build_id.size() <= 2) return nullptr;
  std::vector<std::string> candidates;
  for (const std::string& root : DebugRoots(paths)) {
    candidates.push_back(ByBuildId(root, build_id) + ".debug");
  }
  candidates.push_back(last_resort);
  for (const std::string& path : candidates) {
    std::unique_ptr<ElfFile> file = OpenIfElf(path);
    if (file != nullptr && file->build_id() == build_id) return file;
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

  const std::string home = RealDirectory(program).string();
  const std::string installed =
      home.starts_with(paths.symfs) ? home.substr(paths.symfs.size()) : home;
  std::vector<std::string> directories = {home, home + "/.debug"};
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

std::unique_ptr<ElfFile> FindDebugFile(const ElfFile& program, const SymbolPaths& paths) {
  auto file = FindByBuildId(program.build_id(), paths,
                            BuildIdCacheEntry(paths, program.build_id()) + "/debug");
  return file != nullptr ? std::move(file) : FindByDebugLink(program, paths);
}

// .gnu_debugaltlink holds a file name, a NUL, and that file's build id.
std::unique_ptr<ElfFile> FindSupplementaryFile(const ElfFile& debug, const SymbolPaths& paths) {
  const ElfFile::Section* section = debug.FindSection(".gnu_debugaltlink");
  if (section == nullptr) return nullptr;
  FieldReader link(AsBytes(debug.Contents(*section)));
  const std::string name(CString(link.rest()));
  link.Take(name.size() + 1);
  return FindByBuildId(
      HexString(link.rest()), paths,
      name.starts_with('/') ? paths.symfs + name : (RealDirectory(debug) / name).string());
}

}  // namespace fg
