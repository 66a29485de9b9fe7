#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <mutex>

#include "symbols/elf/elf_file.h"
#include "symbols/object_file.h"

namespace fg {

/// libdw's view of a file's debug sections.
class DwarfFile {
 public:
  /// Decompresses the sections that lines, inlining and unwinding need.
  DwarfFile(const ElfFile& file, const SymbolPaths& paths);

  /// Null if the file has no usable DWARF. Hold mutex() while using it.
  Dwarf* handle() const { return dwarf_.get(); }
  std::mutex& mutex() const { return file_.mutex(); }

 private:
  struct Closer {
    void operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }
  };

  const ElfFile& file_;
  std::unique_ptr<ElfFile> supplementary_file_;
  std::unique_ptr<Dwarf, Closer> supplementary_;
  std::unique_ptr<Dwarf, Closer> dwarf_;
};

/// libdw maps a .dwo file by itself. This puts a copy in the mapping's place, which no later change
/// to the file can reach.
void DetachFromFile(Dwarf_CU* split_unit);

}  // namespace fg
