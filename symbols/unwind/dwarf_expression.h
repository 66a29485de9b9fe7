#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "symbols/unwind/registers.h"
#include "symbols/unwind/unwinder.h"

namespace fg {

/// One operation, as libdw decodes it.
struct DwarfOperation {
  std::uint8_t code = 0;
  std::uint64_t first = 0;
  std::uint64_t second = 0;
  std::uint64_t position = 0;  ///< In the encoded expression; branches use it.
  bool operator==(const DwarfOperation&) const = default;
};

using DwarfExpression = std::vector<DwarfOperation>;

/// Runs an expression from call frame information, as found in PLT stubs,
/// signal trampolines and functions that realign their stack. Nothing if it
/// needs an unknown register, unreadable memory or an unsupported operation.
std::optional<std::uint64_t> Evaluate(const DwarfExpression& expression, const Registers& registers,
                                      const StackMemory& memory, std::uint64_t cfa);

}  // namespace fg
