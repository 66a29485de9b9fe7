#pragma once

#include <memory>
#include <string>
#include <utility>

#include "symbols/code_module.h"
#include "symbols/object_file.h"

namespace fg {

/// No place has the build that was recorded. The message is about the likeliest file.
class ObjectNotFound : public ObjectError {
 public:
  ObjectNotFound(const std::string& problem, std::string path)
      : ObjectError(problem), path_(std::move(path)) {}

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Opens the very build that was recorded, from the first place that has it:
/// the named binaries, the symfs, the file that is `held`, its own path, or perf's build-id cache.
/// Throws ObjectNotFound, or for the vDSO another ObjectError.
std::unique_ptr<ObjectFile> FindObject(const ModuleIdentity& module, const SymbolPaths& paths,
                                       const RecordingOrigin& origin,
                                       const std::shared_ptr<const FileImage>& held);

/// Opens a running process's file at `path`. Null if that is not the module's any more, or if too
/// many are open.
std::shared_ptr<const FileImage> HoldFile(const ModuleIdentity& module, const std::string& path);

/// Whether the module's path leads to the recorded inode.
bool IsAtItsPath(const ModuleIdentity& module);

/// Compares build ids, allowing for the padding that old perf versions add.
bool SameBuildId(std::string_view recorded, std::string_view actual);

}  // namespace fg
