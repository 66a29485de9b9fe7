#pragma once

#include <string>

#include "symbols/elf/symbol_table.h"

namespace fg {

/// Reads a perf-PID.map file, whose lines are "START SIZE name" in hex. Code compiled later
/// replaces what was at its addresses before.
SymbolTable ParseJitMap(std::string text);

}  // namespace fg
