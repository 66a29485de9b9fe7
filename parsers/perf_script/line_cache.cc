#include "parsers/perf_script/line_cache.h"

#include <algorithm>
#include <bit>
#include <utility>

#ifdef FG_AVX2
#include <immintrin.h>
#endif

namespace fg::perf_script {
namespace {

constexpr std::size_t kFewestBuckets = 256;
constexpr std::size_t kLookAhead = 32;

}  // namespace

LineCache::LineCache(std::size_t most_bytes)
    : buckets_(kFewestBuckets),
      shift_(64 - std::countr_zero(kFewestBuckets)),
      most_buckets_(most_bytes / sizeof(Bucket)) {}

ParsedFrame LineCache::Find(std::uint64_t hash) const {
  const Bucket& bucket = buckets_[HomeOf(hash)];
  const auto is_at = [&](std::size_t way) { return std::size_t{bucket.hashes[way] == hash}; };
  const std::size_t way = is_at(1) + 2 * is_at(2) + 3 * is_at(3);
  // No branch, which no CPU would predict. All zeros are a frame that is not known.
  return std::bit_cast<ParsedFrame>(std::bit_cast<std::uint64_t>(bucket.frames[way]) & -is_at(way));
}

#ifdef FG_AVX2
FG_AVX2 void LineCache::FindAllAvx2(std::span<const std::uint64_t> hashes,
                                    ParsedFrame* found) const {
  const Bucket* const buckets = buckets_.data();
  const int shift = shift_;
#pragma GCC unroll 2
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    if (i + kLookAhead < hashes.size())
      __builtin_prefetch(&buckets[hashes[i + kLookAhead] >> shift]);
    const std::uint64_t hash = hashes[i];
    const auto* const bucket = reinterpret_cast<const __m256i*>(&buckets[hash >> shift]);
    const __m256i wanted = _mm256_set1_epi64x(static_cast<std::int64_t>(hash));
    const __m256i ways = _mm256_cmpeq_epi64(bucket[0], wanted) & bucket[1];
    const __m128i halves = _mm256_castsi256_si128(ways) | _mm256_extracti128_si256(ways, 1);
    _mm_storel_epi64(reinterpret_cast<__m128i*>(found++),
                     halves | _mm_unpackhi_epi64(halves, halves));
  }
}
#endif

[[gnu::flatten]] void LineCache::FindAll(std::span<const std::uint64_t> hashes,
                                         ParsedFrame* found) const {
  const auto prefetch = [&](std::size_t i) {
    if (i < hashes.size()) __builtin_prefetch(&buckets_[HomeOf(hashes[i])]);
  };
  for (std::size_t i = 0; i < kLookAhead; ++i) prefetch(i);
#ifdef FG_AVX2
  if (UsableVectors() != Vectors::kNone) return FindAllAvx2(hashes, found);
#endif
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    prefetch(i + kLookAhead);
    found[i] = Find(hashes[i]);
  }
}

void LineCache::Add(std::uint64_t hash, ParsedFrame frame) {
  if (++added_ > buckets_.size() * kWays * 5 / 8 && buckets_.size() * 2 <= most_buckets_) Grow();
  Insert(hash, frame);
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
