#include "base/atomic_folder.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "base/atomic_file.h"
#include "base/errors.h"

namespace fg {

AtomicFolder::AtomicFolder(const std::string& path) : name_(path) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) throw Error(fmt::format("{}: cannot write: {}", name_, error.message()));
  if (!target.has_filename()) target = target.parent_path();
  target_ = target.string();
  if (fs::exists(target, error) && !fs::is_directory(target, error))
    throw Error(fmt::format("{}: this is a file, but the output is a folder", name_));
  hidden_ = (target.parent_path() / ".fgkit-XXXXXX").string();
  // Renaming would get round a folder's write protection.
  if ((access(target_.c_str(), W_OK) != 0 && errno != ENOENT) ||
      mkdtemp(hidden_.data()) == nullptr || mkdir((hidden_ + "/new").c_str(), ACCESSPERMS) != 0)
    ThrowSystemError(fmt::format("{}: cannot write", name_));
}

AtomicFolder::~AtomicFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(hidden_ + "/new", ignored);
  rmdir((hidden_ + "/old").c_str());
  rmdir(hidden_.c_str());
}

void AtomicFolder::AddFile(const std::string& name, const std::function<void(Output&)>& write) {
  AtomicFile file(fmt::format("{}/new/{}", hidden_, name));
  Output out([&](std::string_view bytes) { file.Write(bytes); });
  write(out);
  out.Flush();
  file.Commit();
  files_.push_back(name);
}

void AtomicFolder::CheckReplaceable(const std::vector<std::string>& names) const {
  if (!std::filesystem::exists(target_)) return;
  std::string other;
  for (const auto& entry : std::filesystem::directory_iterator(target_)) {
    const std::string name = entry.path().filename().string();
    if (!entry.is_regular_file() || std::ranges::count(names, name) == 0)
      other = std::max(other, name);
  }
  if (other.empty()) return;
  throw Error(fmt::format("{}: the folder holds other files, such as {}; name a new or empty one",
                          name_, Excerpt(other)));
}

void AtomicFolder::Commit() {
  CheckReplaceable(files_);
  const std::string fresh = hidden_ + "/new", old = hidden_ + "/old";
  struct stat status {};
  const bool exists = stat(target_.c_str(), &status) == 0;
  if (exists) chmod(fresh.c_str(), status.st_mode & ALLPERMS);
  if (exists && std::rename(target_.c_str(), old.c_str()) != 0)
    ThrowSystemError(fmt::format("{}: cannot replace", name_));
  if (std::rename(fresh.c_str(), target_.c_str()) != 0) {
    const int cause = errno;
    if (exists) std::rename(old.c_str(), target_.c_str());
    errno = cause;
    ThrowSystemError(fmt::format("{}: cannot write", name_));
  }
  for (const std::string& name : files_) unlink(fmt::format("{}/{}", old, name).c_str());
}

}  // namespace fg
