#include "parsers/callgrind/cost_blocks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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

bool IsJump(const char* at) { return StartsWith(at, "jcnd=") || StartsWith(at, "jump="); }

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

#ifdef __SSE2__

/// Sums the lines from `at` on that are short and have one cost, as nearly all are in a file of one
/// event. They differ too much in length for a branch on each character to be predicted.
const char* SumShortLines(const char* at, const char* end, std::size_t positions, std::int64_t& sum,
                          std::uint32_t& lines) {
  for (; at != end; ++lines) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
    const auto equal = [bytes](char c) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)); };
    const auto between = [bytes](char low, char high) {
      return _mm_and_si128(_mm_cmpgt_epi8(bytes, _mm_set1_epi8(static_cast<char>(low - 1))),
                           _mm_cmplt_epi8(bytes, _mm_set1_epi8(static_cast<char>(high + 1))));
    };
    const auto bits = [](__m128i mask) { return static_cast<unsigned>(_mm_movemask_epi8(mask)); };
    const unsigned ends = bits(equal('\n'));
    if (ends == 0) break;
    const int size = std::countr_zero(ends);
    const unsigned line = (1U << size) - 1;
    const unsigned spaces = bits(equal(' ')) & line;
    const unsigned digits = bits(between('0', '9'));
    const unsigned starts = digits | bits(_mm_or_si128(between('*', '+'), equal('-')));
    const int cost_start = std::bit_width(spaces);
    const int cost_size = size - cost_start;
    unsigned last_space = spaces;
    for (std::size_t i = 1; i < positions; ++i) last_space &= last_space - 1;

    const unsigned faults =
        ((spaces << 1 | 1) & line & ~starts) | (line >> cost_start << cost_start & ~digits) |
        (bits(_mm_cmplt_epi8(bytes, _mm_set1_epi8(' '))) & line) | (last_space & (last_space - 1));
    if (faults != 0 || last_space == 0 || cost_size > 8) break;

    // Eight digits at once: pairs, then fours, then the whole.
    std::uint64_t word = 0;
    std::memcpy(&word, at + cost_start, sizeof word);
    const int half_shift = 4 * (8 - cost_size);
    word = (word << half_shift << half_shift & 0x0f0f0f0f0f0f0f0f) * (10 << 8 | 1) >> 8;
    word = (word & 0x00ff00ff00ff00ff) * (100 << 16 | 1) >> 16;
    sum += static_cast<std::int64_t>((word & 0x0000ffff0000ffff) * (10000ULL << 32 | 1) >> 32);
    at += size + 1;
  }
  return at;
}

#else

const char* SumShortLines(const char* at, const char*, std::size_t, std::int64_t&, std::uint32_t&) {
  return at;
}

#endif

}  // namespace

const char* CostBlocks::ScanBlock(const char* at, const char* end) {
  const char* const start = at;
  Columns sums;
  Columns values;
  sums[0] = 0;
  std::size_t columns = 1;
  std::uint32_t lines = 0;
  for (;; ++lines) {
    if (columns == 1) at = SumShortLines(at, end, positions_.count, sums[0], lines);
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
  if (lines > 0) AddBlock({.text = {start, at}, .lines = lines}, std::span(sums).first(columns));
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
      AddBlock({.text = {at, at}}, std::span(values).first(count));
      block = &blocks_.back();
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
  AddBlock({.text = {at, next}, .lines = 2, .kind = Kind::kCall, .number = count},
           std::span(values).first(columns));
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
  blocks_.push_back({.text = {at, after + 2}, .lines = 1, .kind = kind, .number = number});
  return after + 2;
}

void CostBlocks::AddBlock(Block block, std::span<const std::int64_t> sums) {
  block.first_sum = static_cast<std::uint32_t>(sums_.size());
  block.first_move = static_cast<std::uint32_t>(moves_.size());
  block.columns = static_cast<std::uint8_t>(sums.size());
  blocks_.push_back(block);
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
