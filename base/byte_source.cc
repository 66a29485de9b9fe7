#include "base/byte_source.h"

namespace fg {

std::string_view PeekableSource::Peek(std::size_t size) {
  if (ahead_.size() - start_ < size && !ended_) {
    ahead_.erase(0, std::exchange(start_, 0));
    std::size_t filled = ahead_.size();
    ahead_.resize(size);
    while (filled < size && !ended_) {
      const std::size_t got = source_->ReadSome(std::span(ahead_).subspan(filled));
      filled += got;
      ended_ = got == 0;
    }
    ahead_.resize(filled);
  }
  return std::string_view(ahead_).substr(start_, size);
}

std::size_t PeekableSource::ReadSome(std::span<char> out) {
  is_whole_ = false;
  if (start_ < ahead_.size()) {
    const std::size_t size = ahead_.copy(out.data(), out.size(), start_);
    start_ += size;
    return size;
  }
  const std::size_t size = ended_ ? 0 : source_->ReadSome(out);
  ended_ = size == 0;
  return size;
}

std::optional<std::string> PeekableSource::TakeWhole() {
  std::optional<std::string> whole = is_whole_ ? source_->TakeWhole() : std::nullopt;
  if (whole) ahead_.clear();
  return whole;
}

}  // namespace fg
