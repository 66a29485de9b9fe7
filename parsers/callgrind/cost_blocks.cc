#include "parsers/callgrind/cost_blocks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "parsers/callgrind/one_cost_lines.h"

namespace fg::callgrind {
namespace {

// No chunk has enough numbers of this length for their sum to overflow.
constexpr std::ptrdiff_t kMostPlainDigits = 12;
constexpr std::size_t kMostColumns = 32;
constexpr char kCalls[] = "calls=";

using Columns = std::array<std::int64_t, kMostColumns>;

const char* NextLine(const char* at, const char* end) {
  return static_cast<const char*>(std::memchr(at, '\n', end - at)) + 1;
}

/// The padding after a chunk lets this look past the end of a short line.
template <std::size_t kSize>
bool StartsWith(const char* at, const char (&prefix)[kSize]) {
  return std::memcmp(at, prefix, kSize - 1) == 0;
}

/// Moves past the digits at `at`. Their value means nothing if they are more than kMostPlainDigits.
std::int64_t ScanNumber(const char*& at) {
  std::uint64_t value = 0;
  while (IsDigit(*at)) value = value * 10 + (*at++ - '0');
  return static_cast<std::int64_t>(value);
}

/// Moves past the position at `at`. False if it is not plain.
bool ScanMove(const char*& at, Move& move) {
  constexpr std::ptrdiff_t kMostHexDigits = 16;
  const char sign = IsDigit(*at) ? '\0' : *at++;
  move = {.is_relative = sign != '\0'};
  if (sign == '*') return true;
  const char* const start = at;
  if (StartsWith(at, "0x")) {
    const auto [end, error] = std::from_chars(at + 2, at + 2 + kMostHexDigits, move.amount, 16);
    if (error != std::errc()) return false;
    at = end;
  } else {
    move.amount = static_cast<std::uint64_t>(ScanNumber(at));
    if (at == start || at - start > kMostPlainDigits) return false;
  }
  if (sign == '-') move.amount = -move.amount;
  return true;
}

/// Reads a plain cost line into `moves` and `values`. Returns the next line, or null for any other.
const char* ScanCostLine(const char* at, Positions positions, Move* moves, Columns& values,
                         std::size_t& count) {
  for (; positions.count > 0; --positions.count, positions.kept >>= 1) {
    if (!StartsPosition(*at)) return nullptr;
    if ((positions.kept & 1) == 0) {
      while (*++at > ' ') {
      }
    } else if (!ScanMove(at, *moves++)) {
      return nullptr;
    }
    if (*at++ != ' ') return nullptr;
  }
  for (count = 0; IsDigit(*at); ++count) {
    const char* const start = at;
    const std::int64_t value = ScanNumber(at);
    if (at - start > kMostPlainDigits || count == kMostColumns) return nullptr;
    values[count] = value;
    if (*at == ' ') ++at;
  }
  if (*at == '\r') ++at;
  return *at == '\n' ? at + 1 : nullptr;
}

}  // namespace

const char* CostBlocks::ScanBlock(const char* at, const char* end) {
  const char* const start = at;
  Columns sums;
  Columns values;
  sums[0] = 0;
  std::size_t columns = 1;
  std::uint32_t lines = 0;
  for (;; ++lines) {
    if (columns == 1) at = SumOneCostLines(at, end, positions_.count, sums[0], lines);
    if (at == end) break;
    std::size_t count = 0;
    if (const char* const next = ScanCostLine(at, {positions_.count}, nullptr, values, count)) {
      for (; columns < count; ++columns) sums[columns] = 0;
      for (std::size_t i = 0; i < count; ++i) sums[i] += values[i];
      at = next;
    } else if (lines > 0 && IsJump(at)) {
      at = NextLine(at, end);
    } else {
      break;
    }
  }
  if (lines > 0)
    AddCosts(AddBlock(Kind::kCosts, {start, at}, lines), std::span(sums).first(columns));
  return at;
}

const char* CostBlocks::ScanPlaces(const char* at, const char* end) {
  const auto kept = static_cast<std::size_t>(std::popcount(positions_.kept));
  const auto stays = [](const Move& next, const Move& first) {
    return next.is_relative ? next.amount == 0 : !first.is_relative && next.amount == first.amount;
  };
  Columns values;
  std::size_t count = 0;
  // A place's events are listed as they first cost something, wherever a chunk ends.
  const auto has_new_event = [&](const Block& block) {
    for (std::size_t i = 0; i < count; ++i) {
      if (values[i] != 0 && (i >= block.columns || sums_[block.first_sum + i] == 0)) return true;
    }
    return false;
  };
  for (Block* block = nullptr; at != end;) {
    const char* next = ScanCostLine(at, positions_, of_line_.data(), values, count);
    if (next == nullptr) {
      if (block == nullptr || !IsJump(at)) break;
      next = NextLine(at, end);
    } else if (block == nullptr || has_new_event(*block) ||
               !std::equal(of_line_.data(), of_line_.data() + kept, Moves(*block), stays)) {
      block = &AddBlock(Kind::kCosts, {at, at}, 0);
      AddCosts(*block, std::span(values).first(count));
    } else {
      for (; block->columns < count; ++block->columns) sums_.push_back(0);
      for (std::size_t i = 0; i < count; ++i) sums_[block->first_sum + i] += values[i];
    }
    block->text = {block->text.data(), next};
    ++block->lines;
    at = next;
  }
  return at;
}

const char* CostBlocks::ScanCall(const char* at, const char* end) {
  const char* const digits = at + std::size(kCalls) - 1;
  const char* after = digits;
  const std::int64_t count = ScanNumber(after);
  const char* const costs = NextLine(after, end);
  if (costs == end) return end;
  Columns values;
  std::size_t columns = 0;
  const char* const next = ScanCostLine(costs, positions_, of_line_.data(), values, columns);
  if (next == nullptr || after == digits || after - digits > kMostPlainDigits || *after != ' ') {
    return NextLine(costs, end);
  }
  AddCosts(AddBlock(Kind::kCall, {at, next}, 2, count), std::span(values).first(columns));
  return next;
}

const char* CostBlocks::ScanReference(const char* at, const char* end) {
  const bool is_callee = *at == 'c';
  const char* const key = at + (is_callee ? 1 : 0);
  Kind kind{};
  if (StartsWith(key, "fn=(")) {
    kind = is_callee ? Kind::kCallee : Kind::kFunction;
  } else if (StartsWith(key, "fi=(") || (!is_callee && StartsWith(key, "fe=("))) {
    kind = is_callee ? Kind::kCalleeFile : Kind::kLineFile;
  } else if (StartsWith(key, "fl=(")) {
    kind = is_callee ? Kind::kCalleeFile : Kind::kFunctionFile;
  } else if (StartsWith(key, "ob=(")) {
    kind = is_callee ? Kind::kCalleeObject : Kind::kObject;
  } else {
    return NextLine(at, end);
  }
  const char* const digits = key + std::size("fn=(") - 1;
  const char* after = digits;
  const std::int64_t number = ScanNumber(after);
  if (after == digits || after - digits > kMostPlainDigits || !StartsWith(after, ")\n")) {
    return NextLine(after, end);
  }
  AddBlock(kind, {at, after + 2}, 1, number);
  return after + 2;
}

// Filled in place: a copy of a struct whose fields were just written stalls the processor.
inline CostBlocks::Block& CostBlocks::AddBlock(Kind kind, std::string_view text,
                                               std::uint32_t lines, std::int64_t number) {
  Block& block = blocks_.emplace_back();
  block.text = text;
  block.lines = lines;
  block.kind = kind;
  block.number = number;
  return block;
}

inline void CostBlocks::AddCosts(Block& block, std::span<const std::int64_t> sums) {
  block.first_sum = static_cast<std::uint32_t>(sums_.size());
  block.first_move = static_cast<std::uint32_t>(moves_.size());
  block.columns = static_cast<std::uint8_t>(sums.size());
  for (const std::int64_t sum : sums) sums_.push_back(sum);
  const Move* move = of_line_.data();
  for (std::uint32_t kept = positions_.kept; kept != 0; kept &= kept - 1) moves_.push_back(*move++);
}

void CostBlocks::Scan(std::string_view chunk, Positions positions) {
  positions_ = positions;
  blocks_.clear();
  sums_.clear();
  moves_.clear();
  const char* const end = chunk.data() + chunk.size();
  for (const char* at = chunk.data(); at != end;) {
    if (StartsPosition(*at)) at = positions.kept == 0 ? ScanBlock(at, end) : ScanPlaces(at, end);
    if (at == end) break;
    at = StartsWith(at, kCalls) ? ScanCall(at, end) : ScanReference(at, end);
  }
}

}  // namespace fg::callgrind
