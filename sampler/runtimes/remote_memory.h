#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace fg {

/// One look at the memory of another process, which goes on running. Neighbouring fields are read
/// together and only once, so they agree with each other. What cannot be read is zeros.
class RemoteMemory {
 public:
  /// `tid` is any living thread of the process.
  explicit RemoteMemory(int tid) : tid_(tid) {}

  template <typename Field>
  Field Read(std::uint64_t address) {
    Field field{};
    Copy(address, reinterpret_cast<char*>(&field), sizeof field);
    return field;
  }
  std::uint64_t Word(std::uint64_t address) { return Read<std::uint64_t>(address); }
  std::string Bytes(std::uint64_t address, std::size_t size);

  /// Whether the kernel refused a read for lack of permission.
  bool refused() const { return refused_; }

 private:
  using Block = std::array<char, 1024>;

  void Copy(std::uint64_t address, char* out, std::size_t size);
  void Fetch(std::uint64_t address, Block& block);

  int tid_;
  bool refused_ = false;
  std::map<std::uint64_t, Block> blocks_;
};

}  // namespace fg
