#include "parsers/perf_script/line_cache.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <new>

#include "base/chunk_pipeline.h"
#include "base/cpu.h"

#ifdef FG_AVX2
#include <immintrin.h>
#endif

namespace fg::perf_script {
namespace {

/// A search gives up after so many slots, so lines whose hashes collide are merely parsed again.
constexpr std::size_t kMostProbes = 8;

constexpr std::size_t kShortestLine = 17;  // A tab and an address.

std::uint64_t Load(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// The low half of the address and the length nearly always tell lines apart; a word from the
/// middle separates the frames inlined at one address. Of a line under kShortestLine it reads
/// padding, and means nothing.
inline std::uint64_t HashLine(std::string_view line) {
  const std::uint64_t address = Load(line.data() + 9) ^ 0x9E3779B97F4A7C15;
  const std::uint64_t rest =
      (Load(line.data() + line.size() / 2) + line.size()) ^ 0xD6E8FEB86659FD93;
  const __uint128_t product = __uint128_t{address} * rest;
  return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
}

std::uint32_t TagOf(std::uint64_t hash) { return hash >> 32; }

#ifdef FG_AVX2
constexpr std::size_t kVectorBytes = 32;

FG_AVX2 inline __m256i Difference32(const char* a, const char* b, std::size_t at) {
  return _mm256_xor_si256(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(a + at)),
                          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(b + at)));
}

/// For kVectorBytes or more. Blocks overlap rather than branch on the size, which no CPU predicts.
FG_AVX2 inline bool EqualAvx2(const char* a, const char* b, std::size_t size) {
  const std::size_t last = size - kVectorBytes;
  __m256i difference = _mm256_or_si256(Difference32(a, b, 0), Difference32(a, b, last));
  std::size_t at = kVectorBytes;
  do {
    difference |= Difference32(a, b, std::min(at, last));
    difference |= Difference32(a, b, std::min(at + kVectorBytes, last));
    difference |= Difference32(a, b, std::min(at + 2 * kVectorBytes, last));
    at += 3 * kVectorBytes;
  } while (at < last);
  return _mm256_testz_si256(difference, difference) != 0;
}
#endif

}  // namespace

/// The stages of FindAll. Each prefetches what the next one reads.
struct LineCacheSearch {
  using Entry = LineCache::Entry;
  using Candidates = std::array<const Entry*, LineBatches::kMostLines>;

  static void FindCandidates(const LineCache& cache, const LineBatches& lines, Candidates& out) {
    const LineCache::Slot* const slots = cache.slots_;
    const char* const entries = cache.entries_;
    const std::size_t mask = cache.slot_count_ - 1;
    const std::size_t count = lines.size();
    std::array<std::uint64_t, LineBatches::kMostLines> hashes;
    for (std::size_t i = 0; i < count; ++i) {
      hashes[i] = HashLine(lines[i]);
      __builtin_prefetch(&slots[hashes[i] & mask]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      // The first two slots are enough for nearly all lines, and need no branch.
      const LineCache::Slot* slot = &slots[hashes[i] & mask];
      slot += slot->tag != TagOf(hashes[i]) ? 1 : 0;
      const char* entry = entries + slot->entry;
      __builtin_prefetch(entry);
      __builtin_prefetch(entry + 64);
      __builtin_prefetch(entry + 128);
      out[i] = reinterpret_cast<const Entry*>(entry);
    }
  }

  static void ComparePortable(const LineBatches& lines, const Candidates& candidates,
                              std::span<const ParsedFrame*> found) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const Entry& entry = *candidates[i];
      const bool equal = entry.size != 0 && lines[i] == std::string_view(entry.text(), entry.size);
      found[i] = equal ? &entry.frame : nullptr;
    }
  }

#ifdef FG_AVX2
  FG_AVX2 static void CompareAvx2(const LineBatches& lines, const Candidates& candidates,
                                  std::span<const ParsedFrame*> found) {
    static_assert(kChunkPadding >= kVectorBytes);
    const std::size_t count = lines.size();
    for (std::size_t i = 0; i < count; ++i) {
      const Entry& entry = *candidates[i];
      const std::string_view line = lines[i];
      // A line under kVectorBytes is left to Find.
      const std::size_t size = std::max(std::min(line.size(), entry.size), kVectorBytes);
      const bool same_bytes = EqualAvx2(line.data(), entry.text(), size);
      const bool same_size = ((size ^ line.size()) | (size ^ entry.size)) == 0;
      const auto mask = -static_cast<std::uintptr_t>(int{same_bytes} & int{same_size});
      found[i] = reinterpret_cast<const ParsedFrame*>(
          reinterpret_cast<std::uintptr_t>(&entry.frame) & mask);
    }
  }
#endif
};

LineCache::LineCache(std::size_t bytes)
    : slot_count_(std::bit_floor(bytes / 64)),
      capacity_(bytes - (slot_count_ + kMostProbes) * sizeof(Slot) - kChunkPadding),
      memory_(bytes),
      slots_(reinterpret_cast<Slot*>(memory_.data())),
      entries_(reinterpret_cast<char*>(slots_ + slot_count_ + kMostProbes)) {}

const ParsedFrame* LineCache::Find(std::string_view line) const {
  if (line.size() < kShortestLine) return nullptr;
  const std::uint64_t hash = HashLine(line);
  for (const Slot& slot : std::span(slots_ + (hash & (slot_count_ - 1)), kMostProbes)) {
    if (slot.entry == 0) break;
    if (slot.tag != TagOf(hash)) continue;
    const Entry& entry = EntryAt(slot.entry);
    if (line == std::string_view(entry.text(), entry.size)) return &entry.frame;
  }
  return nullptr;
}

void LineCache::FindAll(const LineBatches& lines, std::span<const ParsedFrame*> found) const {
  auto* compare = LineCacheSearch::ComparePortable;
#ifdef FG_AVX2
  if (UseVectors()) compare = LineCacheSearch::CompareAvx2;
#endif
  LineCacheSearch::Candidates candidates;
  LineCacheSearch::FindCandidates(*this, lines, candidates);
  compare(lines, candidates, found);
}

void LineCache::Add(std::string_view line, const ParsedFrame& frame) {
  const std::size_t size = (sizeof(Entry) + line.size() + alignof(Entry) - 1) & -alignof(Entry);
  if (line.size() < kShortestLine || size > capacity_ / 64) return;
  full_ |= used_ + size > capacity_ || lines_ * 4 > slot_count_ * 3;
  if (full_) return;
  const std::uint64_t hash = HashLine(line);
  for (Slot& slot : std::span(slots_ + (hash & (slot_count_ - 1)), kMostProbes)) {
    if (slot.entry != 0) continue;
    slot = {TagOf(hash), static_cast<std::uint32_t>(used_)};
    new (entries_ + used_) Entry{frame, line.size()};
    line.copy(entries_ + used_ + sizeof(Entry), line.size());
    used_ += size;
    ++lines_;
    return;
  }
}

void LineCache::ClearIfFull() {
  if (!full_) return;
  std::fill_n(slots_, slot_count_ + kMostProbes, Slot{});
  used_ = sizeof(Entry);
  lines_ = 0;
  full_ = false;
}

}  // namespace fg::perf_script
