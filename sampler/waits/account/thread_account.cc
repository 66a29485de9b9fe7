#include "sampler/waits/account/thread_account.h"

#include <functional>
#include <iterator>

namespace fg::waits {
namespace {

/// A wait whose meaning is still unclear is put off until it is this long.
constexpr Nanos kLongestDelay = 10 * kSecond;
/// About the most CPU time that the kernel takes to block a thread and wake it, in a virtual
/// machine.
constexpr Nanos kCostOfWait = 80 * kMicrosecond;

/// Delays are few and long. So this takes `delay` off the ends of the waits that have the longest
/// unseen, until they are level. Returns what is left over.
Nanos PutDownToWaking(std::vector<Stretch*> waits, Nanos delay) {
  const auto unseen = [](const Stretch* wait) {
    return wait->blocked_until() - std::max(wait->began, wait->seen_until);
  };
  std::ranges::sort(waits, std::greater(), unseen);
  Nanos sum = 0;
  Nanos level = 0;
  for (std::size_t count = 1; count <= waits.size(); ++count) {
    sum += unseen(waits[count - 1]);
    level = std::max<Nanos>((sum - delay) / static_cast<Nanos>(count), 0);
    if (count < waits.size() && level >= unseen(waits[count])) break;
  }
  for (Stretch* wait : waits) {
    const Nanos part = std::max<Nanos>(unseen(wait) - level, 0);
    wait->woken += part;
    delay -= part;
  }
  return delay;
}

}  // namespace

/// Deals a thread's running time out to its samples, in their order and by their weights.
class ThreadAccount::WorkDealer {
 public:
  WorkDealer(ThreadAccount& account, Nanos horizon, Nanos running, std::int64_t waits)
      : account_(account), credit_((waits + 1) * kCostOfWait) {
    const Books& books = account.books_;
    Nanos sampled = 0;
    Nanos blank = 0;
    for (const CpuSample& sample : account.samples_) {
      if (sample.time > horizon) break;
      (sample.cause ? sampled : blank) += sample.weight;
      shares_.push_back({sample.cause ? sample.cause.get() : &books.in_kernel,
                         static_cast<double>(sample.weight)});
    }
    // Blank periods are told late, so some may be of time that was charged already.
    const Nanos room = std::clamp<Nanos>(running - sampled, 0, blank);
    for (Share& share : shares_) {
      if (share.cause == &books.in_kernel) share.left *= static_cast<double>(room) / blank;
      share.left *= static_cast<double>(running) / std::max<Nanos>(sampled + room, 1);
    }
    if (sampled + room == 0) shares_ = {{StandIn(running), 0}};
  }

  /// The stack at which the thread is, just now.
  const Cause* Current(Nanos length) {
    const Cause* cause = shares_[next_].cause;
    if (cause != &account_.books_.in_kernel || account_.last_wait_ == nullptr) return cause;
    return length <= credit_ ? account_.last_wait_ : cause;
  }

  void Deal(Nanos start, Nanos end, std::vector<Piece>& pieces) {
    while (start < end) {
      while (shares_[next_].left < 1 && next_ + 1 < shares_.size()) ++next_;
      const bool is_last = next_ + 1 == shares_.size();
      const Nanos length =
          is_last ? end - start : std::min(end - start, static_cast<Nanos>(shares_[next_].left));
      const Cause* cause = Current(length);
      if (cause != shares_[next_].cause) credit_ -= length;
      pieces.push_back({start, length, cause, ThreadState::kRunning});
      shares_[next_].left -= static_cast<double>(length);
      start += length;
    }
  }

 private:
  struct Share {
    const Cause* cause = nullptr;
    double left = 0;
  };

  /// For running time in which no sample fell.
  const Cause* StandIn(Nanos running) {
    constexpr Nanos kPeriodsOfSilence = 8;
    const Books& books = account_.books_;
    const bool only_waited = running <= credit_ && account_.last_wait_ != nullptr;
    const bool is_silent = running > kPeriodsOfSilence * books.plan.period;
    if (only_waited || (is_silent && !books.plan.sees_system_time)) return &books.in_kernel;
    if (account_.last_work_) return account_.last_work_.get();
    Kin& kin = account_.kin();
    if (!kin.work.empty()) return kin.work[kin.turn++ % kin.work.size()].get();
    return account_.last_wait_ != nullptr && !is_silent ? account_.last_wait_ : &books.unseen;
  }

