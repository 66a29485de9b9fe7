#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace fg::jfr {

/// A fault in a chunk. Whoever catches it knows the file and the place.
class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads the numbers and strings of a record. Throws Damage at its end.
class Cursor {
 public:
  Cursor() = default;
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view Bytes(std::uint64_t size) {
    if (size > rest_.size()) throw Damage("a record ends within one of its values");
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  std::uint8_t Byte() { return static_cast<std::uint8_t>(Bytes(1).front()); }

  /// LEB128, except that a ninth byte gives all of its eight bits.
  std::uint64_t Number() {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 56; shift += 7) {
      const std::uint64_t byte = Byte();
      number |= (byte & 0x7FU) << shift;
      if (byte < 0x80) return number;
    }
    return number | std::uint64_t{Byte()} << 56U;
  }

  /// Appends a string to `text`, in UTF-8, unless that is null. For a string that is kept among the
  /// constants, gives its key instead.
  std::optional<std::uint64_t> String(std::string* text);

 private:
  std::string_view rest_;
};

}  // namespace fg::jfr
