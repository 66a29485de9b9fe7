#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace fg::callgrind {

/// Whether `c` starts an absolute position, or one relative to the last.
constexpr bool StartsPosition(char c) { return IsDigit(c) || c == '+' || c == '-' || c == '*'; }

/// How cost lines start.
struct alignas(8) Positions {
  std::uint32_t count = 1;
  std::uint32_t kept = 0;  ///< A bit for each of the first 32, if the profile keeps its values.

  bool operator==(const Positions&) const = default;
};

/// What a cost line says of one position.
struct Move {
  std::uint64_t amount = 0;  ///< Wraps around, to go down.
  bool is_relative = true;

  std::uint64_t From(std::uint64_t last) const { return (is_relative ? last : 0) + amount; }
};

/// Finds and sums the blocks of costs in a chunk. A block holds only lines written in the plainest
/// way, and the jumps between them; or one call, with its line of costs; or one line that refers to
/// a name by its number alone, as "cfn=(7)" does. No kept position changes within a block.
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
    std::uint32_t first_move = 0;
    std::uint8_t columns = 0;
    Kind kind = Kind::kCosts;
    std::int64_t number = 0;  ///< A call's count, or a name's number.
  };

  /// `chunk` is as ChunkWorker::Scan gets it.
  void Scan(std::string_view chunk, Positions positions);

  std::span<const Block> blocks() const { return blocks_; }
  std::span<const std::int64_t> Sums(const Block& block) const {
    return std::span(sums_).subspan(block.first_sum, block.columns);
  }

  /// One for each kept position, for a block of costs or a call.
  const Move* Moves(const Block& block) const { return moves_.data() + block.first_move; }

 private:
  /// Adds the block that starts at `at`, if one does, and returns its end.
  const char* ScanBlock(const char* at, const char* end);
  /// The same for all the blocks up to the next other line, where positions are kept.
  const char* ScanPlaces(const char* at, const char* end);
  const char* ScanCall(const char* at, const char* end);
  const char* ScanReference(const char* at, const char* end);
  Block& AddBlock(Kind kind, std::string_view text, std::uint32_t lines, std::int64_t number = 0);
  void AddCosts(Block& block, std::span<const std::int64_t> sums);

  Positions positions_;
  std::vector<Block> blocks_;
  std::vector<std::int64_t> sums_;
  std::vector<Move> moves_;
  std::array<Move, 32> of_line_;  ///< The moves of the line being scanned.
};

}  // namespace fg::callgrind
