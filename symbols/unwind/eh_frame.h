#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "symbols/elf/elf_file.h"
#include "symbols/unwind/frame_rule.h"

namespace fg {

/// Reads the rules that compilers write for ordinary functions, straight from .eh_frame by way of
/// its sorted index. It keeps no state, so it needs no lock, and it is many times faster than
/// libdw, which builds a tree of all that it has seen.
class EhFrame {
 public:
  explicit EhFrame(const ElfFile& file);

  /// Nothing if no entry covers the address, or if the entry uses anything unusual, such as an
  /// expression: then ask libdw.
  std::optional<FrameRule> Find(std::uint64_t address) const;

 private:
  std::optional<std::uint64_t> EntryBefore(std::uint64_t address) const;

  std::string_view frames_;
  std::uint64_t frames_address_ = 0;
  std::string_view index_;  // Pairs of 32-bit offsets from index_address_: code, then its entry.
  std::uint64_t index_address_ = 0;
  bool aarch64_ = false;
};

}  // namespace fg
