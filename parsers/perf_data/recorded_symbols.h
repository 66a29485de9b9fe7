#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/process/address_space.h"

namespace fg::perf_data {

/// The symbols that Android's simpleperf stores in a recording, so that it needs no files from the
/// device. The reference is its record_file_format.h.
class RecordedSymbols {
 public:
  /// Takes its section "file" or, with `is_protobuf`, "file2". False if that is damaged.
  bool Add(std::span<const std::byte> section, bool is_protobuf);

  bool empty() const { return files_.empty(); }
  /// Also true of files that run without being mapped as code, as Java's bytecode does.
  bool Has(std::string_view path) const { return files_.contains(path); }

  /// Call it for each mapping. It may change the offset, to one that NameAt takes.
  void Map(MappedRegion& region, bool is_generated_code);

  /// The code that a process described in a file perf-PID.map, which no record maps. Gives it only
  /// once.
  std::vector<MappedRegion> TakeSymbolMap(std::int32_t pid);

  /// `offset` is that of a CodeLocation. Empty if it has no name.
  std::string_view NameAt(std::string_view path, std::uint64_t offset) const;

 private:
  enum class Kind : std::uint32_t { kKernel, kKernelModule, kElf, kDex, kSymbolMap };

  struct Symbol {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::string name;
  };

  struct File {
    Kind kind{};
    std::uint64_t first_address = 0;
    std::optional<std::uint64_t> first_offset;  ///< Older recordings leave it to its first mapping.
    std::uint64_t bias = 0;                     ///< From an offset to a symbol's address.
    std::vector<Symbol> symbols;
    bool is_taken = false;
  };

  bool AddPlainFile(std::span<const std::byte> record);
  void AddProtobufFile(std::string_view record);
  void AddFile(std::string_view path, File file);

  std::map<std::string, File, std::less<>> files_;
};

}  // namespace fg::perf_data
