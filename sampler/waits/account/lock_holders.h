#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/diagnostics.h"
#include "sampler/waits/account/thread_account.h"

namespace fg::waits {

using Accounts = std::map<std::int32_t, ThreadAccount>;

/// Charges the time that threads waited for each lock to the stacks that held it.
///
/// Sightings of the holder come at random moments, so they divide that time fairly. A holder that
/// was blocked is at its wait's stack. One that ran is at the nearest of the CPU samples that fell
/// while the lock is known to have been held.
class LockHolders {
 public:
  struct Charge {
    NamedThread holder;
    const std::string& lock;
    const Cause& cause;
    Nanos time = 0;
    Nanos waited = 0;
  };

  explicit LockHolders(Books& books) : books_(books) {}

  void Add(const HolderSighting& sighting);
  void AddWait(const std::string& lock, Nanos length);

  /// Between the accounts' Charge and Drop.
  void Settle(const Accounts& accounts, Nanos horizon,
              const std::function<void(const Charge&)>& emit);

  /// Of the locks for which threads waited at least this long, the worst few.
  std::vector<Diagnostic> Findings(Nanos least) const;

  /// Drops the locks that nobody has waited for since the last call, and adds the others' causes.
  /// Their sums start anew, so there are no Findings after this.
  void Forget(CausesInUse& causes);

 private:
  struct Lock {
    Nanos waited = 0;
    Nanos uncharged = 0;
    std::vector<HolderSighting> sightings;
    std::shared_ptr<const Cause> last_work;  ///< The last sample of a holder.
    std::map<std::string, Nanos> by_function;
  };

  void SettleLock(const std::string& name, Lock& lock, std::span<const HolderSighting> sightings,
                  const Accounts& accounts, const std::function<void(const Charge&)>& emit);

  Books& books_;
  std::map<std::string, Lock> locks_;
  bool has_forgotten_ = false;
};

/// Names each thread of the cycle, what it waits for, and where. Needs the accounts' stretches.
Diagnostic DescribeDeadlock(const Deadlock& deadlock, const Accounts& accounts, Causes& causes);

}  // namespace fg::waits
