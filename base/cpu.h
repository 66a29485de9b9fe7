#pragma once

namespace fg {

enum class Vectors {
  kNone,
  kUsual,    ///< Code for FG_AVX2 or FG_NEON may run.
  kWithAes,  ///< And for FG_VAES.
};

/// What this processor has. Setting FGKIT_PORTABLE in the environment makes it kNone.
Vectors UsableVectors();

}  // namespace fg

#if defined(__x86_64__)
/// Lets one function use these instructions, while the program as a whole runs on any x86-64.
#define FG_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define FG_VAES __attribute__((target("avx2,bmi,bmi2,popcnt,aes,vaes")))
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define FG_NEON
#endif
