#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/cpu.h"
#include "parsers/perf_script/frame_table.h"

namespace fg::perf_script {

/// Remembers what each frame line meant. A recording repeats each line dozens of times, so nearly
/// all are looked up and few are parsed.
///
/// A line is known by a 64-bit hash of all its bytes: their text would not fit the processor's
/// cache.
class LineCache {
 public:
  /// Past `most_bytes`, a new line takes the place of an old one.
  explicit LineCache(std::size_t most_bytes);

  /// A line that is not there has the kind kNotKnown.
  ParsedFrame Find(std::uint64_t hash) const;
  /// With the cache misses of all the lines overlapping.
  void FindAll(std::span<const std::uint64_t> hashes, ParsedFrame* found) const;

  /// The line must not be there.
  void Add(std::uint64_t hash, ParsedFrame frame);

 private:
  static constexpr std::size_t kWays = 4;

  struct alignas(64) Bucket {
    std::array<std::uint64_t, kWays> hashes{};  ///< The newest first; zero where there is none.
    std::array<ParsedFrame, kWays> frames{};
  };

  std::size_t HomeOf(std::uint64_t hash) const { return hash >> shift_; }
#ifdef FG_AVX2
  FG_AVX2 void FindAllAvx2(std::span<const std::uint64_t> hashes, ParsedFrame* found) const;
#endif
  void Insert(std::uint64_t hash, ParsedFrame frame);
  void Grow();

  std::vector<Bucket> buckets_;
  int shift_;
  std::size_t most_buckets_;
  std::size_t added_ = 0;
};

}  // namespace fg::perf_script
