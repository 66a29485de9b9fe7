#pragma once

namespace fg {

/// Whether code for FG_AVX2 or FG_NEON may run. Setting FGKIT_PORTABLE in the environment says no.
bool UseVectors();

}  // namespace fg

#if defined(__x86_64__)
/// Lets one function use these instructions, while the program as a whole runs on any x86-64.
#define FG_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define FG_NEON
#endif
