#include "parsers/callgrind/one_cost_lines.h"

#include <array>
#include <bit>

#include "base/cpu.h"

#ifdef FG_AVX2
#include <immintrin.h>
#endif

namespace fg::callgrind {

#ifdef FG_AVX2
namespace {

/// A bit for each byte of a window.
using Mask = std::uint64_t;

constexpr std::ptrdiff_t kWindowBytes = 64;

/// Lines differ too much in length for any branch on one to be predicted. So all that fit in 64
/// bytes are checked and summed at once, by arithmetic on masks.
class Avx2Window {
 public:
  FG_AVX2 explicit Avx2Window(const char* at)
      : low_(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(at))),
        high_(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(at + kWindowBytes / 2))) {}

  FG_AVX2 Mask Equal(char c) const {
    const __m256i wanted = _mm256_set1_epi8(c);
    return TopBits(_mm256_cmpeq_epi8(low_, wanted), _mm256_cmpeq_epi8(high_, wanted));
  }

  /// Leaves out what is not ASCII.
  FG_AVX2 Mask Above(char c) const {
    const __m256i bound = _mm256_set1_epi8(c);
    return TopBits(_mm256_cmpgt_epi8(low_, bound), _mm256_cmpgt_epi8(high_, bound));
  }

  FG_AVX2 Mask WithBit(int bit) const {
    return TopBits(_mm256_slli_epi16(low_, 7 - bit), _mm256_slli_epi16(high_, 7 - bit));
  }

 private:
  FG_AVX2 static Mask TopBits(__m256i low, __m256i high) {
    return Mask{static_cast<std::uint32_t>(_mm256_movemask_epi8(high))} << 32 |
           static_cast<std::uint32_t>(_mm256_movemask_epi8(low));
  }

  __m256i low_;
  __m256i high_;
};

/// The same for any x86-64.
class Sse2Window {
 public:
  explicit Sse2Window(const char* at) : parts_(reinterpret_cast<const __m128i*>(at)) {}

  Mask Equal(char c) const {
    return TopBits([c](__m128i part) { return _mm_cmpeq_epi8(part, _mm_set1_epi8(c)); });
  }
  Mask Above(char c) const {
    return TopBits([c](__m128i part) { return _mm_cmpgt_epi8(part, _mm_set1_epi8(c)); });
  }
  Mask WithBit(int bit) const {
    return TopBits([bit](__m128i part) { return _mm_slli_epi16(part, 7 - bit); });
  }

 private:
  template <typename Test>
  Mask TopBits(Test test) const {
    const auto of = [&](int i) {
      return static_cast<Mask>(_mm_movemask_epi8(test(_mm_loadu_si128(parts_ + i)))) << 16 * i;
    };
    return of(0) | of(1) | of(2) | of(3);
  }

  const __m128i* parts_;
};

/// Moves each cursor past the run that it is in, as a carry would.
Mask Past(Mask cursors, Mask run) { return (cursors + run) & ~run; }

/// Of each run. Sums of longer numbers might overflow.
Mask TwelfthAndLater(Mask runs) {
  for (const int shift : {1, 2, 4, 4}) runs &= runs << shift;
  return runs;
}

/// Those of `starts` where a line is a jump.
Mask JumpsAmong(Mask starts, const char* at) {
  Mask jumps = 0;
  for (int i = 0; i < 2; ++i) {  // A third in one window is rare, and is left.
    const Mask first = starts & -starts;
    jumps |= first & -static_cast<Mask>(IsJump(at + std::countr_zero(starts)));
    starts ^= first;
  }
  return jumps;
}

/// The sum of the numbers that end just before `ends`, place by place.
template <typename Window>
std::int64_t SumBefore(Mask ends, Mask digits, const Window& window) {
  const std::array<Mask, 4> bits = {window.WithBit(0), window.WithBit(1), window.WithBit(2),
                                    window.WithBit(3)};
  std::int64_t sum = 0;
  std::int64_t worth = 1;
  for (Mask place = ends >> 1 & digits; place != 0; place = place >> 1 & digits, worth *= 10) {
    sum += worth * (std::popcount(place & bits[0]) + 2 * std::popcount(place & bits[1]) +
                    4 * std::popcount(place & bits[2]) + 8 * std::popcount(place & bits[3]));
  }
  return sum;
}

template <typename Window>
const char* SumWindows(const char* at, const char* end, std::size_t positions, std::int64_t& sum,
                       std::uint32_t& lines) {
  for (Mask faults = 0; faults == 0 && at != end;) {
    const Window window(at);
    const Mask ends = window.Equal('\n');
    const Mask spaces = window.Equal(' ');
    const Mask words = window.Above(' ');
    const Mask digits = window.Above('0' - 1) & ~window.Above('9');
    const Mask openers = digits | window.Equal('+') | window.Equal('-') | window.Equal('*');
    const Mask starts = ends << 1 | 1;
    const Mask jumps = JumpsAmong(starts & window.Equal('j'), at);

    Mask cursors = starts & ~jumps;
    for (std::size_t i = 0; i < positions; ++i) {
      faults |= cursors & ~openers;
      cursors = Past(cursors, words);
      faults |= cursors & ~spaces;
      cursors <<= 1;
    }
    const Mask cost_ends = Past(cursors, digits);
    faults |= cost_ends & (~ends | TwelfthAndLater(digits) << 1);
    if (end - at < kWindowBytes) faults |= Mask{1} << (end - at);

    const Mask taken = ends & (faults - 1) & ~faults;
    if (taken == 0) break;
    sum += SumBefore(taken & cost_ends, digits, window);
    lines += std::popcount(taken);
    at += std::bit_width(taken);
  }
  return at;
}

[[gnu::flatten]] FG_AVX2 const char* SumWithAvx2(const char* at, const char* end,
                                                 std::size_t positions, std::int64_t& sum,
                                                 std::uint32_t& lines) {
  return SumWindows<Avx2Window>(at, end, positions, sum, lines);
}

[[gnu::flatten]] const char* SumWithSse2(const char* at, const char* end, std::size_t positions,
                                         std::int64_t& sum, std::uint32_t& lines) {
  return SumWindows<Sse2Window>(at, end, positions, sum, lines);
}

}  // namespace

const char* SumOneCostLines(const char* at, const char* end, std::size_t positions,
                            std::int64_t& sum, std::uint32_t& lines) {
  static const auto kSum = UsableVectors() != Vectors::kNone ? SumWithAvx2 : SumWithSse2;
  return kSum(at, end, positions, sum, lines);
}

#else

const char* SumOneCostLines(const char* at, const char*, std::size_t, std::int64_t&,
                            std::uint32_t&) {
  return at;
}

#endif

}  // namespace fg::callgrind
