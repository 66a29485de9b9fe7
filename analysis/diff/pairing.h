#pragma once

#include <map>
#include <span>

#include "analysis/diff/named_functions.h"

namespace fg {

struct Pairing {
  /// For each symbol before the change, the one that it became, or kNoSymbol. No symbol is the
  /// partner of two.
  Table<SymbolId, SymbolId> partners;

  /// A symbol with no partner that the other side cannot tell from a sibling, and that sibling.
  std::map<SymbolId, SymbolId> joins;
};

/// Equal symbols pair up, then those of one name family. Where a family leaves a choice, as between
/// gcc's `{lambda()#1}` and clang's `$_1` or `$_2`, callers and callees decide. Names that differ
/// in their lines pair in the order of those.
Pairing PairSymbols(std::span<const Run> runs, const Symbols& symbols, const DiffOptions& options);

}  // namespace fg
