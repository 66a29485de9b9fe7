#include "symbols/dwarf/dwarf_file.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "symbols/elf/debug_files.h"

namespace fg {
namespace {

constexpr std::array<std::string_view, 10> kUnusedSections = {
    ".debug_aranges",      ".debug_names",   ".debug_pubtypes", ".debug_gnu_pubnames",
    ".debug_gnu_pubtypes", ".debug_loc",     ".debug_loclists", ".debug_macro",
    ".debug_macinfo",      ".debug_pubnames"};

// libdw would inflate every section that it knows, which is most of the cost of opening a
// distribution's debug file. It passes over empty ones.
Dwarf* BeginWithoutUnusedSections(const ElfFile& file) {
  for (const ElfFile::Section& section : file.sections()) {
    if (std::ranges::count(kUnusedSections, section.name) != 0) {
      GElf_Shdr header = section.header;
      header.sh_type = SHT_NOBITS;
      gelf_update_shdr(section.handle, &header);
    } else if (section.name.starts_with(".debug_")) {
      file.Unpack(section);
    }
  }
  return dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr);
}

}  // namespace

DwarfFile::DwarfFile(const ElfFile& file, const SymbolPaths& paths)
    : file_(file), supplementary_file_(FindSupplementaryFile(file, paths)) {
  const std::scoped_lock lock(file.mutex());
  dwarf_.reset(BeginWithoutUnusedSections(file));
  if (dwarf_ != nullptr && supplementary_file_ != nullptr) {
    supplementary_.reset(BeginWithoutUnusedSections(*supplementary_file_));
    dwarf_setalt(dwarf_.get(), supplementary_.get());
  }
}

}  // namespace fg
