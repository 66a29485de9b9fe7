#pragma once

#include <functional>

namespace fg {

/// Calls `work(0)` here and, on each of the process's shared threads that is free before that
/// returns, one of `work(1)` to `work(threads - 1)`. Then waits for those. `work` must not throw.
///
/// A thread is started only while fewer than `most_threads` are there, the caller included, so
/// calls within calls do not multiply them. All end within a twentieth of a second of the last
/// call.
void ShareWithPool(int threads, int most_threads, const std::function<void(int)>& work) noexcept;

}  // namespace fg
