#include "parsers/perf_script/line_cache.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/chunk_pipeline.h"
#include "base/cpu.h"

#ifdef FG_AVX2
#include <immintrin.h>
#endif

namespace fg::perf_script {
namespace {

constexpr std::size_t kFewestBuckets = 256;

std::uint64_t HashPortable(std::string_view line) { return XXH3_64bits(line.data(), line.size()); }

#ifdef FG_AVX2
constexpr std::size_t kStripeBytes = 128;
static_assert(kChunkPadding >= kStripeBytes);

/// A stripe's worth of keys, then one vector that changes them for the next stripe.
constexpr auto kKeys = [] {
  std::array<std::uint64_t, kStripeBytes / 8 + 4> keys{};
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
  std::array<std::uint8_t, 2 * kStripeBytes> bytes{};
  std::fill_n(bytes.begin(), kStripeBytes, 0xFF);
  return bytes;
}();

FG_AVX2 inline __m256i LoadVector(const void* bytes) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(bytes));
}

std::uint64_t FoldProduct(std::uint64_t a, std::uint64_t b) {
  const __uint128_t product = __uint128_t{a} * b;
  return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
}

/// Sums keyed products, as XXH3 does for long inputs. For short ones XXH3 branches on their length,
/// which no CPU predicts here.
FG_AVX2 inline std::uint64_t HashAvx2(std::string_view line) {
  __m256i products = _mm256_setzero_si256();
  __m256i words = products;
  __m256i turn = products;
  for (std::size_t done = 0;; done += kStripeBytes) {
    const std::size_t left = line.size() - done;
    const std::uint8_t* const window = &kWindows[kStripeBytes - std::min(left, kStripeBytes)];
#pragma GCC unroll 4
    for (std::size_t at = 0; at < kStripeBytes; at += sizeof(__m256i)) {
      const __m256i bytes = LoadVector(line.data() + done + at) & LoadVector(window + at);
      const __m256i keyed = bytes ^ LoadVector(&kKeys[at / 8]) ^ turn;
      products = _mm256_add_epi64(products, _mm256_mul_epu32(keyed, _mm256_srli_epi64(keyed, 32)));
      words = _mm256_add_epi64(words, bytes);
    }
    if (left <= kStripeBytes) break;
    turn = _mm256_add_epi64(turn, LoadVector(&kKeys[kStripeBytes / 8]));
  }
  constexpr int kSwapNeighbours = 0b01'00'11'10;
  const __m256i sums = _mm256_add_epi64(products, _mm256_shuffle_epi32(words, kSwapNeighbours));
  return FoldProduct(sums[0], sums[1]) + FoldProduct(sums[2], sums[3] + line.size());
}
#endif

/// Hashes a batch, and starts fetching each line's bucket.
template <std::uint64_t (*Hash)(std::string_view)>
[[gnu::always_inline]] inline void HashAll(const LineBatches& lines, std::uint64_t* hashes,
                                           const char* buckets, int shift) {
  constexpr std::size_t kBucketBytes = 64;
  for (std::size_t i = 0, count = lines.size(); i < count; ++i) {
    const std::uint64_t hash = Hash(lines[i]) | 1;
    hashes[i] = hash;
    __builtin_prefetch(buckets + (hash >> shift) * kBucketBytes);
  }
}

#ifdef FG_AVX2
[[gnu::flatten]] FG_AVX2 void HashAllAvx2(const LineBatches& lines, std::uint64_t* hashes,
                                          const char* buckets, int shift) {
  HashAll<HashAvx2>(lines, hashes, buckets, shift);
}
#endif

}  // namespace

LineCache::LineCache(std::size_t most_bytes)
    : buckets_(kFewestBuckets),
      shift_(64 - std::countr_zero(kFewestBuckets)),
      most_buckets_(most_bytes / sizeof(Bucket)) {}

ParsedFrame LineCache::Find(std::size_t line) const {
  const std::uint64_t hash = hashes_[line];
  const Bucket& bucket = buckets_[HomeOf(hash)];
  const auto is_at = [&](std::size_t way) { return std::size_t{bucket.hashes[way] == hash}; };
  const std::size_t way = is_at(1) + 2 * is_at(2) + 3 * is_at(3);
  // No branch, for the same reason. All zeros are a frame that is not known.
  return std::bit_cast<ParsedFrame>(std::bit_cast<std::uint64_t>(bucket.frames[way]) & -is_at(way));
}

[[gnu::flatten]] void LineCache::FindAll(const LineBatches& lines, std::span<ParsedFrame> found) {
  auto* hash_all = HashAll<HashPortable>;
#ifdef FG_AVX2
  if (UseVectors()) hash_all = HashAllAvx2;
#endif
  hash_all(lines, hashes_.data(), reinterpret_cast<const char*>(buckets_.data()), shift_);
  for (std::size_t i = 0, count = lines.size(); i < count; ++i) found[i] = Find(i);
}

void LineCache::Add(std::size_t line, ParsedFrame frame) {
  if (++added_ > buckets_.size() * kWays * 5 / 8 && buckets_.size() * 2 <= most_buckets_) Grow();
  Insert(hashes_[line], frame);
}

void LineCache::Insert(std::uint64_t hash, ParsedFrame frame) {
  Bucket& bucket = buckets_[HomeOf(hash)];
  for (std::size_t way = 0; way < kWays; ++way) {
    std::swap(bucket.hashes[way], hash);
    std::swap(bucket.frames[way], frame);
  }
}

void LineCache::Grow() {
  const std::vector<Bucket> old = std::exchange(buckets_, std::vector<Bucket>(buckets_.size() * 2));
  --shift_;
  for (const Bucket& bucket : old) {
    for (std::size_t way = kWays; way-- > 0;) {
      if (bucket.hashes[way] != 0) Insert(bucket.hashes[way], bucket.frames[way]);
    }
  }
}

}  // namespace fg::perf_script
