#pragma once

#include <cstddef>
#include <functional>
#include <optional>

namespace fg {

/// A piece of work that is ready but for its commit. Tickets count from zero, with none left out.
struct Prepared {
  /// Calls `prepare`, which returns the commit. If it throws, the commit throws that.
  Prepared(std::size_t number, const std::function<std::function<void()>()>& prepare);

  std::size_t ticket;
  std::function<void()> commit;
};

/// Calls `next` on up to so many threads until it gives nothing, and commits what it gave in the
/// order of the tickets, all on this thread. The first commit that throws ends the work.
///
/// Unlike with OrderedCommits, what the commits change stays in one core's cache. That suits
/// commits that are a large part of the work, and that own what they need.
void CommitOnOneThread(int threads, const std::function<std::optional<Prepared>()>& next);

}  // namespace fg
