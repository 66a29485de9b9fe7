#include "base/line_batches.h"

#include <bit>
#include <utility>

#include "base/cpu.h"

#ifdef FG_AVX2
#include <immintrin.h>
#endif
#ifdef FG_NEON
#include <arm_neon.h>
#endif

namespace fg {
namespace {

constexpr std::size_t kScanBytes = 64;

/// One more block may add a line for each of its bytes.
constexpr std::size_t kEnoughLines = LineBatches::kMostLines - kScanBytes;

// All versions scan on from `at`, write the offset after each line feed, and return how many.

std::size_t FindStartsPortable(std::string_view text, std::size_t& at, std::uint32_t* starts) {
  std::size_t count = 0;
  while (at < text.size() && count < kEnoughLines) {
    at = text.find('\n', at) + 1;
    starts[count++] = at;
  }
  return count;
}

/// `LineFeedsIn` gives a bit for each of kScanBytes bytes, the first in the lowest.
template <std::uint64_t (*LineFeedsIn)(const char*)>
[[gnu::always_inline]] inline std::size_t FindStartsByBlock(std::string_view text,
                                                            std::size_t& scanned,
                                                            std::uint32_t* starts) {
  std::uint32_t* end = starts;
  std::size_t at = scanned;
  for (; at < text.size() && end < starts + kEnoughLines; at += kScanBytes) {
    std::uint64_t feeds = LineFeedsIn(text.data() + at);
    std::uint32_t* next = std::exchange(end, end + std::popcount(feeds));
    // Few blocks have more than two. Writing two regardless saves a branch that no CPU predicts.
    do {
#pragma GCC unroll 2
      for (int i = 0; i < 2; ++i) {
        // The top bit keeps GCC from adding a branch for zero.
        *next++ = at + 1 + std::countr_zero(feeds | std::uint64_t{1} << 63);
        feeds &= feeds - 1;
      }
    } while (feeds != 0);
  }
  scanned = at;
  while (end != starts && end[-1] > text.size()) --end;  // Those in the padding.
  return end - starts;
}

#ifdef FG_AVX2
FG_AVX2 inline std::uint64_t LineFeedsIn32(const char* half) {
  const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(half));
  return static_cast<std::uint32_t>(
      _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n'))));
}

FG_AVX2 inline std::uint64_t LineFeedsAvx2(const char* block) {
  return LineFeedsIn32(block) | LineFeedsIn32(block + 32) << 32;
}

[[gnu::flatten]] FG_AVX2 std::size_t FindStartsAvx2(std::string_view text, std::size_t& scanned,
                                                    std::uint32_t* starts) {
  return FindStartsByBlock<LineFeedsAvx2>(text, scanned, starts);
}
#endif

#ifdef FG_NEON
/// NEON cannot gather one bit from each byte. But the load deals neighbouring bytes to four
/// vectors, so shifts can put their bits side by side.
inline std::uint64_t LineFeedsNeon(const char* block) {
  const uint8x16x4_t bytes = vld4q_u8(reinterpret_cast<const std::uint8_t*>(block));
  const auto feeds = [&](int vector) { return vceqq_u8(bytes.val[vector], vdupq_n_u8('\n')); };
  const uint8x16_t four =
      vsriq_n_u8(vsriq_n_u8(feeds(3), feeds(2), 1), vsriq_n_u8(feeds(1), feeds(0), 1), 2);
  const uint8x8_t bits = vshrn_n_u16(vreinterpretq_u16_u8(vsriq_n_u8(four, four, 4)), 4);
  return vget_lane_u64(vreinterpret_u64_u8(bits), 0);
}
#endif

}  // namespace

bool LineBatches::Next() {
  auto* find_starts = FindStartsPortable;
#ifdef FG_AVX2
  if (UseVectors()) find_starts = FindStartsAvx2;
#endif
#ifdef FG_NEON
  if (UseVectors()) find_starts = FindStartsByBlock<LineFeedsNeon>;
#endif
  starts_[0] = starts_[size_];
  size_ = find_starts(text_, scanned_, &starts_[1]);
  return size_ != 0;
}

}  // namespace fg
