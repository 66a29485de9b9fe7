#pragma once

#include <absl/container/flat_hash_map.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "symbols/dwarf/dwarf_file.h"
#include "symbols/object_file.h"

namespace fg {

/// Finds lines and inlined calls by address. Each compilation unit is indexed
/// once, when an address first falls in it: asking libdw for the scopes of every
/// address would walk the unit each time. Thread-safe.
class SourceIndex {
 public:
  explicit SourceIndex(const DwarfFile& dwarf);

  /// Innermost first; none if DWARF does not cover the address. The last frame
  /// has no name if only the line table does.
  std::vector<SourceFrame> Find(std::uint64_t address);

  /// Of the function that `address` is in; null if DWARF has none there.
  const DescribedCalls* CallsIn(std::uint64_t address);

 private:
  static constexpr std::size_t kNoScope = SIZE_MAX;

  struct Range {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::size_t index = 0;
  };
  // A function, or an inlined call within the scope `caller`.
  struct Scope {
    Dwarf_Die die{};
    std::size_t caller = kNoScope;
    // The function, with the position of the call; filled in when first used.
    std::optional<SourceFrame> described;
  };
  struct Unit {
    Dwarf_Die lines{};
    Dwarf_Die entries{};  // Differs from `lines` when split off to a .dwo file.
    bool indexed = false;
    std::vector<Scope> scopes;
    std::vector<Range> innermost;
  };

  static bool AddRanges(Dwarf_Die die, std::size_t index, std::vector<Range>& ranges);
  static void Index(Unit& unit);
  SourceFrame Describe(Scope& scope);
  SourceFrame LineAt(Unit& unit, std::uint64_t address);
  std::string_view Keep(std::string text);

  const DwarfFile& dwarf_;
  std::vector<Unit> units_;
  std::vector<Range> unit_ranges_;
  std::unordered_set<std::string> strings_;
  absl::flat_hash_map<const char*, std::string_view> line_files_;
  absl::flat_hash_map<const void*, SourceFrame> functions_;
  std::unordered_map<const void*, DescribedCalls> calls_;
};

}  // namespace fg
