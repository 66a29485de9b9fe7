#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/cpu.h"

namespace fg {

/// Splits text into lines and hashes them, a few hundred at a time, with vector instructions where
/// there are any.
class LineBatches {
 public:
  static constexpr std::size_t kMostLines = 256;
  static constexpr std::size_t kPaddingBytes = 128;

  struct Batch {
    std::size_t size = 0;
    std::array<std::uint32_t, kMostLines + 4> starts;
    std::array<std::uint64_t, kMostLines> hashes;
  };

  /// `text` ends with a line feed, is under 4 GiB, and has kPaddingBytes readable bytes after it.
  explicit LineBatches(std::string_view text, Vectors vectors = UsableVectors())
      : text_(text), vectors_(vectors) {}

  /// Moves to the next batch; false at the end.
  bool Next();

  std::size_t size() const { return batch_->size; }

  /// A line of this batch, without its line feed.
  std::string_view operator[](std::size_t index) const {
    const std::uint32_t* const start = &batch_->starts[index];
    return {text_.data() + start[0], start[1] - start[0] - 1};
  }

  /// For each line of this batch, of all its bytes. None is zero. They differ between `Vectors`.
  const std::uint64_t* hashes() const { return batch_->hashes.data(); }

 private:
  void Fill();

  std::string_view text_;
  Vectors vectors_;
  std::array<Batch, 2> batches_;
  const Batch* batch_ = &batches_[1];
  std::size_t done_ = 0;
  std::size_t usual_bytes_ = kMostLines;  ///< Of a batch that is not quite full.
};

}  // namespace fg
