#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/elf/elf_file.h"
#include "symbols/elf/symbol_table.h"

namespace fg {

/// A binary's functions, sorted by address. Their names are left where they are in the file and
/// not even measured: a profile uses few of a big library's.
class ElfSymbols {
 public:
  struct Function {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    const char* name = nullptr;
  };

  /// From the .symtab of `names`, which is the program itself or its debug file, else from the
  /// program's exported symbols. Among aliases it picks the name that perf does.
  ElfSymbols(const ElfFile& program, const ElfFile& names);

  /// Null if no function covers the address.
  const Function* Find(std::uint64_t address) const;
  SymbolTable ToTable() const;

 private:
  void AddPltStubs(const ElfFile& program);

  std::vector<Function> functions_;
  std::vector<Function> stubs_;
  std::deque<std::string> stub_names_;
};

/// The value of a defined symbol of any type.
std::optional<std::uint64_t> FindElfSymbol(const ElfFile& file, std::string_view name);

/// The variable that covers `address`.
std::optional<Symbol> FindElfVariable(const ElfFile& file, std::uint64_t address);

Exports FindElfExports(const ElfFile& file, std::string_view name);

/// As DT_NEEDED names them.
std::vector<std::string_view> FindNeededLibraries(const ElfFile& file);

}  // namespace fg
