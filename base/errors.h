#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace fg {

/// Bad input, or a failure of the system; what() is ready to print. Commands exit with 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Flags that make no sense. Commands exit with 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

struct Position {
  std::uint64_t line = 0;  ///< One-based; zero in binary input.
  std::uint64_t byte = 0;  ///< Counted after decompression.
  bool operator==(const Position&) const = default;
};

/// A fault at a known place in an input.
class ParseError : public Error {
 public:
  ParseError(std::string_view file, Position at, std::string_view problem);
  Position position() const { return position_; }

 private:
  Position position_;
};

/// Throws an Error that reads "`action`: " and the meaning of errno.
[[noreturn]] void ThrowSystemError(std::string_view action);

/// Says that `word` is no `kind`, and suggests the nearest of `choices` or lists them.
UsageError UnknownChoice(std::string_view kind, std::string_view word,
                         const std::vector<std::string_view>& choices);

/// Quotes a piece of input for a message, shortened to fit on a line.
std::string Excerpt(std::string_view text);

}  // namespace fg
