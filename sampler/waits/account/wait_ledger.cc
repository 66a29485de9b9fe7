#include "sampler/waits/account/wait_ledger.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "model/units.h"
#include "sampler/waits/account/lock_holders.h"

namespace fg::waits {
namespace {

/// Samples may wait half a second for their process's mappings.
constexpr Nanos kLatestSample = 700 * kMillisecond;
constexpr Nanos kSettlingInterval = 500 * kMillisecond;
/// The timeline is exact up to this many pieces a second, of all threads together.
constexpr std::size_t kMostPiecesPerSecond = 4000;

bool AreAlike(const Piece& a, const Piece& b) {
  return a.cause == b.cause && a.state == b.state && a.is_idle == b.is_idle;
}

/// Cuts the time into slices, and in each sums the pieces that are alike. Totals stay exact.
std::vector<Piece> Coarsen(const std::vector<Piece>& pieces, std::size_t slices) {
  const Nanos span = pieces.back().start + pieces.back().length - pieces.front().start;
  const Nanos slice = span / static_cast<Nanos>(slices) + 1;
  std::vector<Piece> coarse;
  absl::flat_hash_map<std::tuple<const Cause*, ThreadState, bool>, std::size_t> sums;
  for (auto next = pieces.begin(); next != pieces.end(); sums.clear()) {
    const std::size_t first = coarse.size();
    Nanos start = next->start;
    // A pause ends a slice, and a long piece has one to itself.
    for (Nanos end = start; next != pieces.end() && next->start == end && end - start < slice &&
                            (end == start || next->length < slice);
         end += next++->length) {
      const auto [sum, added] =
          sums.try_emplace({next->cause, next->state, next->is_idle}, coarse.size());
      if (added) {
        coarse.push_back(*next);
      } else {
        coarse[sum->second].length += next->length;
      }
    }
    const std::span summed = std::span(coarse).subspan(first);
    std::ranges::stable_sort(summed, {}, &Piece::state);
    for (Piece& piece : summed) piece.start = std::exchange(start, start + piece.length);
  }
  return coarse;
}

/// Joins each piece to the one before, where they touch and `are_alike`.
template <typename Test>
void JoinNeighbours(std::vector<Piece>& pieces, Test are_alike) {
  std::size_t kept = 0;
  for (const Piece& piece : pieces) {
    Piece* last = kept > 0 ? &pieces[kept - 1] : nullptr;
    if (last != nullptr && last->start + last->length == piece.start && are_alike(*last, piece)) {
      last->length += piece.length;
    } else {
      pieces[kept++] = piece;
    }
  }
  pieces.resize(kept);
}

}  // namespace

class WaitLedger::State {
 public:
  State(SampleSink& sink, const Plan& plan) : sink_(sink), books_(plan), holders_(books_) {}

  void Add(const News& news);
  bool Absorb(const UnwoundSample& sample);
  ThreadAccount* Find(std::int32_t tid) {
    const auto found = accounts_.find(tid);
    return found == accounts_.end() ? nullptr : &found->second;
  }
  void Age(Nanos now);
  WaitTotals Finish();
  Nanos PassedUntil() const;
  WaitTotals TakeTotalsSoFar();
  void Forget(Departures& departures, ModulesInUse& modules);

 private:
  ThreadAccount& Open(std::int32_t pid, std::int32_t tid) {
    return accounts_.try_emplace(tid, books_, pid, tid).first->second;
  }
  void Settle(Nanos horizon, bool is_last);
  void Emit(const ThreadAccount& account, std::vector<Piece> pieces, std::size_t most);
  void EmitPiece(const NamedThread& thread, const Piece& piece);
  void EmitHold(const LockHolders::Charge& charge);
  void Close(const ThreadAccount& account);
  const SampleLabels& Labels(std::optional<ThreadState> state, std::string_view waited_for,
                             bool idle);

