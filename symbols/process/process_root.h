// A process in a container has its own root directory and its own ids.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "base/descriptor.h"

namespace fg {

/// The id by which a running thread or process knows itself; `id` itself if that cannot be read.
std::int64_t IdInOwnNamespace(std::int32_t id);

/// Keeps the root directories of running processes open, so that their files can still be reached
/// when the container is gone.
class ProcessRoots {
 public:
  /// What goes before a path of the process to reach its file from here, for as long as this lives.
  /// Empty if its root is ours, or it has ended.
  std::string Of(std::int32_t pid);

 private:
  struct Root {
    Descriptor mounts;  // Keeps what is mounted below the directory in place.
    Descriptor directory;
  };

  std::map<std::pair<std::uint64_t, std::uint64_t>, Root> roots_;  // By their two inodes.
};

}  // namespace fg
