#include "symbols/find_object.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/text.h"
#include "symbols/elf/debug_files.h"
#include "symbols/elf/file_age.h"

namespace fg {
namespace {

// What vouches for a file when the recording has no build id.
enum class Evidence : std::uint8_t {
  kNone,      // Nothing: only a build id would do.
  kUser,      // The user pointed to it.
  kHeld,      // It was checked as it was opened.
  kUnchanged  // It must be the file that was there at the time.
};

struct Candidate {
  std::string path;
  Evidence evidence;
  std::shared_ptr<const FileImage> open{};  // If set, it is used in place of what is at `path`.
};

// Tells a new file from a deleted one whose inode number it took.
bool OtherGeneration(const std::string& path, std::uint64_t recorded) {
  if (recorded == 0) return false;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::uint64_t generation = 0;
  return ioctl(file.get(), FS_IOC_GETVERSION, &generation) == 0 &&
         static_cast<std::uint32_t>(generation) != static_cast<std::uint32_t>(recorded);
}

bool Changed(const std::string& path, const ModuleIdentity& module, const RecordingOrigin& origin) {
  return (module.inode != 0 && !HasInode(path, module.inode)) ||
         (module.written_at != 0 && WrittenAt(-1, path) != module.written_at) ||
         OtherGeneration(path, module.inode_generation) || ChangedAfter(path, origin.end_time);
}

// The user's word counts for a copy, but not for a rebuild in the recorded file's own place.
bool InRecordedPlace(const std::string& binary, const ModuleIdentity& module,
                     const RecordingOrigin& origin) {
  std::error_code ignored;
  return (module.inode != 0 && HasInode(binary, module.inode)) ||
         (std::filesystem::equivalent(binary, module.path, ignored) &&
          ChangedAfter(binary, origin.end_time));
}

std::vector<Candidate> Candidates(const ModuleIdentity& module, const SymbolPaths& paths,
                                  const RecordingOrigin& origin,
                                  const std::shared_ptr<const FileImage>& held) {
  std::vector<Candidate> candidates;
  for (const std::string& binary : paths.binaries) {
    if (Basename(binary) == Basename(module.path)) {
      const bool checked = paths.symfs.empty() && InRecordedPlace(binary, module, origin);
      candidates.push_back({binary, checked ? Evidence::kUnchanged : Evidence::kUser});
    }
  }
  if (!paths.symfs.empty()) {
    const auto below = std::filesystem::path(module.path).relative_path();
    candidates.push_back({(paths.symfs / below).string(), Evidence::kUser});
  }
  if (held != nullptr) candidates.push_back({module.path, Evidence::kHeld, held});
  candidates.push_back({module.path, paths.symfs.empty() ? Evidence::kUnchanged : Evidence::kNone});
  if (!paths.process_root.empty()) {
    const bool can_be_checked = origin.live || module.inode != 0;
    candidates.push_back({paths.process_root + module.path,
                          can_be_checked ? Evidence::kUnchanged : Evidence::kNone});
  }
  if (origin.live && module.inode != 0) {
    candidates.push_back({fmt::format("/proc/{}/exe", module.pid), Evidence::kUnchanged});
  }
  for (const std::string& binary : paths.binaries) {
    // A file that was only renamed still has its inode.
    candidates.push_back({binary, module.inode != 0 ? Evidence::kUnchanged : Evidence::kNone});
  }
  if (const std::string entry = BuildIdCacheEntry(paths, module.build_id); !entry.empty()) {
    candidates.push_back({entry + "/elf", Evidence::kNone});
    candidates.push_back({entry, Evidence::kNone});  // Before perf 4.8.
  }
  for (const std::string& program : StoredPrograms(paths, module.build_id)) {
    candidates.push_back({program, Evidence::kNone});
  }
  return candidates;
}

std::unique_ptr<ObjectFile> OpenChecked(const Candidate& candidate, const ModuleIdentity& module,
                                        const SymbolPaths& paths, const RecordingOrigin& origin) {
  auto object = candidate.open != nullptr ? ObjectFile::Open(candidate.path, candidate.open, paths)
                                          : ObjectFile::Open(candidate.path, paths);
  if (!module.build_id.empty()) {
    if (SameBuildId(module.build_id, object->build_id())) return object;
    throw ObjectError(fmt::format(
        "{} is not the build that was recorded (its build id is {}, not {})", candidate.path,
        object->build_id().empty() ? "missing" : object->build_id(), module.build_id));
  }
  if (candidate.evidence == Evidence::kUnchanged && Changed(candidate.path, module, origin)) {
    throw ObjectError(fmt::format("{} is not the file that was recorded, or has changed since{}",
                                  candidate.path,
                                  origin.live ? "" : " (`--symfs /` takes it on trust)"));
  }
  return object;
}

std::unique_ptr<ObjectFile> FindVdso(const ModuleIdentity& module, const SymbolPaths& paths,
                                     const RecordingOrigin& origin) {
  auto own = ObjectFile::OpenVdso(paths);
  if (own != nullptr && (module.build_id.empty() ? origin.same_kernel
                                                 : SameBuildId(module.build_id, own->build_id()))) {
    return own;
  }
  const std::string entry = BuildIdCacheEntry(paths, module.build_id);
  if (entry.empty() || !IsRegularFile(entry + "/vdso")) {
    throw ObjectError("[vdso] is another kernel's, and is not in perf's build-id cache");
  }
  return OpenChecked({entry + "/vdso", Evidence::kNone}, module, paths, origin);
}

}  // namespace

std::shared_ptr<const FileImage> HoldFile(const ModuleIdentity& module, const std::string& path) {
  // A small file is read at once, and so survives even being overwritten. Of a larger one, the
  // start is: that tells a file that has changed from one that was never a program.
  constexpr std::size_t kSmallBytes = std::size_t{256} << 10;
  if (!FileImage::HasRoomToSpare()) return nullptr;
  try {
    auto image = std::make_shared<const FileImage>(path, /*always_copy=*/true);
    image->Read(0, image->memory().size() <= kSmallBytes ? kSmallBytes : 1);
    return Changed(path, module, {}) ? nullptr : image;
  } catch (const ObjectError&) {
    return nullptr;
  }
}

bool IsAtItsPath(const ModuleIdentity& module) {
  return HasInode(module.path, module.inode) &&
         !OtherGeneration(module.path, module.inode_generation);
}

bool SameBuildId(std::string_view recorded, std::string_view actual) {
  constexpr std::size_t kRecordedDigits = 40;
  if (recorded.size() == kRecordedDigits) {
    actual = actual.substr(0, kRecordedDigits);
  }
  return !actual.empty() && recorded.starts_with(actual) &&
         recorded.find_first_not_of('0', actual.size()) == std::string::npos;
}

std::unique_ptr<ObjectFile> FindObject(const ModuleIdentity& module, const SymbolPaths& paths,
                                       const RecordingOrigin& origin,
                                       const std::shared_ptr<const FileImage>& held) {
  if (module.kind == ModuleIdentity::Kind::kVdso) {
    return FindVdso(module, paths, origin);
  }
  std::string first_problem;
  std::string first_path;
  for (const Candidate& candidate : Candidates(module, paths, origin, held)) {
    if (candidate.evidence == Evidence::kNone && module.build_id.empty()) {
      continue;
    }
    try {
      return OpenChecked(candidate, module, paths, origin);
    } catch (const ObjectError& error) {
      if (!first_problem.empty()) continue;
      first_problem = error.what();
      first_path = candidate.path;
    }
  }
  throw ObjectNotFound(first_problem, first_path);
}

}  // namespace fg
