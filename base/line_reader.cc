#include "base/line_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/limits.h"
#include "base/text.h"

namespace fg {

bool LineReader::Next(std::string_view& line) {
  if (!std::exchange(repeat_, false)) {
    std::size_t end = unread_.find('\n');
    if (end == std::string_view::npos) {
      Refill();
      if (unread_.empty()) return false;
      end = std::min(unread_.find('\n'), unread_.size());
    }
    ++line_number_;
    if (end > kMaxLineBytes) throw LineTooLong(input_, line_number_);
    last_ = unread_.substr(0, end);
    unread_.remove_prefix(std::min(end + 1, unread_.size()));
    while (last_.ends_with('\r')) last_.remove_suffix(1);
    // Files joined with cat keep their byte-order marks.
    ConsumePrefix(last_, "\xEF\xBB\xBF");
  }
  line = last_;
  return true;
}

void LineReader::Refill() {
  constexpr std::size_t kBlockBytes = std::size_t{128} << 10;
  std::size_t filled = unread_.size();
  if (filled != 0) std::memmove(buffer_.data(), unread_.data(), filled);
  while (filled <= kMaxLineBytes) {
    if (buffer_.size() < filled + kBlockBytes) buffer_.resize(filled + kBlockBytes);
    const std::size_t size = input_.Read(std::span(buffer_).subspan(filled, kBlockBytes));
    const bool has_line = std::memchr(&buffer_[filled], '\n', size) != nullptr;
    filled += size;
    if (has_line || size < kBlockBytes) break;
  }
  unread_ = std::string_view(buffer_).substr(0, filled);
}

ParseError LineTooLong(const Input& input, std::uint64_t line) {
  return {input.name(),
          {.line = line},
          fmt::format("this line is longer than the limit of {} MiB", kMaxLineBytes >> 20)};
}

}  // namespace fg
