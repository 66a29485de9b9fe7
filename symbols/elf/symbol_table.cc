#include "symbols/elf/symbol_table.h"

#include <utility>

#include "symbols/ranges.h"

namespace fg {

SymbolTable::SymbolTable(std::vector<Symbol> symbols, std::shared_ptr<const void> storage)
    : symbols_(FlattenRanges(std::move(symbols))), storage_(std::move(storage)) {}

const Symbol* SymbolTable::Find(std::uint64_t address) const {
  return FindRange(symbols_, address);
}

}  // namespace fg
