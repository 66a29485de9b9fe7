#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/archive/members.h"
#include "base/archive/private_folder.h"
#include "base/input.h"

namespace fg {

/// Most archives inside one another, with the outermost.
inline constexpr int kMaxArchiveLayers = 3;

/// The name of the folder that Unpacked::symbols gives.
inline constexpr std::string_view kPerfArchiveFolder = "perf-archive";

/// Archives, unpacked in a private folder. It gets only folders and plain files, under names with
/// no "..", so no member can lead a write or a read out of it.
///
/// An archive among the members becomes a folder of its name. What `perf archive` packed goes to
/// symbols() instead, wherever it lay.
class Unpacked {
 public:
  /// Throws Error if `input` is damaged, or expands past the limit.
  void Add(Input& input);

  /// What the names of members follow in their paths. It ends with a slash.
  std::string root() const { return folder_.path() + "/members/"; }

  /// A folder laid out as perf's build-id cache. It is made with its first file.
  std::string symbols() const { return folder_.path() + "/" + std::string(kPerfArchiveFolder); }
  bool has_symbols() const;

  const std::set<std::string>& files() const { return files_; }
  /// Symbolic links, devices and the like.
  const std::set<std::string>& non_files() const { return non_files_; }
  /// Files that took the place of an earlier one of their name, as they do when tar unpacks them.
  const std::set<std::string>& replaced() const { return replaced_; }
  /// For each member that could not be unpacked, a message that starts with its path.
  const std::map<std::string, std::string>& failures() const { return failures_; }

 private:
  /// Returns the names of the new files, which start with `prefix`.
  std::set<std::string> AddMembers(Input& input, const std::string& prefix);
  void AddIfArchive(const std::string& name, int layer, std::set<std::string>& added);
  std::string PathOf(const std::string& name) const;
  void Write(const ArchiveMember& member, ByteSource& bytes, const std::string& prefix);
  void Charge(std::uint64_t bytes);

  PrivateFolder folder_;
  std::set<std::string> files_;
  std::set<std::string> non_files_;
  std::set<std::string> replaced_;
  std::map<std::string, std::string> failures_;
  std::vector<char> block_ = std::vector<char>(std::size_t{128} << 10);

  // Of the archive that is being added.
  const Input* outermost_ = nullptr;
  std::uint64_t file_size_ = 0;  ///< Zero for a pipe.
  std::uint64_t written_ = 0;
};

}  // namespace fg
