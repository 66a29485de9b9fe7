#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace fg {

/// A function's name, as the linker knows it (mangled), and its addresses.
struct Symbol {
  std::uint64_t start = 0;
  std::uint64_t end = 0;  ///< One past the last byte.
  std::string_view name;
};

/// The address of each version of an exported name. One that the dynamic linker chooses as the
/// program runs, such as memcpy's, is absent.
using Exports = std::vector<std::optional<std::uint64_t>>;

/// Symbols sorted by address. Immutable, so any thread may search it.
class SymbolTable {
 public:
  SymbolTable() = default;

  /// Where symbols overlap, the one that comes later in `symbols` wins.
  /// `storage` keeps their names alive.
  explicit SymbolTable(std::vector<Symbol> symbols, std::shared_ptr<const void> storage = nullptr);

  /// The symbol that covers `address`, or null: never merely the nearest one.
  const Symbol* Find(std::uint64_t address) const;

  /// In address order, without overlaps.
  std::span<const Symbol> symbols() const { return symbols_; }
  bool empty() const { return symbols_.empty(); }

 private:
  std::vector<Symbol> symbols_;
  std::shared_ptr<const void> storage_;
};

}  // namespace fg
