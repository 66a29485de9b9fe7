#include "base/compression.h"

#include <fmt/format.h>
#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>
#include <optional>

#include "base/archive/xz_bzip2.h"
#include "base/errors.h"
#include "base/limits.h"

namespace fg {
namespace {

constexpr std::size_t kPackedBlockBytes = std::size_t{128} << 10;
constexpr int kGzipWindowBits = MAX_WBITS + 16;

/// What gzip and zstd share: feeding a decoder, and telling a clean end from a cut one.
class Decompressor : public ByteSource {
 public:
  Decompressor(std::unique_ptr<PeekableSource> source, std::string name, std::string_view kind)
      : source_(std::move(source)), name_(std::move(name)), kind_(kind) {}
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

  std::size_t ReadSome(std::span<char> out) final {
    while (true) {
      if (pending_.empty()) {
        pending_ = source_->Peek(kPackedBlockBytes);
        source_->Drop(pending_.size());
        consumed_ += pending_.size();
      }
      const bool starved = pending_.empty();
      if (between_streams_) {
        // Tapes and block devices pad a file with zeros.
        pending_.remove_prefix(std::min(pending_.find_first_not_of('\0'), pending_.size()));
        if (starved) return 0;
        if (pending_.empty()) continue;
      }
      const std::size_t size = Decode(pending_, out, between_streams_);
      produced_ += size;
      if (produced_ > kFreeExpansionBytes + kMaxExpansion * consumed_) {
        Fail(fmt::format("expands more than {} times, which is the limit", kMaxExpansion));
      }
      if (size != 0) return size;
      if (starved && !between_streams_) Fail("is cut short; was the file copied whole?");
    }
  }

 protected:
  /// Consumes from `in`, returns the bytes put in `out`, and says whether a stream just ended.
  virtual std::size_t Decode(std::string_view& in, std::span<char> out, bool& ended) = 0;

  [[noreturn]] void Fail(std::string_view problem) const {
    throw ParseError(name_, {.byte = produced_}, fmt::format("the {} data {}", kind_, problem));
  }

