#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace fg {

/// A read-only mapping of a file that never faults: where the file has shrunk it holds zeros, and a
/// zero follows its end. What is written to the file shows in it, so a reader must check each value
/// as it uses it.
///
/// The first one installs a handler for SIGBUS, which leaves any other fault to the earlier
/// handler.
class GuardedMapping {
 public:
  GuardedMapping(int descriptor, std::size_t size);
  GuardedMapping(const GuardedMapping&) = delete;
  GuardedMapping& operator=(const GuardedMapping&) = delete;
  ~GuardedMapping();

  /// Empty if the file could not be mapped.
  std::string_view bytes() const { return slot_ ? std::string_view(start_, size_) : ""; }

 private:
  char* start_ = nullptr;
  std::size_t size_;
  std::optional<std::size_t> slot_;  // In the handler's table.
};

}  // namespace fg
