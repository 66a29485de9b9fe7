#pragma once

#include <fmt/format.h>

#include <functional>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

namespace fg {

/// Where an emitter writes: a buffer that drains into a sink or, with no sink, keeps everything.
class Output {
 public:
  using Sink = std::function<void(std::string_view)>;

  Output() = default;
  explicit Output(Sink sink) : sink_(std::move(sink)) {}

  void Write(std::string_view bytes) {
    if (bytes.size() >= kDrainBytes && sink_) {
      Flush();
      sink_(bytes);
      return;
    }
    buffer_ += bytes;
    DrainIfFull();
  }

  template <typename... Args>
  void Print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(buffer_), format, std::forward<Args>(args)...);
    DrainIfFull();
  }

  /// Ch, Put and Flush make this a RapidJSON output stream.
  using Ch = char;
  void Put(char c) {
    buffer_ += c;
    DrainIfFull();
  }

  void Flush() {
    if (!sink_ || buffer_.empty()) return;
    sink_(buffer_);
    buffer_.clear();
  }

  /// All that was written to an Output with no sink.
  std::string Take() { return std::exchange(buffer_, {}); }

 private:
  static constexpr std::size_t kDrainBytes = std::size_t{64} << 10;

  void DrainIfFull() {
    if (buffer_.size() >= kDrainBytes) Flush();
  }

  Sink sink_;
  std::string buffer_;
};

}  // namespace fg
