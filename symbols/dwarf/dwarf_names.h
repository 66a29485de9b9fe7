#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fg {

/// A number attribute of `die` or of the entries that it is an instance of.
std::optional<std::uint64_t> NumberAttribute(Dwarf_Die die, unsigned attribute);

/// The path that DW_AT_decl_file or DW_AT_call_file refers to, or empty.
std::string FileAttribute(Dwarf_Die die, unsigned attribute);

/// A path from a unit's line table, joined to the unit's directory.
std::string SourcePath(Dwarf_Die unit, const char* path);

/// A function's linkage name. Compilers give none to C++ functions that are
/// local to a file: those get their namespaces and classes written out.
std::string FunctionName(Dwarf_Die die);

/// The name that the linker knows an exported function by.
std::string_view SymbolName(Dwarf_Die die);

/// The DW_AT_language of the unit that holds `die`.
int LanguageOf(Dwarf_Die die);

}  // namespace fg
