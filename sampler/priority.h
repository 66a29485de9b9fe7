#pragma once

namespace fg {

/// Asks the scheduler to run the calling thread promptly, however many threads the target has
/// runnable: with a higher priority if that is allowed, and in short slices, which anyone may have
/// from Linux 6.12 on. Threads and processes that it makes afterwards would inherit both.
void GetAheadOfTarget();

}  // namespace fg
