#include "parsers/perf_data/record_stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/limits.h"
#include "symbols/fields.h"

namespace fg::perf_data {

struct RecordBuffer::Block {
  // Several times the largest record, which is 64 KiB.
  static constexpr std::size_t kSize = std::size_t{256} << 10;

  std::array<char, kSize> bytes;
};

std::span<char> RecordBuffer::Space() {
  if (block_ == nullptr || end_ == Block::kSize) {
    std::shared_ptr<Block> next;
    // The block freed last is the likeliest to be in the processor's cache.
    const auto free = std::find_if(used_.rbegin(), used_.rend(),
                                   [](const auto& block) { return block.use_count() == 1; });
    if (free == used_.rend()) {
      next = std::make_unique_for_overwrite<Block>();
    } else {
      next = std::move(*free);
      used_.erase(free.base() - 1);
    }
    if (block_ != nullptr) {
      std::memcpy(next->bytes.data(), block_->bytes.data() + start_, pending());
      used_.push_back(std::move(block_));
    }
    block_ = std::move(next);
    end_ -= std::exchange(start_, 0);
  }
  return std::span(block_->bytes).subspan(end_);
}

std::optional<Record> RecordBuffer::Next() {
  if (pending() < sizeof(perf_event_header)) return std::nullopt;
  const PerfRecord rest = std::as_bytes(std::span(block_->bytes).subspan(start_, pending()));
  const auto header = FieldReader(rest).Read<perf_event_header>();
  jammed_ = header.size < sizeof header;
  if (jammed_ || header.size > rest.size()) return std::nullopt;
  start_ += header.size;
  return Record{.type = header.type, .bytes = rest.first(header.size), .block = block_};
}

std::size_t RecordBuffer::Drop(std::uint64_t size) {
  const std::size_t dropped = std::min<std::uint64_t>(size, pending());
  start_ += dropped;
  return dropped;
}

std::optional<Record> RecordStream::NextStored() {
  while (true) {
    to_skip_ -= stored_.Drop(to_skip_);
    offset_ = container_.offset() - stored_.pending();
    if (std::optional<Record> record = stored_.Next()) return record;
    if (stored_.jammed()) {
      damage_ = "a record has an impossible size, so the rest cannot be read";
      return std::nullopt;
    }
    const std::size_t size = container_.Read(stored_.Space());
    stored_.Commit(size);
    if (size != 0) continue;
    if (stored_.pending() != 0 || inflated_.pending() != 0)
      damage_ = "the last record is cut short";
    return std::nullopt;
  }
}

void RecordStream::StartInflating(Record record) {
  if (decoder_ == nullptr) decoder_.reset(ZSTD_createDStream());
  FieldReader fields(record.bytes.subspan(sizeof(perf_event_header)));
  // The newer record is padded, and so gives the size of its data.
  record.bytes = record.type == kCompressed2Record ? fields.Take(fields.Word()) : fields.rest();
  compressed_ = std::move(record);
}

std::optional<Record> RecordStream::NextInflated() {
  while (compressed_) {
    if (std::optional<Record> record = inflated_.Next()) return record;
    if (inflated_.jammed()) {
      damage_ = "a compressed record has an impossible size, so the rest cannot be read";
      break;
    }
    const std::span<char> space = inflated_.Space();
    ZSTD_inBuffer in = {compressed_->bytes.data(), compressed_->bytes.size(), 0};
    ZSTD_outBuffer out = {space.data(), space.size(), 0};
    if (ZSTD_isError(ZSTD_decompressStream(decoder_.get(), &out, &in)) != 0) {
      damage_ = "compressed records are damaged, so the rest cannot be read";
      break;
    }
    inflated_.Commit(out.pos);
    compressed_->bytes = compressed_->bytes.subspan(in.pos);
    if (out.pos == 0 && in.pos == 0) compressed_.reset();
    inflated_bytes_ += out.pos;
    if (inflated_bytes_ > kFreeExpansionBytes + kMaxExpansion * offset_) {
      throw ParseError(input_name_, {.byte = offset_},
                       fmt::format("its records grow over {} times when unpacked", kMaxExpansion));
    }
  }
  return std::nullopt;
}

std::optional<Record> RecordStream::Next() {
  while (damage_.empty()) {
    std::optional<Record> record = NextInflated();
    if (!record && damage_.empty()) {
      record = NextStored();
      if (record && (record->type == kCompressedRecord || record->type == kCompressed2Record)) {
        StartInflating(std::move(*record));
        continue;
      }
      // The formats of tracepoints follow this record, outside of its own size. simpleperf
      // puts them inside.
      if (record && record->type == kTracingDataRecord &&
          record->bytes.size() <= 2 * sizeof(perf_event_header)) {
        to_skip_ =
            FieldReader(record->bytes.subspan(sizeof(perf_event_header))).Read<std::uint32_t>();
      }
    }
    if (record) record->offset = offset_;
    return record;
  }
  return std::nullopt;
}

}  // namespace fg::perf_data
