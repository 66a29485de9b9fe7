#include "symbols/dwarf/dwarf_file.h"

#include <dwarf.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string>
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
    } else if (section.name.starts_with(".debug_") || section.name.starts_with(".zdebug_") ||
               section.name == ".gnu_debugaltlink") {
      // Its end is no longer there, or the file has changed.
      if (file.Contents(section).empty() && section.header.sh_type != SHT_NOBITS &&
          section.header.sh_size != 0) {
        return nullptr;
      }
      file.Unpack(section);
    }
  }
  return dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr);
}

// A linker keeps the line rows of code that it discards, and starts them at address 0. They would
// lie over live code, and libdw sorts all of a unit's rows into one table. So each instruction that
// sets address 0 is made to set one past all code. Its bytes cannot be anything else: two zeros in
// a row are no instruction.
void MoveDiscardedLines(const ElfFile& file) {
  const ElfFile::Section* section = file.FindSection(".debug_line");
  if (section == nullptr) section = file.FindSection(".zdebug_line");
  const Elf_Data* const data = section != nullptr ? file.Data(*section) : nullptr;
  if (data == nullptr || data->d_buf == nullptr) return;
  const std::size_t width = file.header().e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
  std::string instruction = {0, static_cast<char>(1 + width), DW_LNE_set_address};
  const std::size_t top_byte =
      instruction.size() + (file.header().e_ident[EI_DATA] == ELFDATA2LSB ? width - 1 : 0);
  instruction.append(width, 0);
  for (std::span rest(static_cast<char*>(data->d_buf), data->d_size);;) {
    auto* const found = static_cast<char*>(
        memmem(rest.data(), rest.size(), instruction.data(), instruction.size()));
    if (found == nullptr) return;
    found[top_byte] = '\xfe';
    rest = rest.subspan(static_cast<std::size_t>(found - rest.data()) + instruction.size());
  }
}

}  // namespace

DwarfFile::DwarfFile(const ElfFile& file, const SymbolPaths& paths)
    : file_(file), supplementary_file_(FindSupplementaryFile(file, paths)) {
  const std::scoped_lock lock(file.mutex());
  dwarf_.reset(BeginWithoutUnusedSections(file));
  if (dwarf_ != nullptr) MoveDiscardedLines(file);
  if (dwarf_ != nullptr && supplementary_file_ != nullptr) {
    supplementary_.reset(BeginWithoutUnusedSections(*supplementary_file_));
    dwarf_setalt(dwarf_.get(), supplementary_.get());
  }
}

void DetachFromFile(Dwarf_CU* split_unit) {
  std::size_t size = 0;
  char* const mapping = elf_rawfile(dwarf_getelf(dwarf_cu_getdwarf(split_unit)), &size);
  if (mapping == nullptr) return;
  void* const copy =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return;
  std::memcpy(copy, mapping, size);
  // This fails where libelf has read the file instead, as its memory is then not a page's start.
  if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, mapping) == MAP_FAILED) {
    munmap(copy, size);
  }
}

}  // namespace fg
