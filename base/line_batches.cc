#include "base/line_batches.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <utility>

#ifdef FG_AVX2
#include <immintrin.h>
#endif
#ifdef FG_NEON
#include <arm_neon.h>
#endif

namespace fg {
namespace {

using Batch = LineBatches::Batch;
constexpr std::size_t kMostLines = LineBatches::kMostLines;

// Both of these go on from the batch's first start.

void SplitPortable(std::string_view text, Batch& batch) {
  for (std::size_t at = batch.starts[0]; at < text.size() && batch.size < kMostLines;) {
    batch.starts[++batch.size] = at = text.find('\n', at) + 1;
  }
}

#ifdef FG_NEON
/// A bit for each of 64 bytes, the first in the lowest. NEON cannot gather one bit from each byte.
/// But the load deals neighbouring bytes to four vectors, so shifts can put their bits side by
/// side.
inline std::uint64_t LineFeedsNeon(const char* block) {
  const uint8x16x4_t bytes = vld4q_u8(reinterpret_cast<const std::uint8_t*>(block));
  const auto feeds = [&](int vector) { return vceqq_u8(bytes.val[vector], vdupq_n_u8('\n')); };
  const uint8x16_t four =
      vsriq_n_u8(vsriq_n_u8(feeds(3), feeds(2), 1), vsriq_n_u8(feeds(1), feeds(0), 1), 2);
  const uint8x8_t bits = vshrn_n_u16(vreinterpretq_u16_u8(vsriq_n_u8(four, four, 4)), 4);
  return vget_lane_u64(vreinterpret_u64_u8(bits), 0);
}

void SplitNeon(std::string_view text, Batch& batch) {
  constexpr std::size_t kBlockBytes = 64;  // One more may add a line for each.
  std::uint32_t* const first = &batch.starts[1];
  std::uint32_t* end = first;
  for (std::size_t at = batch.starts[0]; at < text.size() && end < first + kMostLines - kBlockBytes;
       at += kBlockBytes) {
    std::uint64_t feeds = LineFeedsNeon(text.data() + at);
    std::uint32_t* next = std::exchange(end, end + std::popcount(feeds));
    // Few blocks have more than two. Writing two regardless saves a branch that no CPU predicts.
    do {
#pragma GCC unroll 2
      for (int i = 0; i < 2; ++i) {
        *next++ = at + 1 + std::countr_zero(feeds);
        feeds &= feeds - 1;
      }
    } while (feeds != 0);
  }
  while (end != first && end[-1] > text.size()) --end;  // Those in the padding.
  batch.size = end - first;
}
#endif

#ifdef FG_AVX2
constexpr std::size_t kStripeBytes = LineBatches::kPaddingBytes;
constexpr std::size_t kStripeVectors = kStripeBytes / sizeof(__m256i);

struct Stripe {
  __m256i vectors[kStripeVectors];
};

constexpr auto kKeys = [] {
  std::array<std::uint64_t, kStripeBytes / 8> keys{};
  std::uint64_t state = 0;
  for (std::uint64_t& key : keys) {  // SplitMix64
    key = state += 0x9E3779B97F4A7C15;
    key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9;
    key = (key ^ key >> 27) * 0x94D049BB133111EB;
    key ^= key >> 31;
  }
  return keys;
}();

/// Any window into this keeps the first so many bytes of a stripe.
constexpr auto kWindows = [] {
  std::array<std::uint8_t, 2 * kStripeBytes + 1> bytes{};
  std::fill_n(bytes.begin(), kStripeBytes + 1, 0xFF);
  return bytes;
}();

FG_AVX2 inline __m256i VectorAt(const void* bytes, std::size_t index) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(bytes) + index);
}

inline std::uint64_t FoldProduct(std::uint64_t a, std::uint64_t b) {
  const __uint128_t product = __uint128_t{a} * b;
  return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
}

/// Sums keyed products, as XXH3 does for long inputs. For short ones XXH3 branches on their length,
/// which no CPU predicts here.
FG_AVX2 inline std::uint64_t HashByProducts(const Stripe& stripe) {
  __m256i products = _mm256_setzero_si256();
  __m256i words = products;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < kStripeVectors; ++i) {
    const __m256i keyed = stripe.vectors[i] ^ VectorAt(kKeys.data(), i);
    products = _mm256_add_epi64(products, _mm256_mul_epu32(keyed, _mm256_srli_epi64(keyed, 32)));
    words = _mm256_add_epi64(words, stripe.vectors[i]);
  }
  constexpr int kSwapNeighbours = 0b01'00'11'10;
  const __m256i sums = _mm256_add_epi64(products, _mm256_shuffle_epi32(words, kSwapNeighbours));
  return FoldProduct(sums[0], sums[1]) + FoldProduct(sums[2], sums[3]);
}

