#include "cli/progress_line.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>
#include <utility>

#include "base/escape.h"
#include "cli/console.h"
#include "model/units.h"

namespace fg {
namespace {

constexpr std::chrono::milliseconds kProgressDelay{500};
constexpr std::chrono::milliseconds kProgressInterval{100};

/// A job that was started with `&` must not draw over the shell's prompt.
bool IsInBackground() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

void ProgressLine::Show(std::string_view doing) {
  const std::lock_guard lock(mutex_);
  doing_ = Printable(doing);
  done_ = size_ = 0;
  if (!started_) started_ = Clock::now();
  try {
    if (!drawer_.joinable()) drawer_ = std::thread([this] { KeepDrawing(); });
  } catch (const std::system_error&) {
    doing_.clear();  // Where no thread may be started, the work goes on unseen.
  }
}

void ProgressLine::Advance(std::uint64_t done, std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  done_ = done;
  size_ = size;
  advanced_ = Clock::now();
}

void ProgressLine::Interject(const std::string& text) {
  const std::lock_guard lock(mutex_);
  Erase();
  std::fputs(text.c_str(), stderr);
}

void ProgressLine::End() {
  std::unique_lock lock(mutex_);
  doing_.clear();
  Erase();
  std::thread drawer = std::move(drawer_);
  lock.unlock();
  ended_.notify_all();
  if (drawer.joinable()) drawer.join();
}

void ProgressLine::KeepDrawing() {
  std::unique_lock lock(mutex_);
  while (!ended_.wait_for(lock, kProgressInterval, [&] { return doing_.empty(); })) {
    if (Clock::now() < *started_ + kProgressDelay || IsInBackground()) continue;
    const std::string text = Text();
    const auto room = static_cast<std::size_t>(TerminalWidth(STDERR_FILENO) - 1);
    std::fputs(fmt::format("\r{}\x1b[K", TruncateUtf8(text, room)).c_str(), stderr);
    drawn_ = true;
  }
}

std::string ProgressLine::Text() const {
  std::string text = doing_;
  // A reader that seeks, or takes in all before it parses, leaves the share standing still.
  const bool is_moving = Clock::now() - advanced_ < std::chrono::seconds(1);
  if (done_ < size_ && is_moving) text += fmt::format(", {:.0f}%", Percent(done_, size_));
  if (done_ > 0 && size_ == 0) text += ", " + FormatValue(done_, {.unit = "bytes"});
  const auto taken = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - *started_);
  return taken.count() == 0 ? text : fmt::format("{} ({} s)", text, taken.count());
}

void ProgressLine::Erase() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace fg
