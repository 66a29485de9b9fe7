#include "base/encoding.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/errors.h"
#include "base/text.h"

namespace fg {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kTextBlockBytes = std::size_t{64} << 10;

struct WideEncoding {
  const char* name;
  std::string_view mark;
};

// UTF-32 comes first, because its little-endian mark starts with UTF-16's.
constexpr std::array kWideEncodings = {
    WideEncoding{"UTF-32LE", "\xFF\xFE\0\0"sv}, WideEncoding{"UTF-32BE", "\0\0\xFE\xFF"sv},
    WideEncoding{"UTF-16LE", "\xFF\xFE"}, WideEncoding{"UTF-16BE", "\xFE\xFF"}};

/// Whether `head` is UTF-16 with no mark: no control characters, and nearly all ASCII.
bool LooksLikeUtf16(std::string_view head, const WideEncoding& encoding) {
  constexpr std::size_t kFewestUnits = 3;
  const std::size_t units = head.size() / 2;
  if (encoding.mark.size() != 2 || units < kFewestUnits) return false;
  const std::size_t high = encoding.mark.find('\xFE');
  std::size_t ascii = 0;
  for (std::size_t at = 0; at < 2 * units; at += 2) {
    if (head[at + high] != '\0') continue;
    const auto low = static_cast<unsigned char>(head[at + 1 - high]);
    if (low < ' ' && !IsSpace(static_cast<char>(low))) return false;
    ascii += low < 0x7F ? 1 : 0;
  }
  return ascii * 4 >= units * 3;
}

/// A unit that is part of no character becomes U+FFFD.
class WideTextSource final : public ByteSource {
 public:
  WideTextSource(std::unique_ptr<PeekableSource> source, const WideEncoding& encoding)
      : source_(std::move(source)),
        unit_bytes_(encoding.mark.size()),
        converter_(iconv_open("UTF-8", encoding.name)) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
      ThrowSystemError(fmt::format("cannot convert {} text", encoding.name));
    }
  }
  WideTextSource(const WideTextSource&) = delete;
  WideTextSource& operator=(const WideTextSource&) = delete;
  ~WideTextSource() override { iconv_close(converter_); }

  std::size_t ReadSome(std::span<char> out) override {
    if (unsent_.empty()) ConvertBlock();
    const std::size_t size = unsent_.copy(out.data(), out.size());
    unsent_.remove_prefix(size);
    return size;
  }

 private:
  void ConvertBlock() {
    constexpr std::size_t kLongestCharacter = 4;
    if (wide_.size() < kLongestCharacter) wide_ = source_->Peek(kTextBlockBytes);
    if (wide_.empty()) return;
    char* in = const_cast<char*>(wide_.data());
    std::size_t in_left = wide_.size();
    char* out = text_.data();
    std::size_t out_left = text_.size();
    iconv(converter_, &in, &in_left, &out, &out_left);
    const bool stuck = in_left == wide_.size();
    unsent_ = stuck ? "\xEF\xBF\xBD"sv : std::string_view(text_.data(), out);
    const std::size_t used = stuck ? std::min(unit_bytes_, in_left) : wide_.size() - in_left;
    wide_.remove_prefix(used);
    source_->Drop(used);
  }

  std::unique_ptr<PeekableSource> source_;
  std::size_t unit_bytes_;
  iconv_t converter_;
  std::string_view wide_;  ///< What is left of the last Peek.
  std::string text_ = std::string(kTextBlockBytes, '\0');
  std::string_view unsent_;
};

class CarriageReturnSource final : public ByteSource {
 public:
  explicit CarriageReturnSource(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  std::size_t ReadSome(std::span<char> out) override {
    const std::size_t size = source_->ReadSome(out);
    std::replace(out.data(), out.data() + size, '\r', '\n');
    return size;
  }

 private:
  std::unique_ptr<ByteSource> source_;
};

bool EndsLinesWithCarriageReturn(std::string_view head) {
  const auto is_binary = [](char c) { return static_cast<unsigned char>(c) < ' ' && !IsSpace(c); };
  return !Contains(head, "\n") && Contains(head.substr(0, head.size() - 1), "\r") &&
         std::none_of(head.begin(), head.end(), is_binary);
}

std::unique_ptr<PeekableSource> ToUtf8(std::unique_ptr<PeekableSource> source) {
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  const std::string_view head = source->Peek(256);
  if (head.starts_with(kUtf8Mark)) {
    source->Drop(kUtf8Mark.size());
    return source;
  }
  for (const WideEncoding& encoding : kWideEncodings) {
    const bool marked = head.starts_with(encoding.mark);
    if (!marked && !LooksLikeUtf16(head, encoding)) continue;
    if (marked) source->Drop(encoding.mark.size());
    return std::make_unique<PeekableSource>(
        std::make_unique<WideTextSource>(std::move(source), encoding));
  }
  return source;
}

}  // namespace

std::unique_ptr<PeekableSource> DecodeText(std::unique_ptr<PeekableSource> source) {
  source = ToUtf8(std::move(source));
  if (!EndsLinesWithCarriageReturn(source->Peek(kTextBlockBytes))) return source;
  return std::make_unique<PeekableSource>(
      std::make_unique<CarriageReturnSource>(std::move(source)));
}

}  // namespace fg
