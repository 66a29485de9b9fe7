#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "symbols/dwarf/dwarf_file.h"
#include "symbols/elf/elf_file.h"
#include "symbols/unwind/eh_frame.h"
#include "symbols/unwind/frame_rule.h"

namespace fg {

/// A file's call frame information. Thread-safe.
class CfiTable {
 public:
  /// `debug_frame` is called only for addresses that .eh_frame leaves out, and
  /// returns the DWARF that has a .debug_frame, or null.
  CfiTable(const ElfFile& program, std::function<const DwarfFile*()> debug_frame);

  /// Nothing if no entry covers the address. May set `reach`.
  std::optional<FrameRule> Find(std::uint64_t address, RuleReach* reach = nullptr) const;
  /// The same, the slow way that Find falls back on.
  std::optional<FrameRule> FindWithLibdw(std::uint64_t address) const;

 private:
  struct Closer {
    void operator()(Dwarf_CFI* cfi) const { dwarf_cfi_end(cfi); }
  };

  std::optional<FrameRule> Decode(Dwarf_CFI* cfi, std::uint64_t address) const;

  unsigned register_count_;
  EhFrame usual_rules_;
  std::unique_ptr<Dwarf_CFI, Closer> eh_frame_;
  std::function<const DwarfFile*()> debug_frame_;
  mutable std::mutex mutex_;  // For eh_frame_.
};

}  // namespace fg
