#include "base/cpu.h"

#include <cstdlib>

namespace fg {

bool UseVectors() {
  static const bool usable =
#ifdef FG_AVX2
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
      __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt") &&
#endif
      std::getenv("FGKIT_PORTABLE") == nullptr;
  return usable;
}

}  // namespace fg
