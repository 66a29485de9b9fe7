#pragma once

#include <dwarf.h>

namespace fg {

// Values of DW_AT_language that are newer than the oldest dwarf.h that we build with.
inline constexpr int kDwarfCpp17 = 0x2a;
inline constexpr int kDwarfCpp20 = 0x2b;
inline constexpr int kDwarfC17 = 0x2c;
inline constexpr int kDwarfCpp23 = 0x3a;

inline bool IsCpp(int language) {
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
         language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
         language == kDwarfCpp17 || language == kDwarfCpp20 || language == kDwarfCpp23;
}

}  // namespace fg
