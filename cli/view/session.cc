#include "cli/view/session.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>
#include <utility>

#include "base/errors.h"
#include "cli/view/terminal.h"

namespace fg {
namespace {

viewer::Grid WithWorkingNote(viewer::Grid grid) {
  const viewer::Size size = grid.size();
  grid.Fill(size.rows - 1, 0, size.columns, {});
  grid.Write(size.rows - 1, 1, "working… Ctrl-C quits", {viewer::Tone::kWarm});
  return grid;
}

}  // namespace

ViewSession::ViewSession(viewer::Browser browser)
    : browser_(std::move(browser)), woken_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!woken_.valid()) ThrowSystemError("cannot make an event descriptor");
}

void ViewSession::Post(Event event) {
  const std::lock_guard lock(mutex_);
  events_.push_back(std::move(event));
  posted_.notify_one();
}

void ViewSession::Wake() const { eventfd_write(woken_.get(), 1); }

void ViewSession::Work() {
  LeaveSignalsToTheTerminal();
  std::unique_lock lock(mutex_);
  while (!over_) {
    posted_.wait(lock, [&] { return over_ || !events_.empty(); });
    const std::deque<Event> events = std::exchange(events_, {});
    working_ = true;
    lock.unlock();
    std::optional<viewer::Grid> grid;
    std::exception_ptr failure;
    try {
      for (const Event& event : events) {
        if (!browser_.has_quit()) event(browser_);
      }
      grid = browser_.Draw();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    working_ = false;
    drawn_ = std::move(grid);
    failure_ = failure;
    over_ = over_ || failure || browser_.has_quit();
    Wake();
  }
}

void ViewSession::Converse(Terminal& terminal) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kPatience{25};
  // A new size is told by a signal, which may come just before the wait.
  constexpr int kLongestWait = 250;
  viewer::Grid shown(terminal.size());
  viewer::Size size{0, 0};
  auto overdue = Clock::time_point::max();  // When to say that a key is still being worked on.
  while (true) {
    while (const std::optional<viewer::Key> key = terminal.ReadKey()) {
      Post([pressed = *key](viewer::Browser& browser) { browser.Press(pressed); });
      overdue = std::min(overdue, Clock::now() + kPatience);
    }
    if (size != terminal.size()) {
      size = terminal.size();
      Post([size](viewer::Browser& browser) { browser.Resize(size); });
    }

    std::unique_lock lock(mutex_);
    if (over_) return;
    std::optional<viewer::Grid> drawn = std::exchange(drawn_, std::nullopt);
    const bool is_idle = events_.empty() && !working_;
    lock.unlock();
    if (drawn) {
      terminal.Show(shown = std::move(*drawn));
      overdue = is_idle ? Clock::time_point::max() : Clock::now() + kPatience;
    } else if (Clock::now() >= overdue) {
      terminal.Show(WithWorkingNote(shown));
      overdue = Clock::time_point::max();
    }

    std::array<pollfd, 2> watched{{{terminal.descriptor(), POLLIN}, {woken_.get(), POLLIN}}};
    poll(watched.data(), watched.size(), overdue == Clock::time_point::max() ? kLongestWait : 5);
    if ((watched[0].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0) return;
    eventfd_t count = 0;
    eventfd_read(woken_.get(), &count);
  }
}

void ViewSession::Run() {
  Terminal terminal;
  std::thread worker([this] { Work(); });
  std::exception_ptr failure;
  try {
    Converse(terminal);
  } catch (...) {
    failure = std::current_exception();
  }
  std::unique_lock lock(mutex_);
  over_ = true;
  posted_.notify_one();
  if (!failure) failure = failure_;
  lock.unlock();
  worker.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace fg
