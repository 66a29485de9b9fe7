#pragma once

#include <map>
#include <vector>

#include "sampler/waits/account/causes.h"

namespace fg::waits {

/// The waits that were glimpsed, to speak for those that were not.
///
/// The chance of a glimpse grows with a wait's length, and not in proportion. But waits of like
/// lengths are glimpsed as often as their time deserves, so the nearest of them is a fair draw from
/// them.
class Witnesses {
 public:
  void Add(Nanos length, Nanos time, const Cause* cause);

  /// Null if none is of like length, or within `octaves` doublings of that.
  const Cause* Find(Nanos length, Nanos time, int octaves) const;

  /// Keeps the last of each length, however old.
  void Forget(Nanos before);
  void ListCauses(CausesInUse& causes) const;
  bool empty() const { return by_length_.empty(); }

 private:
  struct Witness {
    Nanos time = 0;
    const Cause* cause = nullptr;
  };
  std::map<int, std::vector<Witness>> by_length_;
};

}  // namespace fg::waits