  ThreadAccount& account_;
  Nanos credit_;  ///< Time in the kernel that may still be put down to the calls that waited.
  std::vector<Share> shares_;
  std::size_t next_ = 0;
};

void ThreadAccount::Add(const ThreadIntro& intro) {
  is_new_ |= intro.is_new;
  if (intro.exec_time != 0 && !stretches_.empty()) names_.emplace_back(intro.exec_time, "");
  if (!intro.name.empty()) names_.back().second = intro.name;
}

NamedThread ThreadAccount::NameAt(Nanos time) const {
  // What a process does between its fork and its exec is too brief to have been named.
  const auto holds = [&](const auto& name) { return name.first <= time && !name.second.empty(); };
  const auto name = std::find_if(names_.rbegin(), names_.rend(), holds);
  return {pid_, tid_, (name != names_.rend() ? *name : names_.back()).second};
}

Kin& ThreadAccount::kin() const {
  Kin& relatives = books_.kins[{NameAt(INT64_MAX).name, pid_ == tid_}];
  relatives.rounds_unused = 0;
  return relatives;
}

void ThreadAccount::Add(const PhaseChange& change) {
  Nanos time = change.time;
  if (!stretches_.empty()) {
    time = stretches_.back().end = std::max(time, stretches_.back().start);
  } else if (is_new_) {
    life_.start = time;
    last_reading_ = {.time = time};
  }
  life_.end = change.phase == Phase::kEnded ? std::optional(time) : std::nullopt;
  if (change.phase == Phase::kUnrecorded) last_reading_.reset();
  if (change.phase == Phase::kEnded && blank_time_ > 0) {
    samples_.push_back({std::max(time, last_sample_time_), std::exchange(blank_time_, 0)});
  }
  stretches_.push_back({.began = time, .start = time, .phase = change.phase});
}

void ThreadAccount::Add(const UnwoundSample& sample) {
  Cause cause{.stack = {sample.stack.begin(), sample.stack.end()}, .end = sample.end};
  if (sample.event == kGlimpseEvent) {
    glimpses_[sample.time].unwound = std::move(cause);
    return;
  }
  if (names_.back().second.empty()) names_.back().second = sample.thread_name;
  last_sample_time_ = std::max(last_sample_time_, sample.time);
  if (blank_time_ > 0) samples_.push_back({last_sample_time_, std::exchange(blank_time_, 0)});
  samples_.push_back({last_sample_time_, sample.weight, std::make_shared<Cause>(std::move(cause))});
}

std::deque<Stretch>::iterator ThreadAccount::FirstEndingAfter(Nanos time) {
  return std::ranges::upper_bound(stretches_, time, {}, &Stretch::end);
}

const Stretch* ThreadAccount::StretchAt(Nanos time) const {
  const auto found = std::ranges::upper_bound(stretches_, time, {}, &Stretch::end);
  return found != stretches_.end() && found->began <= time ? &*found : nullptr;
}

/// The kernel's records do not tell when a blocked thread was woken. But its counter of time
/// without a CPU has that delay, beside the preemptions.
void ThreadAccount::SpreadWakeDelay(const DelayReading& reading) {
  const std::optional<DelayReading> last = std::exchange(last_reading_, reading);
  if (!last || stretches_.empty()) return;
  Nanos delay = reading.run_delay - last->run_delay;
  if (stretches_.front().began > last->time) return;  // Some of the preemptions are forgotten.
  std::vector<Stretch*> waits;
  std::vector<Stretch*> late_waits;
  const auto end = FirstEndingAfter(reading.time);
  for (auto stretch = FirstEndingAfter(last->time); stretch < end; ++stretch) {
    if (stretch->phase == Phase::kPreempted) delay -= stretch->end - stretch->began;
    if (stretch->phase != Phase::kBlocked) continue;
    waits.push_back(&*stretch);
    const auto found = std::ranges::lower_bound(found_woken_, stretch->began);
    if (found != found_woken_.end() && *found < stretch->end - 4 * kUsualWakeDelay) {
      late_waits.push_back(&*stretch);
    }
  }
  const std::int64_t count = std::ssize(waits);
  if (count == 0 || delay <= 0) return;
  if (delay <= count * kUsualWakeDelay) {
    usual_wake_delay_ += (delay / count - usual_wake_delay_) / 8;
    return;
  }
  delay = PutDownToWaking(std::move(late_waits), delay - count * usual_wake_delay_);
  if (delay > kUsualWakeDelay) PutDownToWaking(std::move(waits), delay);
}

void ThreadAccount::PlaceGlimpses(Nanos complete_until) {
  for (auto entry = glimpses_.begin(); entry != glimpses_.end();) {
    const auto& [glimpse, unwound] = entry->second;
    const bool is_ready = glimpse && unwound && glimpse->until <= complete_until;
    if (const auto wait = FirstEndingAfter(entry->first);
        is_ready && wait != stretches_.end() && wait->phase == Phase::kBlocked &&
        wait->began <= glimpse->time && glimpse->until <= wait->end) {
      wait->cause = books_.causes.Of(pid_, *unwound, glimpse->reason);
      wait->seen_until = glimpse->until;
      books_.places.NoteVisit(*wait->cause->place, visitor());
    }
    const bool is_lost = entry->first < complete_until - kLongestDelay;
    entry = is_ready || is_lost ? glimpses_.erase(entry) : std::next(entry);
  }
}

void ThreadAccount::Testify(Nanos complete_until) {
  constexpr std::size_t kMostWorkKept = 64;
  PlaceGlimpses(complete_until);
  for (; !readings_.empty() && readings_.front().time <= complete_until; readings_.pop_front()) {
    SpreadWakeDelay(readings_.front());
  }
  Kin* relatives = nullptr;  // Most of a crowd have nothing to tell.
  for (Stretch& wait : stretches_) {
    if (wait.seen_until == 0 || wait.end == Stretch::kOpen ||
        std::exchange(wait.is_witness, true)) {
      continue;
    }
    if (relatives == nullptr) relatives = &kin();
    witnesses_.Add(wait.blocked_until() - wait.began, wait.began, wait.cause);
    relatives->witnesses.Add(wait.blocked_until() - wait.began, wait.began, wait.cause);
  }
  for (; samples_shared_ < samples_.size(); ++samples_shared_) {
    if (!samples_[samples_shared_].cause) continue;
    if (relatives == nullptr) relatives = &kin();
    relatives->work.push_back(samples_[samples_shared_].cause);
    if (relatives->work.size() > kMostWorkKept) relatives->work.pop_front();
  }
}

const Cause* ThreadAccount::Borrow(const Stretch& wait, Nanos horizon, const Kin& relatives) const {
  constexpr int kNearOctaves = 0;
  constexpr int kFarOctaves = 3;
  const Nanos length = (wait.end == Stretch::kOpen ? horizon : wait.blocked_until()) - wait.began;
  // A short-lived thread is glimpsed in a few of its waits at best, which are no sample of the
  // rest.
  const bool is_brief = life_.start && life_.end && *life_.end - *life_.start < 100 * kMillisecond;
  const Cause* cause = nullptr;
  // A wait this long is nearly always glimpsed. If not, it was a brief one in which the machine
  // stalled.
  const Nanos gap = books_.plan.round_gap;
  if (length > gap * 5 / 2 && length < 10 * kMillisecond)
    cause = witnesses_.Find(gap / 2, wait.began, 0);
  if (cause == nullptr && is_brief)
    cause = relatives.witnesses.Find(length, wait.began, kNearOctaves);
  if (cause == nullptr) cause = witnesses_.Find(length, wait.began, kFarOctaves);
  if (cause == nullptr && witnesses_.empty()) {
    cause = relatives.witnesses.Find(length, wait.began, kNearOctaves);
  }
  return cause != nullptr ? cause : &books_.unseen;
}

Nanos ThreadAccount::ChargedUntil(const Stretch& stretch, Nanos horizon, bool is_last) const {
  if (stretch.end <= horizon) return stretch.end;
  if (is_last || stretch.phase != Phase::kBlocked) return horizon;
  const bool is_seen = stretch.seen_until != 0;
  // The holder's time is matched with it now.
  if (is_seen && stretch.cause->state == ThreadState::kLock) return horizon;
  const bool is_unclear =
      !is_seen || (pid_ != tid_ && books_.places.MayPark(*stretch.cause->place));
  return horizon - stretch.start < (is_unclear ? kLongestDelay : kSecond) ? stretch.start : horizon;
}

void ThreadAccount::ChargeWait(const Stretch& wait, Nanos end, bool is_last,
                               std::vector<Piece>& pieces) {
  const Cause& cause = *wait.cause;
  const bool is_endless = end - wait.began >= kLongestDelay || (is_last && wait.end > end);
  const bool is_idle = books_.plan.tells_idle && cause.place &&
                       books_.places.IsIdle(*cause.place, visitor(), is_endless);
  const Nanos woken_at = std::clamp(wait.blocked_until(), wait.start, end);
  pieces.push_back({wait.start, woken_at - wait.start, &cause, cause.state, is_idle});
  pieces.push_back({woken_at, end - woken_at, &cause, ThreadState::kRunnable});
  if (&cause != &books_.unseen) last_wait_ = &cause;
}

std::vector<Piece> ThreadAccount::Charge(Nanos horizon, bool is_last) {
  std::vector<Piece> pieces;
  if (stretches_.empty()) {  // It was too brief for a poll to find.
    for (const CpuSample& sample : samples_) {
      if (sample.time > horizon || !sample.cause) continue;
      pieces.push_back({sample.time - sample.weight, sample.weight, sample.cause.get()});
    }
    return pieces;
  }

  Nanos running = 0;
  std::int64_t waits = 0;
  const Kin* relatives = nullptr;
  for (Stretch& stretch : stretches_) {
    if (stretch.start >= horizon) break;
    if (stretch.phase == Phase::kRunning) running += std::min(stretch.end, horizon) - stretch.start;
    if (stretch.phase != Phase::kBlocked || stretch.start == stretch.end) continue;
    ++waits;
    if (stretch.seen_until == 0) {
      if (relatives == nullptr) relatives = &kin();
      stretch.cause = Borrow(stretch, horizon, *relatives);
    }
    if (last_wait_ == nullptr && stretch.cause != &books_.unseen) last_wait_ = stretch.cause;
  }

  WorkDealer dealer(*this, horizon, running, waits);
  for (Stretch& stretch : stretches_) {
    if (stretch.start >= horizon) break;
    if (stretch.start == stretch.end) continue;
    const Nanos end = ChargedUntil(stretch, horizon, is_last);
    const Nanos length = end - stretch.start;
    if (stretch.phase == Phase::kRunning) {
      dealer.Deal(stretch.start, end, pieces);
    } else if (stretch.phase == Phase::kBlocked) {
      ChargeWait(stretch, end, is_last, pieces);
    } else if (stretch.phase == Phase::kWoken && last_wait_ != nullptr) {
      pieces.push_back({stretch.start, length, last_wait_, ThreadState::kRunnable});
    } else if (stretch.phase == Phase::kPreempted || stretch.phase == Phase::kWoken) {
      pieces.push_back({stretch.start, length, dealer.Current(0), ThreadState::kRunnable});
    }
    stretch.start = end;
  }
  std::erase_if(pieces, [](const Piece& piece) { return piece.length <= 0; });
  return pieces;
}

void ThreadAccount::Drop(Nanos horizon) {
  // The next reading of the delay goes back to the last, if that is not long ago.
  const Nanos kept_from =
      last_reading_ ? std::clamp(last_reading_->time, horizon - kSecond, horizon) : horizon;
  stretches_.erase(stretches_.begin(), FirstEndingAfter(kept_from));
  for (; !samples_.empty() && samples_.front().time <= horizon; samples_.pop_front()) {
    if (samples_.front().cause) last_work_ = std::move(samples_.front().cause);
  }
  samples_shared_ = samples_.size();
  found_woken_.erase(found_woken_.begin(), std::ranges::lower_bound(found_woken_, kept_from));
  witnesses_.Forget(horizon);
  while (names_.size() > 1 && names_[1].first < horizon - kLongestDelay)
    names_.erase(names_.begin());
}

Nanos ThreadAccount::UnchargedFrom() const {
  for (const Stretch& stretch : stretches_) {
    if (stretch.start != stretch.end) return stretch.start;
  }
  return INT64_MAX;
}

void ThreadAccount::ListCauses(CausesInUse& causes) const {
  causes.insert({last_wait_, last_work_.get()});
  for (const Stretch& stretch : stretches_) causes.insert(stretch.cause);
  for (const CpuSample& sample : samples_) causes.insert(sample.cause.get());
  for (const auto& [time, pending] : glimpses_) {
    if (pending.unwound) causes.insert(&*pending.unwound);
  }
  witnesses_.ListCauses(causes);
}

bool ThreadAccount::IsClosed(Nanos horizon) const {
  if (stretches_.empty()) return samples_.empty() && glimpses_.empty() && !is_new_;
  return life_.end && *life_.end <= horizon;
}

}  // namespace fg::waits