/// Two rounds of AES spread a change over all of its sixteen bytes, which text does not then undo.
/// After a third, any half of them tells it. The keys tell the parts of the stripe apart.
FG_VAES inline std::uint64_t HashByAes(const Stripe& stripe) {
  __m256i sum = _mm256_setzero_si256();
#pragma GCC unroll 2
  for (std::size_t i = 0; i < kStripeVectors; i += 2) {
    const __m256i key = VectorAt(kKeys.data(), i);
    __m256i state = _mm256_aesenc_epi128(stripe.vectors[i], key);
    state = _mm256_aesenc_epi128(state, stripe.vectors[i + 1]);
    state = _mm256_aesenc_epi128(_mm256_aesenc_epi128(state, key), key);
    sum = _mm256_aesenc_epi128(state, sum);
  }
  return (_mm256_castsi256_si128(sum) ^ _mm256_extracti128_si256(sum, 1))[0];
}

FG_AVX2 inline std::uint64_t LineFeedsIn(const __m256i* two) {
  const __m256i feed = _mm256_set1_epi8('\n');
  const std::uint32_t low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(two[0], feed));
  const std::uint64_t high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(two[1], feed));
  return high << 32 | low;
}

using StripeHash = std::uint64_t (*)(const Stripe&);

/// Hashes up to a line feed, or a whole stripe if there is none. Sets `size` to how far that is.
template <StripeHash Hash>
FG_AVX2 inline std::uint64_t HashStripe(const char* at, std::size_t& size) {
  Stripe stripe;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < kStripeVectors; ++i) stripe.vectors[i] = VectorAt(at, i);
  const std::uint64_t early = _tzcnt_u64(LineFeedsIn(&stripe.vectors[0]));
  size = early + (_tzcnt_u64(LineFeedsIn(&stripe.vectors[2])) & -(early / 64));
#pragma GCC unroll 4
  for (std::size_t i = 0; i < kStripeVectors; ++i) {
    stripe.vectors[i] &= VectorAt(&kWindows[kStripeBytes - size], i);
  }
  return Hash(stripe);
}

/// Moves `at` past a line, and returns the hash of that with its line feed.
template <StripeHash Hash>
FG_AVX2 inline std::uint64_t TakeLine(const char*& at) {
  std::size_t size = 0;
  std::uint64_t hash = HashStripe<Hash>(at, size);
  while (size == kStripeBytes) [[unlikely]] {
      hash = hash * (kKeys[0] | 1) + HashStripe<Hash>(at += kStripeBytes, size);
    }
  at += size + 1;
  return hash;
}

/// Each line starts where the last one ends, which takes the processor long to find. So it takes
/// turns with two batches, the second from `middle` on. That one is left empty if the first fills
/// before it gets there.
template <StripeHash Hash>
FG_AVX2 inline void SplitAndHash(std::string_view text, std::size_t middle,
                                 std::array<Batch, 2>& batches) {
  auto& [first, second] = batches;
  const char* const start = text.data();
  const char* one = start + first.starts[0];
  const char* other = start + (second.starts[0] = middle);
  std::size_t line = 0;
  for (; line < kMostLines && one < start + middle && other < start + text.size(); ++line) {
    first.hashes[line] = TakeLine<Hash>(one) | 1;
    second.hashes[line] = TakeLine<Hash>(other) | 1;
    first.starts[line + 1] = one - start;
    second.starts[line + 1] = other - start;
  }
  second.size = line;
  for (; line < kMostLines && one < start + middle; ++line) {
    first.hashes[line] = TakeLine<Hash>(one) | 1;
    first.starts[line + 1] = one - start;
  }
  first.size = line;
  if (one != start + middle) second.size = 0;
}

[[gnu::flatten]] FG_AVX2 void SplitAndHashAvx2(std::string_view text, std::size_t middle,
                                               std::array<Batch, 2>& batches) {
  SplitAndHash<HashByProducts>(text, middle, batches);
}

[[gnu::flatten]] FG_VAES void SplitAndHashAes(std::string_view text, std::size_t middle,
                                              std::array<Batch, 2>& batches) {
  SplitAndHash<HashByAes>(text, middle, batches);
}
#endif

}  // namespace

bool LineBatches::Next() {
  auto& [first, second] = batches_;
  batch_ = batch_ == &first && second.size != 0 ? &second : &first;
  if (batch_ == &first) {
    if (done_ == text_.size()) return false;
    first.size = 0;
    first.starts[0] = done_;
    Fill();
  }
  done_ = batch_->starts[batch_->size];
  return true;
}

void LineBatches::Fill() {
  Batch& batch = batches_[0];
#ifdef FG_AVX2
  if (vectors_ != Vectors::kNone) {
    const std::size_t middle =
        text_.find('\n', std::min(done_ + usual_bytes_, text_.size() - 1)) + 1;
    (vectors_ == Vectors::kWithAes ? SplitAndHashAes : SplitAndHashAvx2)(text_, middle, batches_);
    constexpr std::size_t kUsualLines = kMostLines / 2;
    usual_bytes_ =
        std::min((batch.starts[batch.size] - done_) / batch.size, kStripeBytes) * kUsualLines;
    return;
  }
#endif
#ifdef FG_NEON
  if (vectors_ != Vectors::kNone) SplitNeon(text_, batch);
#endif
  if (batch.size == 0) SplitPortable(text_, batch);
  for (std::size_t i = 0; i < batch.size; ++i) {
    batch.hashes[i] = XXH3_64bits((*this)[i].data(), (*this)[i].size()) | 1;
  }
}

}  // namespace fg
