#include "symbols/elf/elf_symbols.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "symbols/elf/plt.h"
#include "symbols/fields.h"
#include "symbols/ranges.h"

namespace fg {
namespace {

// One of a file's symbol sections. The file's mutex must be held.
class SymbolSection {
 public:
  SymbolSection(const ElfFile& file, std::string_view name) {
    const ElfFile::Section* section = file.FindSection(name);
    if (section == nullptr || section->header.sh_link >= file.sections().size()) {
      return;
    }
    constexpr auto kOwnOrder =
        std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
    if (file.header().e_ident[EI_CLASS] == ELFCLASS64 &&
        file.header().e_ident[EI_DATA] == kOwnOrder) {
      native_ = file.View(*section);
    } else {
      data_ = file.Data(*section);
    }
    strings_ = file.View(file.sections()[section->header.sh_link]);
    strings_ = strings_.substr(0, strings_.rfind('\0') + 1);
  }

  /// False past the last symbol.
  bool Get(int index, GElf_Sym& symbol) const {
    if (data_ != nullptr) return gelf_getsym(data_, index, &symbol) != nullptr;
    // The same, without libelf's lock.
    const auto at = static_cast<std::size_t>(index);
    if (at >= native_.size() / sizeof symbol) return false;
    std::memcpy(&symbol, native_.data() + at * sizeof symbol, sizeof symbol);
    return true;
  }

  const char* Name(const GElf_Sym& symbol) const {
    return symbol.st_name < strings_.size() ? strings_.data() + symbol.st_name : "";
  }

  /// An upper bound.
  std::size_t size() const {
    return data_ == nullptr ? native_.size() / sizeof(Elf64_Sym)
                            : data_->d_size / sizeof(Elf32_Sym);
  }

