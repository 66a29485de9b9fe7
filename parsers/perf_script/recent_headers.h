#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/chunk_pipeline.h"

namespace fg::perf_script {

/// Remembers what some headers meant. Most differ from a recent one in the digits of their time
/// alone. Every line passed in has kChunkPadding readable bytes after it.
template <typename Meaning>
class RecentHeaders {
 public:
  /// Null if there is none like `line`. Otherwise it sets `time`.
  const Meaning* Find(std::string_view line, std::string_view& time) const {
    if (line.size() <= time_from_end_) return nullptr;
    const Entry& entry = entries_[PlaceOf(line)];
    if (entry.size != line.size()) return nullptr;
    Bytes misfits{};
    for (std::size_t at = 0; at < line.size(); at += sizeof(Bytes)) {
      misfits |= Load(line.data() + at) - Load(&entry.least[at]) > Load(&entry.leeway[at]);
    }
    std::array<std::uint64_t, 2> halves{};
    std::memcpy(halves.data(), &misfits, sizeof misfits);
    if ((halves[0] | halves[1]) != 0) return nullptr;
    time = {line.data() + entry.time_start, entry.time_size};
    return &entry.meaning;
  }

  /// `time` is a part of `line`.
  void Add(std::string_view line, std::string_view time, const Meaning& meaning) {
    if (line.size() > kMostBytes || time.empty() || time.data() == line.data()) return;
    const auto start = static_cast<std::size_t>(time.data() - line.data());
    time_from_end_ = line.size() - start;
    Entry& entry = entries_[PlaceOf(line)];
    entry.meaning = meaning;
    entry.size = line.size();
    entry.time_start = start;
    entry.time_size = time.size();
    std::memcpy(entry.least.data(), line.data(), kMostBytes);
    std::memset(entry.leeway.data(), 0, kMostBytes);
    std::memset(&entry.leeway[line.size()], 0xFF, sizeof(Bytes));
    for (std::size_t at = start; at < start + time.size(); ++at) {
      if (line[at] < '0' || line[at] > '9') continue;
      entry.least[at] = '0';
      entry.leeway[at] = 9;
    }
  }

 private:
  using Bytes = std::uint8_t __attribute__((vector_size(16)));
  static constexpr std::size_t kMostBytes = kChunkPadding;
  static constexpr int kPlaceBits = 5;

  /// Each byte of a line like it is from `least` to `least` plus `leeway`.
  struct Entry {
    std::uint8_t size = 0;
    std::uint8_t time_start = 0;
    std::uint8_t time_size = 0;
    Meaning meaning{};
    std::array<std::uint8_t, kMostBytes> least;
    std::array<std::uint8_t, kMostBytes + sizeof(Bytes)> leeway;
  };

  static Bytes Load(const void* start) {
    Bytes bytes;
    std::memcpy(&bytes, start, sizeof bytes);
    return bytes;
  }

  /// By what comes before the time, which tells the thread or the CPU.
  std::size_t PlaceOf(std::string_view line) const {
    std::uint64_t word = 0;
    const std::size_t before = line.size() - time_from_end_;
    if (before >= sizeof word) std::memcpy(&word, &line[before - sizeof word], sizeof word);
    return word * 0x9E3779B97F4A7C15 >> (64 - kPlaceBits);
  }

  std::array<Entry, 1 << kPlaceBits> entries_;
  std::size_t time_from_end_ = SIZE_MAX;  ///< In the header that was added last.
};

}  // namespace fg::perf_script
