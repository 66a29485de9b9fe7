#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

namespace fg {

/// One line on standard error that says what is being done, how far it is and how long it has
/// taken. Work that is over within half a second shows nothing. Any thread may call any method.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { End(); }

  /// Starts a stage of the work.
  void Show(std::string_view doing);

  /// Bytes of the stage that are done, of `size` if that is not zero.
  void Advance(std::uint64_t done, std::uint64_t size);

  /// Writes whole lines of text in the line's place.
  void Interject(const std::string& text);

  /// Removes the line, and leaves no thread behind.
  void End();

 private:
  using Clock = std::chrono::steady_clock;

  void KeepDrawing();
  std::string Text() const;
  void Erase();

  std::mutex mutex_;
  std::condition_variable ended_;
  std::thread drawer_;
  std::string doing_;  ///< Empty between two spells of work.
  std::uint64_t done_ = 0;
  std::uint64_t size_ = 0;
  std::optional<Clock::time_point> started_;  ///< The first stage.
  Clock::time_point advanced_;
  bool drawn_ = false;
};

}  // namespace fg