 private:
  Elf_Data* data_ = nullptr;
  std::string_view native_;  // In place of data_, if there is nothing to convert.
  std::string_view strings_;
};

using Function = ElfSymbols::Function;

bool IsFunction(const ElfFile& file, const SymbolSection& table, const GElf_Sym& entry) {
  const unsigned type = GELF_ST_TYPE(entry.st_info);
  if (entry.st_name == 0 || entry.st_shndx >= file.sections().size() ||
      (file.sections()[entry.st_shndx].header.sh_flags & SHF_EXECINSTR) == 0) {
    return false;
  }
  // ARM marks stretches of code and data with $x and $d.
  return type == STT_FUNC || type == STT_GNU_IFUNC ||
         (type == STT_NOTYPE && *table.Name(entry) != '$');
}

// Of the symbols at one address, the first of those that rank highest names it.
auto Rank(const SymbolSection& table, const GElf_Sym& entry) {
  const std::string_view name = table.Name(entry);
  const unsigned binding = GELF_ST_BIND(entry.st_info);
  const auto underscores = static_cast<std::ptrdiff_t>(name.find_first_not_of('_'));
  return std::tuple(entry.st_size != 0, binding != STB_WEAK, binding == STB_GLOBAL, -underscores,
                    name.size());
}

using Starts = std::vector<std::pair<std::uint64_t, int>>;

// A stable radix sort. Sorting by comparison would take most of the time to open a big library.
void SortByAddress(Starts& starts) {
  constexpr unsigned kDigitBits = 9;
  constexpr std::uint64_t kDigit = (1U << kDigitBits) - 1;
  std::uint64_t varying = 0;
  for (const auto& start : starts) varying |= start.first ^ starts.front().first;
  Starts sorted(starts.size());
  for (unsigned shift = 0; shift < 64 && varying >> shift != 0; shift += kDigitBits) {
    std::array<std::size_t, kDigit + 1> next{};
    for (const auto& start : starts) ++next[start.first >> shift & kDigit];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    for (const auto& start : starts) sorted[next[start.first >> shift & kDigit]++] = start;
    starts.swap(sorted);
  }
}

// The address and index of each function, in that order.
Starts SortedStarts(const ElfFile& file, const SymbolSection& table) {
  Starts starts;
  starts.reserve(table.size());
  GElf_Sym entry{};
  for (int i = 0; table.Get(i, entry); ++i) {
    if (IsFunction(file, table, entry)) starts.emplace_back(entry.st_value, i);
  }
  SortByAddress(starts);
  return starts;
}

// In .symtab a symbol without a size reaches to the next one. In the list of exports, the code
// after it could be anything.
std::vector<Function> ReadFunctions(const ElfFile& file, std::string_view section_name) {
  const std::scoped_lock lock(file.mutex());
  const SymbolSection table(file, section_name);
  const auto starts = SortedStarts(file, table);
  std::vector<Function> functions;
  functions.reserve(starts.size());
  std::uint64_t covered_to = 0;
  for (auto next = starts.begin(); next != starts.end();) {
    GElf_Sym best{};
    table.Get((next++)->second, best);
    for (GElf_Sym alias{}; next != starts.end() && next->first == best.st_value; ++next) {
      if (table.Get(next->second, alias) && Rank(table, alias) > Rank(table, best)) best = alias;
    }
    std::uint64_t end = best.st_value + best.st_size;
    if (best.st_size == 0) {
      if (section_name != ".symtab" || best.st_value < covered_to ||
          best.st_shndx >= file.sections().size())
        continue;
      const GElf_Shdr& section = file.sections()[best.st_shndx].header;
      end = std::min(section.sh_addr + section.sh_size,
                     next != starts.end() ? next->first : UINT64_MAX);
    }
    covered_to = std::max(covered_to, end);
    Function& function = functions.emplace_back();
    function.start = best.st_value;
    function.end = end;
    function.name = table.Name(best);
  }
  return FlattenRanges(std::move(functions));
}

// The function that each slot of the global offset table will point to.
absl::flat_hash_map<std::uint64_t, std::string_view> SlotNames(
    const ElfFile& file, const std::vector<PltStub>& stubs,
    const std::vector<Function>& functions) {
  absl::flat_hash_map<std::uint64_t, std::string_view> names;
  for (const PltStub& stub : stubs) names[stub.slot] = {};
  const SymbolSection imports(file, ".dynsym");
  std::size_t missing = names.size();
  for (const std::string_view name : {".rela.plt", ".rela.dyn"}) {
    const ElfFile::Section* section = file.FindSection(name);
    if (section == nullptr) continue;
    // Backwards, as a big library starts with a million relative relocations that name no stub.
    for (std::size_t i = section->header.sh_size / sizeof(Elf64_Rela); missing != 0 && i-- > 0;) {
      FieldReader fields(AsBytes(file.image().Read(
          section->header.sh_offset + i * sizeof(Elf64_Rela), sizeof(Elf64_Rela))));
      const auto entry = fields.Read<Elf64_Rela>();
      if (!fields.ok()) break;
      const auto index = static_cast<int>(GELF_R_SYM(entry.r_info));
      if (index == 0 && name == ".rela.dyn") continue;
      const auto slot = names.find(entry.r_offset);
      if (slot == names.end()) continue;
      --missing;
      if (GElf_Sym symbol{}; index != 0 && imports.Get(index, symbol)) {
        slot->second = imports.Name(symbol);
      } else if (const Function* resolver =
                     FindRange(functions, static_cast<std::uint64_t>(entry.r_addend))) {
        slot->second = resolver->name;
      }
    }
  }
  return names;
}

}  // namespace

ElfSymbols::ElfSymbols(const ElfFile& program, const ElfFile& names)
    : functions_(ReadFunctions(names, ".symtab")) {
  if (functions_.empty()) functions_ = ReadFunctions(program, ".dynsym");
  AddPltStubs(program);
}

void ElfSymbols::AddPltStubs(const ElfFile& program) {
  const std::scoped_lock lock(program.mutex());
  const std::vector<PltStub> stubs = FindPltStubs(program);
  const auto targets = SlotNames(program, stubs, functions_);
  for (const PltStub& stub : stubs) {
    const std::string_view target = targets.at(stub.slot);
    if (target.empty()) continue;
    stubs_.push_back(
        {stub.start, stub.end, stub_names_.emplace_back(target).append("@plt").c_str()});
  }
  stubs_ = FlattenRanges(std::move(stubs_));
}

const Function* ElfSymbols::Find(std::uint64_t address) const {
  const Function* const stub = FindRange(stubs_, address);
  return stub != nullptr ? stub : FindRange(functions_, address);
}

SymbolTable ElfSymbols::ToTable() const {
  std::vector<Symbol> symbols;
  for (const std::vector<Function>* list : {&functions_, &stubs_}) {
    for (const Function& function : *list)
      symbols.push_back({function.start, function.end, function.name});
  }
  return SymbolTable(std::move(symbols));
}

std::optional<std::uint64_t> FindElfSymbol(const ElfFile& file, std::string_view name) {
  const std::scoped_lock lock(file.mutex());
  for (const std::string_view section : {".symtab", ".dynsym"}) {
    const SymbolSection table(file, section);
    GElf_Sym entry{};
    for (int i = 0; table.Get(i, entry); ++i) {
      if (entry.st_shndx != SHN_UNDEF && table.Name(entry) == name) {
        return entry.st_value;
      }
    }
  }
  return std::nullopt;
}

std::optional<Symbol> FindElfVariable(const ElfFile& file, std::uint64_t address) {
  const std::scoped_lock lock(file.mutex());
  for (const std::string_view section : {".symtab", ".dynsym"}) {
    const SymbolSection table(file, section);
    GElf_Sym entry{};
    for (int i = 0; table.Get(i, entry); ++i) {
      if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT && address - entry.st_value < entry.st_size) {
        return Symbol{entry.st_value, entry.st_value + entry.st_size, table.Name(entry)};
      }
    }
  }
  return std::nullopt;
}

Exports FindElfExports(const ElfFile& file, std::string_view name) {
  const std::scoped_lock lock(file.mutex());
  const SymbolSection table(file, ".dynsym");
  Exports exports;
  GElf_Sym entry{};
  for (int i = 0; table.Get(i, entry); ++i) {
    if (entry.st_shndx == SHN_UNDEF || table.Name(entry) != name) continue;
    const bool chosen_later = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC;
    exports.push_back(chosen_later ? std::nullopt : std::optional(entry.st_value));
  }
  return exports;
}

std::vector<std::string_view> FindNeededLibraries(const ElfFile& file) {
  const std::scoped_lock lock(file.mutex());
  const ElfFile::Section* const section = file.FindSection(".dynamic");
  if (section == nullptr || section->header.sh_link >= file.sections().size()) return {};
  const std::string_view strings = file.Contents(file.sections()[section->header.sh_link]);
  Elf_Data* const data = file.Data(*section);
  std::vector<std::string_view> names;
  GElf_Dyn entry{};
  for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) {
    const std::uint64_t at = entry.d_un.d_val;  // NOLINT(*-union-access)
    if (entry.d_tag == DT_NEEDED && at < strings.size()) {
      names.push_back(CString(AsBytes(strings.substr(at))));
    }
  }
  return names;
}

}  // namespace fg
