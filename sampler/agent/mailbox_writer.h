#pragma once

#include <ucontext.h>

#include <cstdint>

// The agent's end of the mailbox. All but OpenMailbox may be called in a signal handler.
namespace fg::agent {

/// The addresses of a thread's own stack.
struct StackBounds {
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;
};

/// False if this process is not being recorded.
bool OpenMailbox();

std::int64_t SamplingPeriod();
bool IsSampling();

/// Tells the mailbox that this is the child of a fork.
void NoteFork();

/// Copies the interrupted thread's registers and stack. False if it is too early for that, and the
/// next sample should stand for this one's time too. The last two are as in Message.
bool PostSample(const ucontext_t& context, StackBounds stack, std::int64_t cpu_time,
                std::int64_t thread_start);

/// These two are left out if the mailbox is half full.
void PostCommand();
void PostThreadEnd();

/// Sends the mappings, if samples were taken since last time. For when some are about to go.
void PostMapsIfNeeded();

}  // namespace fg::agent
