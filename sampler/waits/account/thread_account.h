#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sampler/waits/account/causes.h"
#include "sampler/waits/account/witnesses.h"

namespace fg::waits {

/// A thread's time in one phase.
struct Stretch {
  static constexpr Nanos kOpen = INT64_MAX;

  Nanos began = 0;
  Nanos start = 0;  ///< Of the part that is not yet charged.
  Nanos end = kOpen;
  Phase phase{};
  // These are of a blocked one.
  Nanos woken = 0;       ///< How long before its end the thread was runnable again.
  Nanos seen_until = 0;  ///< Zero if it was not glimpsed.
  const Cause* cause = nullptr;
  bool is_witness = false;

  Nanos blocked_until() const { return std::max(end - woken, std::min(seen_until, end)); }
};

struct CpuSample {
  Nanos time = 0;
  Nanos weight = 0;
  std::shared_ptr<const Cause> cause;  ///< Null for periods that ended in the kernel, unsampled.
};

/// Time that is charged to one stack.
struct Piece {
  Nanos start = 0;
  Nanos length = 0;
  const Cause* cause = nullptr;
  ThreadState state{};
  bool is_idle = false;
};

/// What threads of one name were seen to do, for those among them of which too little was seen.
struct Kin {
  Witnesses witnesses;
  std::deque<std::shared_ptr<const Cause>> work;
  std::size_t turn = 0;
  int rounds_unused = 0;  ///< Of forgetting.
};

/// What the accounts of one recording share.
struct Books {
  explicit Books(const Plan& recording_plan)
      : plan(recording_plan),
        in_kernel{.stack = {plan.in_kernel}},
        unseen{.stack = {plan.unseen}, .state = ThreadState::kBlocked} {}

  Plan plan;
  Cause in_kernel;
  Cause unseen;
  ParkingPlaces places;
  Causes causes{places};
  std::map<std::pair<std::string, bool>, Kin>
      kins;  ///< By name, and whether they are main threads.
};

/// Gathers what is known of one thread, and shares out each moment of its life among stacks.
///
/// Its phases say exactly how much time there is to share. CPU samples divide the running time. A
/// wait goes to the stack that was glimpsed in it, else to that of a like one: see Witnesses.
class ThreadAccount {
 public:
  ThreadAccount(Books& books, std::int32_t pid, std::int32_t tid)
      : books_(books), pid_(pid), tid_(tid) {}

  void Add(const ThreadIntro& intro);
  void Add(const PhaseChange& change);
  void Add(const DelayReading& reading) { readings_.push_back(reading); }
  void Add(const Glimpse& glimpse) { glimpses_[glimpse.time].glimpse = glimpse; }
  /// A CPU sample, or the stack of a glimpse.
  void Add(const UnwoundSample& sample);
  void NoteWoken(Nanos time) { found_woken_.push_back(time); }
  void AddBlankTime(Nanos time) { blank_time_ += time; }

  // Time up to a horizon is settled in three steps, each taken by all accounts before the next.

  /// Shares what it has seen. Its phases are known until `complete_until`.
  void Testify(Nanos complete_until);
  /// `is_last` says that the recording ends at the horizon.
  std::vector<Piece> Charge(Nanos horizon, bool is_last);
  /// Forgets what was charged. The pieces' causes die with it.
  void Drop(Nanos horizon);

  /// These two see all that is not dropped.
  const Stretch* StretchAt(Nanos time) const;
  const std::deque<CpuSample>& samples() const { return samples_; }

  std::int32_t pid() const { return pid_; }
  std::int32_t tid() const { return tid_; }
  NamedThread NameAt(Nanos time) const;
  /// Its times are absent where it was not seen to begin or end.
  const Lifetime& life() const { return life_; }
  /// Nothing more is to be charged to it.
  bool IsClosed(Nanos horizon) const;
  /// When the time that is still to be charged begins; INT64_MAX if there is none.
  Nanos UnchargedFrom() const;
  /// Adds all that it refers to, and maybe null.
  void ListCauses(CausesInUse& causes) const;

 private:
  struct PendingGlimpse {
    std::optional<Glimpse> glimpse;
    std::optional<Cause> unwound;
  };
  class WorkDealer;

  ParkingPlaces::Visitor visitor() const { return {tid_, pid_ == tid_}; }
  Kin& kin() const;
  std::deque<Stretch>::iterator FirstEndingAfter(Nanos time);
  void SpreadWakeDelay(const DelayReading& reading);
  void PlaceGlimpses(Nanos complete_until);
  const Cause* Borrow(const Stretch& wait, Nanos horizon, const Kin& relatives) const;
  /// How far a stretch is charged now. A wait that is under way may be put off.
  Nanos ChargedUntil(const Stretch& stretch, Nanos horizon, bool is_last) const;
  void ChargeWait(const Stretch& wait, Nanos end, bool is_last, std::vector<Piece>& pieces);

  Books& books_;
  std::int32_t pid_;
  std::int32_t tid_;
  std::vector<std::pair<Nanos, std::string>> names_{{0, ""}};
  bool is_new_ = false;
  Lifetime life_;
  std::deque<Stretch> stretches_;
  std::deque<DelayReading> readings_;
  std::optional<DelayReading> last_reading_;
  std::deque<Nanos> found_woken_;
  Nanos usual_wake_delay_ = kUsualWakeDelay / 4;
  std::map<Nanos, PendingGlimpse> glimpses_;
  Witnesses witnesses_;
  const Cause* last_wait_ = nullptr;

  std::deque<CpuSample> samples_;
  std::size_t samples_shared_ = 0;
  std::shared_ptr<const Cause> last_work_;
  Nanos blank_time_ = 0;
  Nanos last_sample_time_ = 0;
};

}  // namespace fg::waits
