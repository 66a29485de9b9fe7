#include "base/atomic_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/errors.h"

namespace fg {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;

/// The file that `path` leads to, which need not exist yet.
fs::path FollowLinks(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int i = 0; i < kMostLinks && fs::is_symlink(path, error); ++i) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

std::string FolderOf(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path().string() : ".";
}

/// Tries `create` on hidden names beside `target`. Returns the one that worked, or "" and errno.
template <typename Create>
std::string CreateHidden(const std::string& target, Create create) {
  for (int attempt = 0;; ++attempt) {
    std::string name = fmt::format("{}/.fgkit-{}-{}", FolderOf(target), getpid(), attempt);
    if (create(name.c_str())) return name;
    if (errno != EEXIST) return {};
  }
}

}  // namespace

AtomicFile::AtomicFile(const std::string& path) : name_(path == "-" ? "<stdout>" : path) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (path == "-" || path == "/dev/stdout") {
    file_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (exists && !S_ISREG(old.st_mode)) {
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    // Renaming would get round a file's write protection.
    if (exists ? access(path.c_str(), W_OK) != 0 : errno != ENOENT) Fail();
    target_ = FollowLinks(path).string();
    OpenStaging();
    if (exists && file_.valid()) fchmod(file_.get(), old.st_mode & ACCESSPERMS);
  }
  if (!file_.valid()) Fail();
}

AtomicFile::~AtomicFile() {
  if (!staging_.empty()) unlink(staging_.c_str());
}

void AtomicFile::OpenStaging() {
  // A nameless file can only be given a name through /proc.
  if (access("/proc/self/fd", X_OK) == 0) {
    file_ =
        Descriptor(open(FolderOf(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode));
    if (file_.valid()) return;
  }
  staging_ = CreateHidden(target_, [&](const char* name) {
    file_ = Descriptor(open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode));
    return file_.valid();
  });
}

void AtomicFile::Commit() {
  if (!target_.empty() && staging_.empty()) {
    const std::string nameless = fmt::format("/proc/self/fd/{}", file_.get());
    staging_ = CreateHidden(target_, [&](const char* name) {
      return linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
    if (staging_.empty()) Fail();
  }
  if (!file_.Close()) Fail();
  if (!target_.empty() && std::rename(staging_.c_str(), target_.c_str()) != 0) Fail();
  staging_.clear();
}

void AtomicFile::Fail() const { ThrowSystemError(fmt::format("{}: cannot write", name_)); }

}  // namespace fg
