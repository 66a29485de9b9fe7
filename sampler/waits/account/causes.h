#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "sampler/departures.h"
#include "sampler/sample.h"
#include "sampler/waits/account/parking.h"
#include "sampler/waits/news.h"

namespace fg::waits {

/// A stack that time is charged to.
struct Cause {
  std::vector<CodeLocation> stack;  ///< Innermost first.
  StackEnd end = StackEnd::kComplete;
  ThreadState state = ThreadState::kRunning;
  std::string waited_for;
  std::optional<ParkingPlaces::Place> place;
};

using CausesInUse = std::unordered_set<const Cause*>;

/// Turns glimpses into causes, of which it keeps each distinct one, and gives names to code and
/// locks.
class Causes {
 public:
  explicit Causes(ParkingPlaces& places) : places_(places) {}

  const Cause* Of(std::int32_t pid, const Cause& unwound, const WaitReason& reason);

  void SetSpace(std::int32_t pid, std::shared_ptr<const AddressSpace> space);
  void ForgetProcess(std::int32_t pid) { processes_.erase(pid); }
  /// Drops the other causes, the processes that have ended, and all names.
  void KeepOnly(const CausesInUse& in_use, Departures& departures);
  /// Its symbol, else its address.
  const std::string& NameOfLock(std::int32_t pid, std::uint64_t futex);

  /// The program's own functions on a stack, innermost first: "load ← run ← main".
  std::string Describe(const Cause& cause);
  struct Locker {
    std::string name;
    bool locks =
        false;  ///< Otherwise no function on the stack was found to, and it is the innermost.
  };
  /// The function that took the lock, on the stack of a thread that holds one.
  Locker FindLocker(const Cause& holder);

 private:
  struct Site {
    std::optional<ThreadState> futex_state;
    absl::flat_hash_map<ThreadState, ParkingPlaces::Place> places;
  };
  struct FutexName {
    std::string text;
    bool is_symbol = false;
  };
  struct Process {
    std::shared_ptr<const AddressSpace> space;
    absl::node_hash_map<std::uint64_t, FutexName> futexes;
  };

  /// Innermost first; one empty name for code that has none.
  const std::vector<std::string>& NamesAt(const CodeLocation& location);
  std::vector<std::string_view> NamesOn(const std::vector<CodeLocation>& stack);
  FutexName& FindFutex(std::int32_t pid, std::uint64_t futex);
  std::string OwnNameAt(const CodeLocation& location);
  /// Its calls of functions that lock.
  const std::vector<std::uint64_t>& LockCallsIn(const ObjectFile& object, const Symbol& function);

  ParkingPlaces& places_;
  absl::node_hash_map<CodeLocation, std::vector<std::string>> names_;
  absl::node_hash_map<std::vector<CodeLocation>, Site> sites_;
  absl::node_hash_map<std::tuple<const Site*, ThreadState, std::string>, Cause> causes_;
  absl::node_hash_map<std::int32_t, Process> processes_;
  absl::node_hash_map<const Symbol*, std::vector<std::uint64_t>> lock_calls_;
  std::size_t nameless_locks_ = 0;
};

}  // namespace fg::waits