 private:
  std::unique_ptr<PeekableSource> source_;
  std::string name_;
  std::string_view kind_;
  std::string_view pending_;
  std::uint64_t consumed_ = 0;
  std::uint64_t produced_ = 0;
  bool between_streams_ = false;
};

class GzipSource final : public Decompressor {
 public:
  GzipSource(std::unique_ptr<PeekableSource> source, std::string name)
      : Decompressor(std::move(source), std::move(name), "gzip") {
    if (inflateInit2(&stream_, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  }
  ~GzipSource() override { inflateEnd(&stream_); }

 private:
  std::size_t Decode(std::string_view& in, std::span<char> out, bool& ended) override {
    constexpr std::size_t kMost = std::size_t{1} << 30;  // zlib counts in 32 bits.
    const auto offered = static_cast<uInt>(std::min(in.size(), kMost));
    const auto room = static_cast<uInt>(std::min(out.size(), kMost));
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = offered;
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = room;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    in.remove_prefix(offered - stream_.avail_in);
    const std::size_t size = room - stream_.avail_out;
    ended = status == Z_STREAM_END;
    if (ended) {
      inflateReset(&stream_);
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      Fail(fmt::format("is damaged ({})", stream_.msg != nullptr ? stream_.msg : zError(status)));
    }
    return size;
  }

  z_stream stream_{};
};

/// Inflates a small gzip file at once. Gives nothing for one that is large, damaged or has several
/// members: those are GzipSource's.
std::optional<std::string> InflateWhole(PeekableSource& source) {
  constexpr std::size_t kMostPackedBytes = std::size_t{2} << 20;
  constexpr std::size_t kMostGrowth = 32;
  constexpr std::size_t kSizeBytes = 4;
  std::string_view packed = source.Peek(kPackedBlockBytes);
  if (packed.size() == kPackedBlockBytes) packed = source.Peek(kMostPackedBytes);
  if (packed.size() == kMostPackedBytes || packed.size() < kSizeBytes) return std::nullopt;
  std::size_t size = 0;
  for (std::size_t i = 1; i <= kSizeBytes; ++i) {
    size = size << 8 | static_cast<unsigned char>(packed[packed.size() - i]);
  }
  if (size > kMostGrowth * packed.size()) return std::nullopt;
  std::string plain(size, '\0');
  if (!UnpackExactly(Packing::kGzip, packed, plain)) return std::nullopt;
  return plain;
}

std::unique_ptr<ByteSource> Gunzip(std::unique_ptr<PeekableSource> source,
                                   const std::string& name) {
  if (auto plain = InflateWhole(*source)) return std::make_unique<MemorySource>(*std::move(plain));
  return std::make_unique<GzipSource>(std::move(source), name);
}

class ZstdSource final : public Decompressor {
 public:
  ZstdSource(std::unique_ptr<PeekableSource> source, std::string name)
      : Decompressor(std::move(source), std::move(name), "zstd") {
    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~ZstdSource() override { ZSTD_freeDCtx(context_); }

 private:
  std::size_t Decode(std::string_view& in, std::span<char> out, bool& ended) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_, &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
      Fail("needs a window past the limit of 128 MiB; pipe it in from `zstd -dc --long=31 FILE`");
    }
    if (ZSTD_isError(status) != 0) {
      Fail(fmt::format("cannot be read ({})", ZSTD_getErrorName(status)));
    }
    in.remove_prefix(from.pos);
    ended = status == 0;
    return to.pos;
  }

  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

bool IsZstd(std::string_view head) {
  // pzstd starts its files with a skippable frame.
  const bool skippable =
      head.size() >= 4 && (head[0] & 0xF0) == 0x50 && head.substr(1, 3) == "*M\x18";
  return skippable || head.starts_with("\x28\xB5\x2F\xFD");
}

}  // namespace

bool Decompress(std::unique_ptr<PeekableSource>& source, const std::string& name) {
  constexpr std::size_t kMagicBytes = 10;
  for (int layers = 0;; ++layers) {
    const std::string_view head = source->Peek(kMagicBytes);
    std::unique_ptr<ByteSource> decoder;
    if (head.starts_with("\x1F\x8B")) {
      decoder = Gunzip(std::move(source), name);
    } else if (IsZstd(head)) {
      decoder = std::make_unique<ZstdSource>(std::move(source), name);
    } else if (IsXzOrBzip2(head)) {
      decoder = DecodeXzOrBzip2(std::move(source), name);
    } else if (head.starts_with("\x04\x22\x4D\x18")) {
      throw Error(
          fmt::format("{}: this is compressed with lz4; only gzip, zstd, xz and bzip2 are read. "
                      "Pipe it in from `lz4 -dc FILE`",
                      name));
    } else {
      return layers > 0;
    }
    if (layers == kMaxCompressionLayers) {
      throw Error(fmt::format("{}: compressed more than {} times over, which is the limit", name,
                              kMaxCompressionLayers));
    }
    source = std::make_unique<PeekableSource>(std::move(decoder));
  }
}

bool UnpackExactly(Packing packing, std::string_view packed, std::span<char> out) {
  if (packing == Packing::kZstd) {
    return ZSTD_decompress(out.data(), out.size(), packed.data(), packed.size()) == out.size();
  }
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (inflater == nullptr) throw std::bad_alloc();
  const bool is_gzip = packing == Packing::kGzip;
  const auto inflate = is_gzip ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex;
  std::size_t used = 0;
  const libdeflate_result result =
      inflate(inflater.get(), packed.data(), packed.size(), out.data(), out.size(), &used, nullptr);
  return result == LIBDEFLATE_SUCCESS && (!is_gzip || used == packed.size());
}

std::string Gzip(std::string_view bytes) {
  constexpr int kUsualLevel = 6;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> deflater(
      libdeflate_alloc_compressor(kUsualLevel), libdeflate_free_compressor);
  if (deflater == nullptr) throw std::bad_alloc();
  std::string packed(libdeflate_gzip_compress_bound(deflater.get(), bytes.size()), '\0');
  packed.resize(libdeflate_gzip_compress(deflater.get(), bytes.data(), bytes.size(), packed.data(),
                                         packed.size()));
  return packed;
}

}  // namespace fg
