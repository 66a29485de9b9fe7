#pragma once

#include <zstd.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "parsers/perf_data/container.h"
#include "symbols/process/perf_event.h"

namespace fg::perf_data {

/// A record, and a hold on the block of memory that it lies in.
struct Record {
  std::uint32_t type = 0;
  PerfRecord bytes;
  std::uint64_t offset = 0;  ///< In the input; for a compressed record, its wrapper's.
  std::shared_ptr<const void> block;
};

/// Cuts a stream of bytes into records without copying them. Blocks are used again once their
/// records are gone, as fresh memory costs more than reading does. Drop Records only while no
/// other thread is calling Space().
class RecordBuffer {
 public:
  /// Room for more bytes; tell Commit how many were written.
  std::span<char> Space();
  void Commit(std::size_t size) { end_ += size; }

  /// The next record if all of it is here. One that claims less than a header is never complete.
  std::optional<Record> Next();
  /// Drops up to `size` bytes, and returns how many.
  std::size_t Drop(std::uint64_t size);

  std::size_t pending() const { return end_ - start_; }
  bool jammed() const { return jammed_; }

 private:
  struct Block;

  std::deque<std::shared_ptr<Block>> used_;
  std::shared_ptr<Block> block_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  bool jammed_ = false;
};

/// A recording's records in the order they are stored, with `perf record -z` undone.
class RecordStream {
 public:
  RecordStream(Container& container, std::string input_name)
      : container_(container), input_name_(std::move(input_name)) {}

  /// Nothing at the end, which comes early if the records are damaged.
  std::optional<Record> Next();

  /// Why, and where, the end came early; empty if it did not.
  const std::string& damage() const { return damage_; }
  std::uint64_t damage_offset() const { return offset_; }

 private:
  struct DecoderCloser {
    void operator()(ZSTD_DStream* decoder) const { ZSTD_freeDStream(decoder); }
  };

  std::optional<Record> NextStored();
  std::optional<Record> NextInflated();
  void StartInflating(Record record);

  Container& container_;
  std::string input_name_;
  RecordBuffer stored_;
  std::uint64_t offset_ = 0;
  std::uint64_t to_skip_ = 0;
  std::string damage_;

  // One zstd stream runs through all compressed records, and a record can straddle two of them.
  std::unique_ptr<ZSTD_DStream, DecoderCloser> decoder_;
  std::optional<Record> compressed_;
  RecordBuffer inflated_;
  std::uint64_t inflated_bytes_ = 0;
};

}  // namespace fg::perf_data
