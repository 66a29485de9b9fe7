#pragma once

// What a file's own metadata says about whether it is the one that a recording saw.

#include <cstdint>
#include <string>

namespace fg {

/// When the regular file behind `descriptor`, or failing that at `path`, was last written, in
/// nanoseconds since 1970; zero if there is none. A time that an archive or a file system has cut
/// to whole seconds is rounded up.
std::int64_t WrittenAt(int descriptor, const std::string& path);

/// False if `time` is zero, which stands for unknown.
bool ChangedAfter(const std::string& path, std::int64_t time);

bool HasInode(const std::string& path, std::uint64_t inode);

/// The warning for a binary that is used at the user's word although it changed after the profile.
std::string NewerBinaryWarning(const std::string& path);

}  // namespace fg
