#pragma once

// Writes protobuf by hand, in schemas that no installed library has.

#include <cstdint>
#include <initializer_list>
#include <string>

namespace fg::fake_proto {

inline std::string Varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
  return bytes + static_cast<char>(number);
}

inline std::string Number(std::uint64_t tag, std::uint64_t number) {
  return Varint(tag << 3U) + Varint(number);
}

inline std::string Nested(std::uint64_t tag, const std::string& bytes) {
  return Varint(tag << 3U | 2U) + Varint(bytes.size()) + bytes;
}

inline std::string Packed(std::uint64_t tag, std::initializer_list<std::uint64_t> numbers) {
  std::string bytes;
  for (const std::uint64_t number : numbers) bytes += Varint(number);
  return Nested(tag, bytes);
}

inline std::string LittleEndian(std::uint64_t number, int size) {
  std::string bytes;
  for (; size > 0; --size, number >>= 8U) bytes += static_cast<char>(number);
  return bytes;
}

inline std::string BigEndian(std::uint64_t number, int size) {
  const std::string bytes = LittleEndian(number, size);
  return {bytes.rbegin(), bytes.rend()};
}

}  // namespace fg::fake_proto
