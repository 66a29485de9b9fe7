#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/code_module.h"

namespace fg {

/// An executable mapping as the kernel reports it.
struct MappedRegion {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  std::string path;      ///< Empty, "//anon" or "[heap]" for generated code.
  std::string build_id;  ///< In lower-case hex, if known.
  std::uint64_t inode = 0;
  std::uint64_t inode_generation = 0;
};

/// One line of /proc/PID/maps; nothing unless it is an executable mapping.
std::optional<MappedRegion> ParseMapsLine(std::string_view line);

/// The code mapped into one process at one moment.
class AddressSpace {
 public:
  struct Mapping {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;
    const CodeModule* module = nullptr;
  };

  /// Replaces whatever was at those addresses, as mmap does.
  void Map(const Mapping& mapping);

  const Mapping* Find(std::uint64_t address) const;
  CodeLocation Locate(std::uint64_t address) const;
  /// The same, for many addresses in turn. Tries `last` first, and sets it.
  CodeLocation Locate(std::uint64_t address, Mapping& last) const {
    if (address - last.start >= last.end - last.start) {
      const Mapping* const found = Find(address);
      if (found == nullptr) return {nullptr, address};
      last = *found;
    }
    return {last.module, address - last.start + last.offset};
  }
  std::span<const Mapping> mappings() const { return mappings_; }

 private:
  std::vector<Mapping> mappings_;  // Sorted and disjoint.
};

}  // namespace fg
