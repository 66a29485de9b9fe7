#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace fg {

/// The names in a perf-PID.map file that a running program is still adding to.
class JitNames {
 public:
  explicit JitNames(std::string path) : path_(std::move(path)) {}

  /// Makes the next Find read what has been added.
  void Expire() { expired_ = true; }

  /// Empty if there is no name. Valid until the next call.
  std::string_view Find(std::uint64_t address);

 private:
  struct Code {
    std::uint64_t start = 0;
    std::string name;
  };

  std::string ReadNewLines();
  void Update();

  std::string path_;
  bool expired_ = true;
  std::int64_t bytes_read_ = 0;
  std::string last_bytes_;  // Of those.
  std::map<std::uint64_t, Code> by_end_;
};

}  // namespace fg
