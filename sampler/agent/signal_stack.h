#pragma once

#include <csignal>

// Keeps the agent's signal off the program's stacks, where a coroutine may have no room for it.
//
// Each thread always has an alternate stack that can hold our handler: the program's if that is
// large enough, else ours. The program sees only what it has set itself. Acquire and release a
// thread's stack only while it has no timer.
namespace fg::agent {

/// Finds out how much stack a signal takes on this processor, by sending one to this thread.
/// `signal` is left with no handler. False if there is no memory.
bool MeasureSignalFrame(int signal);

/// False if there is no memory, and the thread must not be sampled.
bool AcquireSignalStack();
void ReleaseSignalStack();

/// sigaltstack, as the program sees it. `signal` is ours.
int ChangeSignalStack(const stack_t* stack, stack_t* old_stack, int signal);

}  // namespace fg::agent
