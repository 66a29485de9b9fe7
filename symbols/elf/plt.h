#pragma once

#include <cstdint>
#include <vector>

#include "symbols/elf/elf_file.h"

namespace fg {

/// A stub of the procedure linkage table, which jumps through `slot`.
struct PltStub {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t slot = 0;
};

/// Decodes the stubs, as linkers do not keep them in their relocations' order.
std::vector<PltStub> FindPltStubs(const ElfFile& file);

}  // namespace fg
