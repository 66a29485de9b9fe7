#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>

#include "symbols/elf/symbol_table.h"

namespace fg {

/// The code symbols in the text of /proc/kallsyms, which must outlive it. Thread-safe.
///
/// The kernel lists its own symbols in address order, so those are searched for in the text
/// itself: parsing them all would take longer than the rest of a small profile. The modules'
/// symbols follow in any order, and are parsed when first needed.
class Kallsyms {
 public:
  explicit Kallsyms(std::string_view text);

  /// False if there are no symbols, or the kernel hid their addresses from the reader.
  bool usable() const;
  /// The address of one of the kernel's own symbols; zero if it is not there.
  std::uint64_t AddressOf(std::string_view name) const;
  /// Empty if no function covers the address.
  std::string_view NameAt(std::uint64_t address) const;

 private:
  std::string_view OwnNameAt(std::uint64_t address) const;

  std::string_view own_;
  std::string_view modules_text_;
  mutable std::once_flag modules_parsed_;
  mutable SymbolTable modules_;
};

}  // namespace fg
