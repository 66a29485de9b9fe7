#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>

#include "model/waits/reasons.h"

namespace fg::waits {

/// Tells the places where threads are parked until there is work from those where work is held up.
///
/// A thread other than its process's first is parked on a condition, in an event loop or in accept,
/// if its stack has a name such as `pop` or `wait_for_work`, or if it is the outermost such place
/// of two threads or more. First threads are parked only together, as a server's worker processes
/// are.
class ParkingPlaces {
 public:
  using Place = std::size_t;

  /// One for each distinct stack.
  Place Add(ThreadState state, StackNames names);
  void Remove(Place place) { places_.erase(place); }
  /// False if no thread is ever idle there.
  bool MayPark(Place place) const { return places_.at(place).evidence != Evidence::kAgainst; }

  struct Visitor {
    std::int64_t tid = 0;
    bool is_main = false;
  };
  void NoteVisit(Place place, Visitor visitor);
  void Forget(std::int64_t tid) { homes_.erase(tid); }

  /// By the visits noted so far. `is_endless` says that the thread was not seen to go on.
  bool IsIdle(Place place, Visitor visitor, bool is_endless) const;

 private:
  enum class Evidence : std::uint8_t { kAgainst, kNone, kFor };
  struct Facts {
    Evidence evidence = Evidence::kAgainst;
    bool serves = false;  ///< It waits for clients.
    std::size_t depth = 0;
    std::int64_t first_visitor = 0;
    bool is_shared = false;

    /// A thread's home is its place of the lowest rank.
    std::size_t rank() const { return evidence == Evidence::kFor ? 0 : depth; }
  };
  static Evidence Weigh(StackNames names);

  std::unordered_map<Place, Facts> places_;
  Place next_place_ = 0;
  std::unordered_map<std::int64_t, std::size_t> homes_;
};

}  // namespace fg::waits
