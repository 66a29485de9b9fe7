#include "base/chunk_file.h"

#include <fmt/format.h>
#include <libdeflate.h>
#include <zstd.h>

#include <cassert>

#include "base/limits.h"

namespace fg {
namespace {

constexpr std::size_t kWordBytes = 4;
constexpr std::size_t kHeaderBytes = kChunkTagBytes + kWordBytes;
constexpr int kCompressionLevel = 6;
constexpr std::string_view kDamaged = "the file is damaged from here on";

std::uint32_t Checksum(std::string_view bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

}  // namespace

void AppendLittleEndian32(std::uint32_t value, std::string& out) {
  for (std::size_t i = 0; i < kWordBytes; ++i) out += static_cast<char>(value >> (8 * i));
}

std::uint32_t ReadLittleEndian32(std::string_view bytes) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < kWordBytes; ++i) {
    value |= std::uint32_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  }
  return value;
}

std::string EncodeChunk(std::string_view tag, std::string_view contents) {
  assert(tag.size() == kChunkTagBytes);
  if (contents.size() > kMaxRecordBytes) {
    throw Error(fmt::format("a row is longer than the limit of {} MiB", kMaxRecordBytes >> 20U));
  }
  std::string frame(ZSTD_compressBound(contents.size()), '\0');
  const std::size_t size = ZSTD_compress(frame.data(), frame.size(), contents.data(),
                                         contents.size(), kCompressionLevel);
  if (ZSTD_isError(size) != 0) throw Error(fmt::format("zstd: {}", ZSTD_getErrorName(size)));

  std::string chunk(tag);
  AppendLittleEndian32(static_cast<std::uint32_t>(size), chunk);
  chunk.append(frame, 0, size);
  AppendLittleEndian32(Checksum(chunk), chunk);
  return chunk;
}

std::optional<Chunk> ChunkReader::Next() {
  std::optional<Chunk> chunk = NextCompressed();
  if (chunk) Expand(*chunk);
  return chunk;
}

std::optional<Chunk> ChunkReader::NextCompressed() {
  const Position position{.byte = input_.offset()};
  const auto broken = [&](std::string_view problem) {
    return BrokenChunk(input_.name(), position, problem);
  };
  constexpr std::string_view kCutShort = "the file is cut short";

  const std::string_view header = input_.Peek(kHeaderBytes);
  if (header.empty()) return std::nullopt;
  if (header.size() < kHeaderBytes) throw broken(kCutShort);
  const std::size_t frame_size = ReadLittleEndian32(header.substr(kChunkTagBytes));
  if (frame_size > ZSTD_compressBound(kMaxRecordBytes)) throw broken(kDamaged);

  std::string stored(kHeaderBytes + frame_size + kWordBytes, '\0');
  if (input_.Read(stored) < stored.size()) throw broken(kCutShort);
  const std::string_view checked = std::string_view(stored).substr(0, kHeaderBytes + frame_size);
  if (Checksum(checked) != ReadLittleEndian32(std::string_view(stored).substr(checked.size()))) {
    throw broken(kDamaged);
  }

  const std::string_view frame = checked.substr(kHeaderBytes);
  const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kMaxRecordBytes) throw broken(kDamaged);  // As are zstd's values for "unknown".
  expanded_bytes_ += size;
  if (expanded_bytes_ > kFreeExpansionBytes + kMaxExpansion * input_.offset()) {
    throw ParseError(
        input_.name(), position,
        fmt::format("the data grows more than {} times, which is the limit", kMaxExpansion));
  }
  return Chunk{.tag = stored.substr(0, kChunkTagBytes),
               .contents = std::string(frame),
               .position = position};
}

void ChunkReader::Expand(Chunk& chunk) const {
  const std::string frame = std::move(chunk.contents);
  const std::size_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  chunk.contents.assign(size, '\0');
  if (ZSTD_decompress(chunk.contents.data(), size, frame.data(), frame.size()) != size) {
    throw BrokenChunk(input_.name(), chunk.position, kDamaged);
  }
}

}  // namespace fg
