#include "base/archive/xz_bzip2.h"

#include <archive.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <utility>

#include "base/archive/archive_reader.h"
#include "base/errors.h"
#include "base/limits.h"

namespace fg {
namespace {

bool IsXz(std::string_view head) { return head.starts_with(std::string_view("\xFD\x37zXZ\0", 6)); }

/// After the block size comes a block, or the end of a stream that has none.
bool IsBzip2(std::string_view head) {
  return head.size() > 4 && head.starts_with("BZh") &&
         (head.substr(4).starts_with("1AY&SY") || head.substr(4).starts_with("\x17rE8P\x90"));
}

class XzOrBzip2Source final : public ByteSource {
 public:
  XzOrBzip2Source(std::unique_ptr<PeekableSource> source, std::string name)
      : source_(std::move(source)), name_(std::move(name)), is_xz_(IsXz(source_->Peek(6))) {
    (is_xz_ ? archive_read_support_filter_xz : archive_read_support_filter_bzip2)(reader_.get());
    archive_read_support_format_raw(reader_.get());
    archive_read_support_format_empty(reader_.get());
    if (reader_.Open([this](std::span<char> out) { return source_->ReadSome(out); }) != ARCHIVE_OK)
      FailAsLibrarySays();
    // libarchive takes off all the layers of one kind, and counts the source as a filter too.
    const int layers = archive_filter_count(reader_.get()) - 1;
    if (layers == 0) Fail(kCutShort);
    if (layers > kMaxCompressionLayers) {
      Fail(fmt::format("is compressed more than {} times over, which is the limit",
                       kMaxCompressionLayers));
    }
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    if (status < ARCHIVE_OK) FailAsLibrarySays();
    if (status == ARCHIVE_EOF) End();
  }

  std::size_t ReadSome(std::span<char> out) override {
    if (ended_) return 0;
    const la_ssize_t size = archive_read_data(reader_.get(), out.data(), out.size());
    if (size < 0) FailAsLibrarySays();
    if (size == 0) End();
    produced_ += size;
    if (produced_ > kFreeExpansionBytes + kMaxExpansion * reader_.filled()) {
      Fail(fmt::format("expands more than {} times, which is the limit", kMaxExpansion));
    }
    return size;
  }

 private:
  static constexpr std::string_view kCutShort = "is cut short; was the file copied whole?";

  /// libarchive stops without a word at a bzip2 stream whose start is damaged. Only padding may be
  /// left.
  void End() {
    ended_ = true;
    const std::uint64_t unused = reader_.filled() - archive_filter_bytes(reader_.get(), -1);
    std::string_view rest = reader_.last_block();
    rest.remove_prefix(rest.size() - std::min<std::uint64_t>(unused, rest.size()));
    do {
      if (rest.find_first_not_of('\0') != std::string_view::npos) {
        Fail("is damaged (what follows a stream is not another)");
      }
      rest = source_->Peek(BUFSIZ);
      source_->Drop(rest.size());
    } while (!rest.empty());
  }

  [[noreturn]] void FailAsLibrarySays() const {
    const std::string problem = fmt::format("is damaged ({})", reader_.Problem());
    Fail(reader_.starved() ? kCutShort : problem);
  }

  [[noreturn]] void Fail(std::string_view problem) const {
    throw ParseError(name_, {.byte = produced_},
                     fmt::format("the {} data {}", is_xz_ ? "xz" : "bzip2", problem));
  }

  std::unique_ptr<PeekableSource> source_;
  std::string name_;
  bool is_xz_;
  ArchiveReader reader_;
  std::uint64_t produced_ = 0;
  bool ended_ = false;
};

}  // namespace

bool IsXzOrBzip2(std::string_view head) { return IsXz(head) || IsBzip2(head); }

std::unique_ptr<ByteSource> DecodeXzOrBzip2(std::unique_ptr<PeekableSource> source,
                                            const std::string& name) {
  return std::make_unique<XzOrBzip2Source>(std::move(source), name);
}

}  // namespace fg
