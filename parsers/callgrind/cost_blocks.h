#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace fg::callgrind {

/// Whether `c` starts an absolute position, or one relative to the last.
constexpr bool StartsPosition(char c) { return IsDigit(c) || c == '+' || c == '-' || c == '*'; }

/// Finds and sums the blocks of costs in a chunk. A block holds only lines written in the plainest
/// way, and the jumps between them; or one call, with its line of costs; or one line that refers to
/// a name by its number alone, as "cfn=(7)" does.
class CostBlocks {
 public:
  enum class Kind : std::uint8_t {
    kCosts,
    kCall,
    kFunction,
    kFunctionFile,
    kLineFile,
    kObject,
    kCallee,
    kCalleeFile,
    kCalleeObject,
  };

  struct Block {
    std::string_view text;
    std::uint32_t lines = 0;
    std::uint32_t first_sum = 0;
    std::uint32_t columns = 0;
    Kind kind = Kind::kCosts;
    std::int64_t number = 0;  ///< A call's count, or a name's number.
  };

  /// `chunk` is as ChunkWorker::Scan gets it. Each cost line starts with so many `positions`.
  void Scan(std::string_view chunk, std::size_t positions);

  std::span<const Block> blocks() const { return blocks_; }
  std::span<const std::int64_t> Sums(const Block& block) const {
    return std::span(sums_).subspan(block.first_sum, block.columns);
  }

 private:
  /// Adds the block that starts at `at`, if one does, and returns its end.
  const char* ScanBlock(const char* at, const char* end, std::size_t positions);
  const char* ScanCall(const char* at, const char* end, std::size_t positions);
  const char* ScanReference(const char* at, const char* end);
  void AddBlock(Block block, std::span<const std::int64_t> sums);

  std::vector<Block> blocks_;
  std::vector<std::int64_t> sums_;
};

}  // namespace fg::callgrind
