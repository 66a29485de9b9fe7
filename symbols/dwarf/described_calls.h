#pragma once

#include <elfutils/libdw.h>

#include "symbols/object_file.h"

namespace fg {

/// The call sites of a function and of what is inlined into it, from DWARF 5 or its GNU forerunner.
DescribedCalls ReadDescribedCalls(Dwarf_Die function);

}  // namespace fg
