#include "symbols/dwarf/dwarf_names.h"

#include <dwarf.h>

#include <filesystem>
#include <string_view>

#include "symbols/dwarf/languages.h"

namespace fg {
namespace {

const char* StringAttribute(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

// The entry that stands inside the function's namespace or class.
Dwarf_Die Declaration(Dwarf_Die die) {
  constexpr int kLongestChain = 16;  // Damaged DWARF can loop.
  for (int i = 0; i < kLongestChain; ++i) {
    Dwarf_Attribute link;
    Dwarf_Die target;
    if ((dwarf_attr(&die, DW_AT_abstract_origin, &link) == nullptr &&
         dwarf_attr(&die, DW_AT_specification, &link) == nullptr) ||
        dwarf_formref_die(&link, &target) == nullptr) {
      break;
    }
    die = target;
  }
  return die;
}

std::string_view ScopeName(Dwarf_Die scope) {
  const char* const name = dwarf_diename(&scope);
  if (name != nullptr) return name;
  switch (dwarf_tag(&scope)) {
    case DW_TAG_namespace:
      return "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
      return "{lambda}";
    default:
      return {};
  }
}

// Entries do not point to their parents, but they are stored in preorder: at
// each level, the ancestor is the last child that begins before the target.
std::string Qualifier(Dwarf_Die unit, Dwarf_Die target) {
  const Dwarf_Off wanted = dwarf_dieoffset(&target);
  std::string qualifier;
  Dwarf_Die scope = unit;
  for (Dwarf_Die next; dwarf_child(&scope, &next) == 0;) {
    do {
      scope = next;
    } while (dwarf_siblingof(&scope, &next) == 0 && dwarf_dieoffset(&next) <= wanted);
    if (dwarf_dieoffset(&scope) >= wanted) break;
    if (const std::string_view name = ScopeName(scope); !name.empty()) {
      qualifier.append(name).append("::");
    }
  }
  return qualifier;
}

}  // namespace

std::optional<std::uint64_t> NumberAttribute(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&die, attribute, &found), &value) != 0) {
    return std::nullopt;
  }
  return value;
}

// dwarf_decl_file rejects file 0, which in DWARF 5 is the unit's own source.
std::string FileAttribute(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  Dwarf_Half version = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&die, attribute, &found), &index) != 0 ||
      dwarf_cu_die(found.cu, &unit, &version, nullptr, nullptr, nullptr, nullptr, nullptr) ==
          nullptr ||
      (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return {};
  }
  return SourcePath(unit, dwarf_filesrc(files, index, nullptr, nullptr));
}

std::string SourcePath(Dwarf_Die unit, const char* path) {
  if (path == nullptr) return {};
  std::filesystem::path full = path;
  const char* const directory = StringAttribute(unit, DW_AT_comp_dir);
  if (directory != nullptr && !full.native().starts_with(std::string(directory) + '/')) {
    full = directory / full;
  }
  return full.lexically_normal().string();
}

int LanguageOf(Dwarf_Die die) {
  Dwarf_Die unit;
  return dwarf_diecu(&die, &unit, nullptr, nullptr) != nullptr ? dwarf_srclang(&unit) : 0;
}

std::string_view SymbolName(Dwarf_Die die) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (const char* name = StringAttribute(die, attribute)) return name;
  }
  return {};
}

std::string FunctionName(Dwarf_Die die) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    if (const char* name = StringAttribute(die, attribute)) return name;
  }
  const char* const name = dwarf_diename(&die);
  if (name == nullptr) return {};
  Dwarf_Die declaration = Declaration(die);
  Dwarf_Die unit;
  if (dwarf_diecu(&declaration, &unit, nullptr, nullptr) == nullptr || !IsCpp(LanguageOf(unit))) {
    return name;
  }
  return Qualifier(unit, declaration) + name;
}

}  // namespace fg
