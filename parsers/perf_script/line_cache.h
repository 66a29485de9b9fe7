#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/line_batches.h"
#include "parsers/perf_script/frame_table.h"

namespace fg::perf_script {

/// Remembers what each frame line meant. A recording repeats each line dozens of times, so nearly
/// all are looked up and few are parsed.
///
/// A line is known by a 64-bit hash of all its bytes: their text would not fit the processor's
/// cache. Every line passed in has kChunkPadding readable bytes after it.
class LineCache {
 public:
  /// Past `most_bytes`, a new line takes the place of an old one.
  explicit LineCache(std::size_t most_bytes);

  /// Looks up a whole batch, with the cache misses of all its lines overlapping.
  void FindAll(const LineBatches& lines, std::span<ParsedFrame> found);

  /// These two are about a line of that batch. One that is not there has the kind kNotKnown.
  ParsedFrame Find(std::size_t line) const;
  void Add(std::size_t line, ParsedFrame frame);

 private:
  static constexpr std::size_t kWays = 4;

  struct alignas(64) Bucket {
    std::array<std::uint64_t, kWays> hashes{};  ///< The newest first; zero where there is none.
    std::array<ParsedFrame, kWays> frames{};
  };

  std::size_t HomeOf(std::uint64_t hash) const { return hash >> shift_; }
  void Insert(std::uint64_t hash, ParsedFrame frame);
  void Grow();

  std::vector<Bucket> buckets_;
  int shift_;
  std::size_t most_buckets_;
  std::size_t added_ = 0;
  std::array<std::uint64_t, LineBatches::kMostLines> hashes_{};
};

}  // namespace fg::perf_script
