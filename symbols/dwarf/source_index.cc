#include "symbols/dwarf/source_index.h"

#include <dwarf.h>

#include <utility>

#include "symbols/dwarf/described_calls.h"
#include "symbols/dwarf/dwarf_names.h"
#include "symbols/dwarf/languages.h"
#include "symbols/ranges.h"

namespace fg {
namespace {

std::uint32_t LineAttribute(Dwarf_Die die, unsigned attribute) {
  return static_cast<std::uint32_t>(NumberAttribute(die, attribute).value_or(0));
}

// C++ compilers define methods outside their class, unless it is local to a
// function. Passing over the other classes skips most of a unit.
bool MayHoldCode(int tag, bool skip_types) {
  switch (tag) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
      return true;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
      return !skip_types;
    default:
      return false;
  }
}

}  // namespace

SourceIndex::SourceIndex(const DwarfFile& dwarf) : dwarf_(dwarf) {
  const std::scoped_lock lock(dwarf_.mutex());
  // The units' own ranges are used, as Clang writes no .debug_aranges.
  Dwarf_CU* handle = nullptr;
  Dwarf_Die die;
  while (dwarf_get_units(dwarf_.handle(), handle, &handle, nullptr, nullptr, &die, nullptr) == 0) {
    if (die.addr != nullptr && AddRanges(die, units_.size(), unit_ranges_)) {
      units_.emplace_back().lines = die;
    }
  }
  unit_ranges_ = FlattenRanges(std::move(unit_ranges_));
}

bool SourceIndex::AddRanges(Dwarf_Die die, std::size_t index, std::vector<Range>& ranges) {
  const std::size_t before = ranges.size();
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    // Linkers move the code that they discard to address 0 or 1.
    if (start > 1) ranges.push_back({start, end, index});
  }
  return ranges.size() != before;
}

void SourceIndex::Index(Unit& unit) {
  unit.indexed = true;
  std::uint8_t type = 0;
  if (dwarf_cu_info(unit.lines.cu, nullptr, &type, nullptr, &unit.entries, nullptr, nullptr,
                    nullptr) != 0 ||
      type != DW_UT_skeleton || unit.entries.addr == nullptr) {
    unit.entries = unit.lines;
  } else {
    DetachFromFile(unit.entries.cu);
  }

  struct Parent {
    Dwarf_Die die;
    std::size_t scope;
    bool skip_types;
  };
  std::vector<Parent> pending = {{unit.entries, kNoScope, IsCpp(LanguageOf(unit.entries))}};
  while (!pending.empty()) {
    Parent parent = pending.back();
    pending.pop_back();
    Dwarf_Die die;
    for (int status = dwarf_child(&parent.die, &die); status == 0;
         status = dwarf_siblingof(&die, &die)) {
      const int tag = dwarf_tag(&die);
      if (!MayHoldCode(tag, parent.skip_types)) continue;
      const bool function = tag == DW_TAG_subprogram;
      std::size_t scope = function ? kNoScope : parent.scope;
      if ((function || (tag == DW_TAG_inlined_subroutine && scope != kNoScope)) &&
          AddRanges(die, unit.scopes.size(), unit.innermost)) {
        unit.scopes.push_back({die, scope, std::nullopt});
        scope = unit.scopes.size() - 1;
      }
      if (dwarf_haschildren(&die) > 0) {
        pending.push_back({die, scope, parent.skip_types && !function});
      }
    }
  }
  // Inlined calls were added after their callers, so they win.
  unit.innermost = FlattenRanges(std::move(unit.innermost));
}

std::string_view SourceIndex::Keep(std::string text) {
  return *strings_.insert(std::move(text)).first;
}

SourceFrame SourceIndex::Describe(Scope& scope) {
  if (scope.described) return *scope.described;
  Dwarf_Die origin = scope.die;
  Dwarf_Attribute link;
  if (dwarf_attr(&scope.die, DW_AT_abstract_origin, &link) != nullptr) {
    dwarf_formref_die(&link, &origin);
  }
  const auto [function, added] = functions_.try_emplace(origin.addr);
  if (added) {
    function->second.name = Keep(FunctionName(origin));
    function->second.file = Keep(FileAttribute(origin, DW_AT_decl_file));
    function->second.start_line = LineAttribute(origin, DW_AT_decl_line);
    function->second.language = LanguageOf(origin);
  }
  SourceFrame frame = function->second;
  frame.inlined = scope.caller != kNoScope;
  if (frame.inlined) {
    frame.line_file = Keep(FileAttribute(scope.die, DW_AT_call_file));
    frame.line = LineAttribute(scope.die, DW_AT_call_line);
  }
  scope.described = frame;
  return frame;
}

SourceFrame SourceIndex::LineAt(Unit& unit, std::uint64_t address) {
  SourceFrame position;
  Dwarf_Line* const row = dwarf_getsrc_die(&unit.lines, address);
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0) return position;
  const char* const path = dwarf_linesrc(row, nullptr, nullptr);
  const auto [file, added] = line_files_.try_emplace(path);
  if (added) file->second = Keep(SourcePath(unit.lines, path));
  position.line_file = file->second;
  position.line = static_cast<std::uint32_t>(line);
  return position;
}

std::vector<SourceFrame> SourceIndex::Find(std::uint64_t address) {
  const Range* const in_unit = FindRange(unit_ranges_, address);
  if (in_unit == nullptr) return {};
  const std::scoped_lock lock(dwarf_.mutex());
  Unit& unit = units_[in_unit->index];
  if (!unit.indexed) Index(unit);

  SourceFrame position = LineAt(unit, address);
  const Range* const in_scope = FindRange(unit.innermost, address);
  if (in_scope == nullptr) return {position};
  std::vector<SourceFrame> frames;
  for (std::size_t i = in_scope->index; i != kNoScope; i = unit.scopes[i].caller) {
    // A function is at the line where the one inside it was called.
    SourceFrame frame = Describe(unit.scopes[i]);
    std::swap(frame.line_file, position.line_file);
    std::swap(frame.line, position.line);
    frames.push_back(frame);
  }
  return frames;
}

const DescribedCalls* SourceIndex::CallsIn(std::uint64_t address) {
  const Range* const in_unit = FindRange(unit_ranges_, address);
  if (in_unit == nullptr) return nullptr;
  const std::scoped_lock lock(dwarf_.mutex());
  Unit& unit = units_[in_unit->index];
  if (!unit.indexed) Index(unit);
  const Range* const in_scope = FindRange(unit.innermost, address);
  if (in_scope == nullptr) return nullptr;
  const Scope* function = &unit.scopes[in_scope->index];
  while (function->caller != kNoScope) function = &unit.scopes[function->caller];
  const auto [calls, added] = calls_.try_emplace(function->die.addr);
  if (added) calls->second = ReadDescribedCalls(function->die);
  return &calls->second;
}

}  // namespace fg
