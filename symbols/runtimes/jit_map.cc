#include "symbols/runtimes/jit_map.h"

#include <memory>
#include <utility>
#include <vector>

#include "base/text.h"

namespace fg {

SymbolTable ParseJitMap(std::string text) {
  const auto storage = std::make_shared<const std::string>(std::move(text));
  std::vector<Symbol> symbols;
  for (std::string_view rest = *storage; !rest.empty();) {
    std::string_view line = TakeLine(rest);
    const auto start = ParseHex(TakeWord(line));
    const auto size = ParseHex(TakeWord(line));
    line = TrimLeft(line);
    if (start && size && !line.empty()) {
      symbols.push_back({*start, *start + *size, line});
    }
  }
  return SymbolTable(std::move(symbols), storage);
}

}  // namespace fg