  SampleSink& sink_;
  Books books_;
  Accounts accounts_;
  LockHolders holders_;
  std::vector<Deadlock> deadlocks_;
  std::map<std::tuple<std::optional<ThreadState>, std::string, bool>, SampleLabels> labels_;
  Nanos complete_until_ = 0;
  Nanos settled_until_ = 0;
  WaitTotals totals_;
  Nanos unseen_ = 0;
};

void WaitLedger::State::Add(const News& news) {
  const auto deliver = [this](const auto& items) {
    for (const auto& item : items) {
      if (ThreadAccount* account = Find(item.tid)) account->Add(item);
    }
  };
  books_.plan.round_gap = std::min(news.plan.round_gap, books_.plan.period);
  if (settled_until_ == 0) settled_until_ = news.complete_until;
  complete_until_ = std::max(complete_until_, news.complete_until);
  for (const auto& [pid, space] : news.spaces) books_.causes.SetSpace(pid, space);
  for (const ThreadIntro& intro : news.threads) Open(intro.pid, intro.tid).Add(intro);
  deliver(news.changes);
  deliver(news.delays);
  deliver(news.glimpses);
  for (const PhaseChange& woken : news.found_woken) {
    if (ThreadAccount* account = Find(woken.tid)) account->NoteWoken(woken.time);
  }
  for (const HolderSighting& sighting : news.sightings) holders_.Add(sighting);
  deadlocks_.insert(deadlocks_.end(), news.deadlocks.begin(), news.deadlocks.end());
  totals_.findings.insert(totals_.findings.end(), news.findings.begin(), news.findings.end());
}

bool WaitLedger::State::Absorb(const UnwoundSample& sample) {
  if (sample.event != 0 && sample.event != kGlimpseEvent) return false;
  Open(sample.pid, sample.tid).Add(sample);
  if (sample.event == kGlimpseEvent) ++totals_.glimpses;
  return sample.event == kGlimpseEvent || books_.plan.wall_event == 0;
}

const SampleLabels& WaitLedger::State::Labels(std::optional<ThreadState> state,
                                              std::string_view waited_for, bool idle) {
  SampleLabels& known = labels_[{state, std::string(waited_for), idle}];
  if (known) return known;
  std::vector<std::pair<std::string, std::string>> labels;  // In the order of their keys.
  if (idle) labels.emplace_back(kIdleLabel, "yes");
  if (state) labels.emplace_back(kStateLabel, StateName(*state));
  if (!waited_for.empty()) labels.emplace_back(kWaitedForLabel, waited_for);
  return known = std::make_shared<const decltype(labels)>(std::move(labels));
}

void WaitLedger::State::EmitPiece(const NamedThread& thread, const Piece& piece) {
  const Plan& plan = books_.plan;
  const Cause& cause = *piece.cause;
  const bool is_blocked = piece.state > ThreadState::kRunnable;
  (piece.is_idle                          ? totals_.idle
   : is_blocked                           ? totals_.blocked
   : piece.state == ThreadState::kRunning ? totals_.running
                                          : totals_.runnable) += piece.length;
  if (&cause == &books_.unseen) unseen_ += piece.length;

  UnwoundSample sample{
      .pid = thread.pid,
      .tid = thread.tid,
      .thread_name = thread.name,
      .time = piece.start,
      .event = plan.wall_event,
      .weight = piece.length,
      .stack = cause.stack,
      .end = cause.end,
      .labels =
          Labels(piece.state, is_blocked ? cause.waited_for : std::string_view(), piece.is_idle),
      // As many as evenly spaced samples would have been, which tells how well the time is known.
      .count = (piece.start + piece.length) / plan.period - piece.start / plan.period,
      .duration = piece.length};
  sink_.Add(sample);
  if (piece.state == ThreadState::kRunning || !plan.wait_event) return;
  sample.event = *plan.wait_event;
  sink_.Add(sample);
}

void WaitLedger::State::Emit(const ThreadAccount& account, std::vector<Piece> pieces,
                             std::size_t most) {
  constexpr std::size_t kPiecesInSlice = 6;
  JoinNeighbours(pieces, AreAlike);
  if (pieces.size() > std::max(most, kPiecesInSlice))
    pieces = Coarsen(pieces, most / kPiecesInSlice + 1);
  for (const Piece& piece : pieces) {
    EmitPiece(account.NameAt(piece.start), piece);
    if (piece.state == ThreadState::kLock) holders_.AddWait(piece.cause->waited_for, piece.length);
  }
  JoinNeighbours(pieces, [](const Piece& a, const Piece& b) {
    return a.state == b.state && a.is_idle == b.is_idle;
  });
  for (const Piece& piece : pieces) {
    sink_.AddActivity(TimeInState{account.NameAt(piece.start), piece.state, piece.start,
                                  piece.length, piece.is_idle});
  }
}

void WaitLedger::State::EmitHold(const LockHolders::Charge& charge) {
  if (!books_.plan.wait_event) return;
  sink_.Add({.pid = charge.holder.pid,
             .tid = charge.holder.tid,
             .thread_name = charge.holder.name,
             .time = charge.time,
             .event = *books_.plan.wait_event + 1,
             .weight = charge.waited,
             .stack = charge.cause.stack,
             .end = charge.cause.end,
             .labels = Labels(std::nullopt, charge.lock, false),
             .count = std::max<Nanos>(charge.waited / books_.plan.period, 1)});
}

void WaitLedger::State::Close(const ThreadAccount& account) {
  Lifetime life = account.life();
  life.thread = account.NameAt(INT64_MAX);
  if (!life.thread.name.empty()) sink_.AddActivity(life);
  books_.places.Forget(account.tid());
  if (account.pid() == account.tid()) books_.causes.ForgetProcess(account.pid());
}

void WaitLedger::State::Settle(Nanos horizon, bool is_last) {
  for (auto& [tid, account] : accounts_) account.Testify(complete_until_);
  std::vector<std::pair<const ThreadAccount*, std::vector<Piece>>> charged;
  for (auto& [tid, account] : accounts_) {
    std::vector<Piece> pieces = account.Charge(horizon, is_last);
    if (!pieces.empty()) charged.emplace_back(&account, std::move(pieces));
  }
  // The quiet threads come first, and leave the rest of their share to the others.
  std::ranges::stable_sort(charged, {}, [](const auto& entry) { return entry.second.size(); });
  std::size_t left =
      kMostPiecesPerSecond *
      static_cast<std::size_t>(std::max(horizon - settled_until_, kSettlingInterval)) / kSecond;
  for (std::size_t to_come = charged.size(); auto& [account, pieces] : charged) {
    const std::size_t share = std::min(left / to_come--, pieces.size());
    left -= share;
    Emit(*account, std::move(pieces), share);
  }

  holders_.Settle(accounts_, horizon,
                  [this](const LockHolders::Charge& charge) { EmitHold(charge); });
  std::erase_if(deadlocks_, [&](const Deadlock& deadlock) {
    if (deadlock.time > horizon) return false;
    totals_.findings.push_back(DescribeDeadlock(deadlock, accounts_, books_.causes));
    return true;
  });

  for (auto entry = accounts_.begin(); entry != accounts_.end();) {
    entry->second.Drop(horizon);
    const bool is_closed = is_last || entry->second.IsClosed(horizon);
    if (is_closed) Close(entry->second);
    entry = is_closed ? accounts_.erase(entry) : std::next(entry);
  }
  for (auto& [name, kin] : books_.kins) kin.witnesses.Forget(horizon);
  settled_until_ = horizon;
}

void WaitLedger::State::Age(Nanos now) {
  const Nanos horizon = std::min(complete_until_, now - kLatestSample);
  // Each thread that ran costs a few samples each time.
  const Nanos interval =
      std::clamp<Nanos>(std::ssize(accounts_) * 3 * kMillisecond, kSettlingInterval, 4 * kSecond);
  if (horizon - settled_until_ >= interval) Settle(horizon, false);
}

WaitTotals WaitLedger::State::Finish() {
  constexpr double kNotablePercent = 5;
  Settle(complete_until_, true);
  const Nanos notable_wait = std::max(totals_.busy() / 50, 10 * kMillisecond);
  std::ranges::move(holders_.Findings(notable_wait), std::back_inserter(totals_.findings));
  if (Percent(unseen_, totals_.busy()) >= kNotablePercent && unseen_ > 10 * kMillisecond) {
    totals_.findings.push_back(
        {DiagnosticCode::kUnexplainedWaits,
         fmt::format(
             "{} of the time is in waits or threads too short to be seen, and has the stack "
             "[not seen]; record for longer, or at a higher rate (-F)",
             FormatPercent(unseen_, totals_.busy()))});
  }
  return std::move(totals_);
}

Nanos WaitLedger::State::PassedUntil() const {
  Nanos until = settled_until_;
  for (const auto& [tid, account] : accounts_) until = std::min(until, account.UnchargedFrom());
  return until;
}

WaitTotals WaitLedger::State::TakeTotalsSoFar() {
  WaitTotals so_far = totals_;
  totals_.findings.clear();
  return so_far;
}

void WaitLedger::State::Forget(Departures& departures, ModulesInUse& modules) {
  constexpr int kMostRoundsUnused = 4;
  std::erase_if(books_.kins, [](const decltype(books_.kins)::value_type& entry) {
    return entry.second.rounds_unused >= kMostRoundsUnused;
  });
  CausesInUse causes;
  for (auto& [name, kin] : books_.kins) {
    ++kin.rounds_unused;
    kin.witnesses.ListCauses(causes);
    for (const std::shared_ptr<const Cause>& work : kin.work) causes.insert(work.get());
  }
  for (const auto& [tid, account] : accounts_) account.ListCauses(causes);
  holders_.Forget(causes);
  causes.erase(nullptr);
  books_.causes.KeepOnly(causes, departures);
  for (const Cause* cause : causes) AddModulesOf(cause->stack, modules);
  labels_.clear();
}

WaitLedger::WaitLedger(SampleSink& sink, const News& first)
    : state_(std::make_unique<State>(sink, first.plan)) {}
WaitLedger::~WaitLedger() = default;

void WaitLedger::Add(const News& news) { state_->Add(news); }
bool WaitLedger::Absorb(const UnwoundSample& sample) { return state_->Absorb(sample); }
void WaitLedger::Age(std::int64_t now) { state_->Age(now); }
WaitTotals WaitLedger::Finish() { return state_->Finish(); }
std::int64_t WaitLedger::PassedUntil() const { return state_->PassedUntil(); }
WaitTotals WaitLedger::TakeTotalsSoFar() { return state_->TakeTotalsSoFar(); }

void WaitLedger::Forget(Departures& departures, ModulesInUse& modules) {
  state_->Forget(departures, modules);
}

void WaitLedger::AddBlankTime(std::int32_t tid, std::int64_t time) {
  if (ThreadAccount* account = state_->Find(tid)) account->AddBlankTime(time);
}

}  // namespace fg::waits
