#include "symbols/dwarf/optimisation.h"

#include <dwarf.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/text.h"
#include "symbols/dwarf/dwarf_file.h"
#include "symbols/dwarf/dwarf_names.h"
#include "symbols/object_file.h"

namespace fg {
namespace {

/// Clang does not record its flags, but from version 11 it describes calls only when it optimises.
std::optional<bool> HasOnlyPlainFunctions(Dwarf_Die unit) {
  std::optional<bool> verdict;
  for (std::vector<Dwarf_Die> pending = {unit}; !pending.empty();) {
    Dwarf_Die die = pending.back();
    pending.pop_back();
    for (int status = dwarf_child(&die, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
      if (dwarf_tag(&die) == DW_TAG_namespace) pending.push_back(die);
      if (dwarf_hasattr(&die, DW_AT_frame_base) == 0) continue;
      if (dwarf_hasattr(&die, DW_AT_call_all_calls) != 0 ||
          dwarf_hasattr(&die, DW_AT_GNU_all_call_sites) != 0) {
        return false;
      }
      verdict = true;
    }
  }
  return verdict;
}

/// Absent if the unit does not tell.
std::optional<bool> IsUnitUnoptimised(Dwarf_Die unit, Dwarf_Half version) {
  Dwarf_Attribute attribute;
  const char* const text = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
  std::string_view producer = text != nullptr ? text : "";
  if (producer.starts_with("GNU C") && Contains(producer, " -")) {
    bool is_plain = true;
    for (const std::string_view flag : SplitWords(producer)) {
      if (flag.starts_with("-O")) is_plain = flag == "-O0";
    }
    return is_plain;
  }
  constexpr std::string_view kClang = "clang version ";
  const std::size_t clang = producer.find(kClang);
  if (clang == std::string_view::npos || version < 4) return std::nullopt;
  producer.remove_prefix(clang + kClang.size());
  if (ParseInteger(TakeUntil(producer, '.')).value_or(0) < 11) return std::nullopt;
  return HasOnlyPlainFunctions(unit);
}

}  // namespace

bool IsUnoptimised(const ObjectFile& object, std::string_view source) {
  constexpr std::size_t kFirstFew = 9;
  const DwarfFile* const dwarf = object.dwarf();
  if (dwarf == nullptr || dwarf->handle() == nullptr) return false;
  const std::scoped_lock lock(dwarf->mutex());
  std::vector<bool> first_few;
  Dwarf_CU* handle = nullptr;
  Dwarf_Half version = 0;
  Dwarf_Die unit;
  while (dwarf_get_units(dwarf->handle(), handle, &handle, &version, nullptr, &unit, nullptr) ==
         0) {
    if (unit.addr == nullptr) continue;
    const bool is_source = !source.empty() && SourcePath(unit, dwarf_diename(&unit)) == source;
    if (!is_source && first_few.size() == kFirstFew) continue;
    const std::optional<bool> verdict = IsUnitUnoptimised(unit, version);
    if (is_source) return verdict.value_or(false);
    if (verdict) first_few.push_back(*verdict);
  }
  return 2 * std::ranges::count(first_few, true) > std::ssize(first_few);
}

bool IsSanitized(const ObjectFile& object) {
  const auto is_runtime = [](std::string_view library) {
    return Contains(library, "san.so") || library.starts_with("libclang_rt.");
  };
  return std::ranges::any_of(object.NeededLibraries(), is_runtime) ||
         object.FindSymbolValue("__sanitizer_print_stack_trace").value_or(0) != 0;
}

}  // namespace fg
