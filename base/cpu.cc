#include "base/cpu.h"

#include <cstdlib>

#ifdef FG_AVX2
#include <cpuid.h>
#endif

namespace fg {

Vectors UsableVectors() {
  static const Vectors usable = [] {
    if (std::getenv("FGKIT_PORTABLE") != nullptr) return Vectors::kNone;
#ifdef FG_AVX2
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("popcnt")) {
      return Vectors::kNone;
    }
    // clang 14's builtin does not know VAES.
    [[maybe_unused]] unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    if ((ecx & bit_VAES) != 0 && __builtin_cpu_supports("aes")) return Vectors::kWithAes;
#endif
    return Vectors::kUsual;
  }();
  return usable;
}

}  // namespace fg
