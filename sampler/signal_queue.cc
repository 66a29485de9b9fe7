#include "sampler/signal_queue.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include "base/errors.h"

namespace fg {
namespace {

bool IsIgnored(int signal) {
  struct sigaction action {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

SignalQueue::SignalQueue(std::initializer_list<int> extra) {
  sigset_t caught;
  sigemptyset(&caught);
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD}) {
    sigaddset(&caught, signal);
  }
  if (!IsIgnored(SIGHUP)) sigaddset(&caught, SIGHUP);  // Otherwise we run under nohup.
  for (const int signal : extra) {
    if (signal != 0) sigaddset(&caught, signal);
  }

  descriptor_ = Descriptor(signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!descriptor_.valid()) ThrowSystemError("cannot watch for signals");
  pthread_sigmask(SIG_BLOCK, &caught, &original_mask_);

  // Where SIGCHLD is ignored, the kernel throws the command's exit status away.
  struct sigaction default_action {};
  default_action.sa_handler = SIG_DFL;
  sigaction(SIGCHLD, &default_action, &original_child_action_);
}

SignalQueue::~SignalQueue() {
  while (Take()) {
  }
  RestoreOriginalState();
}

std::optional<SignalQueue::Signal> SignalQueue::Take() {
  signalfd_siginfo info{};
  if (read(descriptor_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
  const int number = static_cast<int>(info.ssi_signo);
  // A hang-up goes to the session's leader alone.
  const bool to_group =
      number == SIGINT || number == SIGQUIT || (number == SIGHUP && getsid(0) != getpid());
  return Signal{.number = number, .from_terminal = info.ssi_code == SI_KERNEL && to_group};
}

void SignalQueue::RestoreOriginalState() const {
  sigaction(SIGCHLD, &original_child_action_, nullptr);
  pthread_sigmask(SIG_SETMASK, &original_mask_, nullptr);
}

}  // namespace fg
