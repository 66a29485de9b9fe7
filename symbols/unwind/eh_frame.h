#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "symbols/elf/elf_file.h"
#include "symbols/fields.h"
#include "symbols/unwind/frame_rule.h"

namespace fg {

/// Reads the rules that compilers write for ordinary functions, straight from .eh_frame by way of
/// its sorted index. It keeps no state, so it needs no lock, and it is many times faster than
/// libdw, which builds a tree of all that it has seen.
class EhFrame {
 public:
  explicit EhFrame(const ElfFile& file);
  EhFrame(const EhFrame&) = delete;
  EhFrame& operator=(const EhFrame&) = delete;

  /// Nothing if no entry covers the address, or if the entry uses anything unusual, such as an
  /// expression: then ask libdw.
  std::optional<FrameRule> Find(std::uint64_t address, RuleReach* reach = nullptr) const;

  /// Where the code of the entry that covers `address` starts, which is a function or a piece that
  /// the compiler moved out of one.
  std::optional<std::uint64_t> FunctionStart(std::uint64_t address) const;

  /// Reads what libdw will look at for `address` into the file's image, but for the index.
  void ReadForLibdw(std::uint64_t address) const;

 private:
  // A Frame Description Entry.
  struct Entry {
    std::uint64_t common = 0;  // The offset of its CIE.
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    FieldReader rest;
  };

  void MakeIndex();
  FieldReader ContentsAt(std::uint64_t offset) const;
  Entry EntryAt(std::uint64_t offset) const;
  /// The start of the code, and the offset, of the last entry at or before `address`, else the
  /// first.
  std::pair<std::uint64_t, std::uint64_t> Nearest(std::uint64_t address) const;
  std::optional<Entry> EntryFor(std::uint64_t address) const;

  const FileImage& file_;
  GElf_Shdr frames_{};
  std::string_view whole_;
  std::string own_index_;   // For a file that has none, as a static program.
  std::string_view index_;  // Pairs of 32-bit offsets from index_address_: code, then its entry.
  std::uint64_t index_address_ = 0;
  bool aarch64_ = false;
};

/// The rule `distance` bytes into a function, from an .eh_frame that describes it alone, as a JIT
/// compiler writes one.
std::optional<FrameRule> RuleInOnlyEntry(std::string_view eh_frame, std::uint64_t distance,
                                         Arch arch);

}  // namespace fg
