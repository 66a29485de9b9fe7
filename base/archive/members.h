// The members of a zip or tar, as a stream. Nothing here writes under a member's name.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/byte_source.h"
#include "base/errors.h"
#include "base/input.h"

namespace fg {

/// Whether `input`, which is not consumed, is a zip or a tar.
bool IsArchive(Input& input);

struct ArchiveMember {
  std::string name;        ///< As stored, so it may start with a slash or hold "..".
  bool is_file = false;    ///< Else a symbolic link, a device or the like.
  std::string same_as;     ///< For a hard link, the name of the member that has its bytes.
  std::int64_t mtime = 0;  ///< In seconds since 1970.
};

/// One member cannot be read, but the next may be. The message has the cause alone.
class BadMember : public Error {
 public:
  using Error::Error;
};

/// Calls `visit` for all but folders, in the archive's order. Reading `bytes` may throw BadMember.
/// Throws Error for an archive that is damaged or cut short. A zip is read from its end, so one
/// that cannot seek is first copied to an unnamed file in `spool_folder`.
void ForEachMember(Input& input, const std::string& spool_folder,
                   const std::function<void(const ArchiveMember&, ByteSource& bytes)>& visit);

}  // namespace fg
