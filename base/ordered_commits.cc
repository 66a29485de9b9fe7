#include "base/ordered_commits.h"

#include <exception>

#include "base/spin.h"

namespace fg {

bool OrderedCommits::Run(std::size_t ticket, const std::function<void()>& prepare,
                         const std::function<void()>& commit) {
  std::exception_ptr failure;
  try {
    prepare();
  } catch (...) {
    failure = std::current_exception();
  }
  WaitFor(ticket);
  if (failed_) return false;
  try {
    if (!failure) commit();
  } catch (...) {
    failure = std::current_exception();
  }
  failed_ = failure != nullptr;
  Pass(ticket + 1);
  if (failure) std::rethrow_exception(failure);
  return true;
}

void OrderedCommits::WaitFor(std::size_t ticket) {
  const auto is_our_turn = [&] { return turn_ == ticket || failed_; };
  if (SpinUntil(is_our_turn)) return;
  std::unique_lock lock(mutex_);
  turn_changed_.wait(lock, is_our_turn);
}

void OrderedCommits::Pass(std::size_t turn) {
  const std::lock_guard lock(mutex_);
  turn_ = turn;
  turn_changed_.notify_all();
}

}  // namespace fg
