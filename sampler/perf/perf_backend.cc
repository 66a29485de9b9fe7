#include "sampler/perf/perf_backend.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <set>
#include <utility>

#include "base/text.h"
#include "sampler/beat_check.h"
#include "sampler/clock.h"
#include "sampler/perf/cadence.h"
#include "sampler/perf/event_set.h"
#include "sampler/perf/events.h"
#include "sampler/perf/record_reader.h"
#include "sampler/perf/ring.h"

namespace fg {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using std::chrono::nanoseconds;

/// A record's size must fit in 16 bits, with the registers and the kernel's frames.
constexpr std::size_t kMaxStackBytes = 60 << 10;
constexpr std::size_t kMinSamplesInRing = 16;
constexpr std::int64_t kMostRingFillsPerSecond = 250;
/// The highest rates for short-lived threads. With no turns, one that lives on keeps its rate.
constexpr std::int64_t kHurriedFrequency = 20'000;
constexpr std::int64_t kHurriedFrequencyForLife = 5'000;

class PerfBackend final : public Backend {
 public:
  explicit PerfBackend(const BackendContext& context);

  void Attach(Target& target) override;
  std::vector<SampledEvent> events() const override;
  bool LogSwitches(std::vector<ThreadSwitch>& log) override {
    reader_->LogSwitches(log);
    return true;
  }
  bool sees_system_time() const override { return with_kernel_ && !events_.front().user_only; }
  std::vector<std::string> cautions() const override {
    return {cautions_.begin(), cautions_.end()};
  }
  bool FoundBeat() const override { return beat_check_.FoundBeat(); }
  std::vector<int> descriptors() const override { return event_set_->descriptors(); }
  void SetSampling(bool on) override;
  nanoseconds Collect(Target& target) override;
  void Forget(Departures& departures) override { reader_->Forget(departures); }
  void Finish(Target& target) override;

 private:
  std::int64_t SamplesInRing() const {
    constexpr std::size_t kOtherFieldsBytes = 1024;
    return static_cast<std::int64_t>(rings_.front().size() / (stack_bytes_ + kOtherFieldsBytes));
  }

  void CheckEvent(const PerfEventSpec& event) const;
  void PlanSamplers(std::size_t threads);
  void FollowProcess(int pid, bool required);
  void SwitchSamplers();
  void KeepCadence();

  BackendContext context_;
  std::vector<PerfEventSpec> events_;
  std::vector<PerfRing> rings_;
  bool with_kernel_ = false;
  std::size_t stack_bytes_ = 0;
  std::set<std::string> cautions_;

  EventPlan plan_;
  BeatCheck beat_check_;
  std::unique_ptr<Cadence> cadence_;
  std::unique_ptr<EventSet> event_set_;
  std::unique_ptr<RecordReader> reader_;
  bool sampling_ = false;
  bool switch_again_ = false;  ///< A thread that is being made during a switch may miss it.
};

PerfBackend::PerfBackend(const BackendContext& context)
    : context_(context), beat_check_(context.processes) {
  for (const std::string& name : context.options.events) events_.push_back(ParsePerfEvent(name));
  if (events_.empty()) events_.push_back(ParsePerfEvent("cpu-clock"));

  rings_ = PerfRing::OpenAll(context.restrictions);
  with_kernel_ = TryPerfEvent(ParsePerfEvent("cpu-clock"), true) == 0;
  for (const PerfEventSpec& event : events_) CheckEvent(event);

  const std::size_t wanted = context.options.stack_bytes;
  stack_bytes_ = wanted != 0 ? wanted : rings_.front().size() / kMinSamplesInRing;
  stack_bytes_ = std::min(stack_bytes_, kMaxStackBytes) / 8 * 8;
  if (wanted > kMaxStackBytes) {
    cautions_.insert(fmt::format(
        "the perf back end copies at most {} KiB of a stack; --backend timer copies any amount",
        kMaxStackBytes >> 10U));
  }
}

void PerfBackend::CheckEvent(const PerfEventSpec& event) const {
  const bool happens_in_kernel =
      event.type == PERF_TYPE_SOFTWARE && (event.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                           event.config == PERF_COUNT_SW_CPU_MIGRATIONS);
  if (!with_kernel_ && (event.kernel_only || happens_in_kernel)) {
    throw Unavailable({event.name + " happens in the kernel, which you may not sample",
                       "run `sudo sysctl kernel.perf_event_paranoid=1`"});
  }
  const int error = TryPerfEvent(event, with_kernel_);
  if (error == ENOENT || error == EOPNOTSUPP || error == ENODEV) {
    throw Unavailable({"this machine has no counter (PMU) that can sample " + event.name,
                       "leave out -e to sample CPU time"});
  }
  if (error != 0) throw Unavailable(ExplainPerfRefusal(error, context_.restrictions));
}

std::vector<SampledEvent> PerfBackend::events() const {
  std::vector<SampledEvent> events;
  events.reserve(events_.size());
  for (const PerfEventSpec& event : events_) {
    events.push_back(event.is_clock() ? TimeEvent(event.name, context_.options)
                                      : SampledEvent{.name = event.name});
  }
  return events;
}

void PerfBackend::PlanSamplers(std::size_t threads) {
  const RecordOptions& options = context_.options;
  const std::int64_t limit = std::max<std::int64_t>(
      ReadSysctl("kernel/perf_event_max_sample_rate").value_or(RecordOptions::kMaxFrequency), 1);
  if (options.frequency > limit) {
    cautions_.insert(
        fmt::format("kernel.perf_event_max_sample_rate limits the rate to {} Hz", limit));
  }
  plan_ = PlanEvents(events_, options, rings_.size(), threads);
  const std::int64_t usual = std::min<std::int64_t>(options.frequency, limit);
  const std::int64_t highest =
      options.fixed_frequency
          ? usual
          : std::min({plan_.takes_turns ? kHurriedFrequency : kHurriedFrequencyForLife,
                      SamplesInRing() * kMostRingFillsPerSecond, limit});
  constexpr nanoseconds kSecond = std::chrono::seconds(1);
  cadence_ = std::make_unique<Cadence>(
      Cadence::Limits{kSecond / usual, kSecond / highest, plan_.takes_turns},
      std::random_device()());

  std::vector<EventSet::Sampler> samplers;
  for (std::size_t event = 0; event < events_.size(); ++event) {
    samplers.push_back(
        {event, events_[event], events_[event].is_clock() ? cadence_->period(0) : nanoseconds()});
  }
  if (plan_.takes_turns) samplers.push_back({0, events_.front(), cadence_->period(1)});
  event_set_ = std::make_unique<EventSet>(
      rings_, EventSet::Settings{plan_, with_kernel_, stack_bytes_, usual}, std::move(samplers));
  // The time of a thread in the kernel is no measure of its samples there, nor the reverse.
  const bool is_timed = plan_.is_timed && !events_.front().kernel_only;
  reader_ = std::make_unique<RecordReader>(
      context_, rings_, *event_set_, *cadence_,
      RecordReader::Settings{is_timed, sees_system_time(),
                             plan_.takes_turns ? nullptr : &beat_check_});
  reader_->times().SetSampler(0, cadence_->period(0), MonotonicNow());
}

void PerfBackend::FollowProcess(int pid, bool required) {
  for (const int tid : ListThreads(pid)) {
    const int error = event_set_->Follow(tid, false);
    if (error == 0) {
      context_.processes.SetName(pid, tid, TrimRight(ReadProcFile(tid, "comm")));
    } else if (error != ESRCH) {
      const Obstacle obstacle =
          ExplainPerfRefusal(error, context_.restrictions, BelongsToAnotherUser(pid));
      if (required) throw Unavailable(obstacle);
      cautions_.insert(fmt::format("child process {} is left out: {}", pid, obstacle.cause));
      return;
    }
  }
  context_.processes.SetMaps(pid, ReadProcFile(pid, "maps"));
  context_.queue.Push(Process{pid, ReadCommandLine(pid)});
}

void PerfBackend::Attach(Target& target) {
  RaiseDescriptorLimit();
  const std::vector<int> tree = ListProcessTree(target.pid());
  std::size_t threads = 0;
  for (const int pid : tree) threads += ListThreads(pid).size();
  PlanSamplers(threads);

  if (target.is_our_child()) {
    sampling_ = !context_.options.paused;
    reader_->SetCounting(sampling_);
    reader_->ExpectCommand(target.pid());
    const int error = event_set_->Follow(target.pid(), sampling_);
    if (error != 0) throw Unavailable(ExplainPerfRefusal(error, context_.restrictions));
  } else {
    for (const int pid : tree) FollowProcess(pid, pid == target.pid());
    SetSampling(!context_.options.paused);
  }
  for (const std::string& name : event_set_->partial()) {
    cautions_.insert("some kinds of core here do not count " + name);
  }
}

void PerfBackend::SetSampling(bool on) {
  sampling_ = on;
  reader_->SetCounting(on);
  SwitchSamplers();
  switch_again_ = true;
}

void PerfBackend::SwitchSamplers() {
  event_set_->Switch(sampling_ ? std::optional(cadence_->turn()) : std::nullopt);
}

void PerfBackend::KeepCadence() {
  const nanoseconds now = MonotonicNow();
  cadence_->SetThreadCount(reader_->times().thread_count());
  const std::size_t old_turn = cadence_->turn();
  if (!cadence_->Update(now, reader_->ShortLife(now))) return;
  const std::size_t turn = cadence_->turn();
  const std::size_t last = plan_.takes_turns ? 1 : 0;
  reader_->times().SetSampler(turn, cadence_->period(turn), now);
  event_set_->SetPeriod(last, cadence_->period(last));
  if (turn != old_turn) SwitchSamplers();
  switch_again_ = turn != old_turn && reader_->MakesThreads(now);
}

nanoseconds PerfBackend::Collect(Target& target) {
  target.Poll();
  reader_->Read();
  if (std::exchange(switch_again_, false)) SwitchSamplers();
  // Until the exec, it is the kernel that starts the first sampler.
  const bool keeps_cadence = plan_.is_timed && sampling_ && !reader_->awaits_command();
  if (keeps_cadence) KeepCadence();

  const nanoseconds now = MonotonicNow();
  const nanoseconds time_to_fill = cadence_->period(cadence_->turn()) * SamplesInRing() /
                                   static_cast<std::int64_t>(events_.size());
  // A short program's command line can only be read while it runs.
  nanoseconds pause = reader_->StartsPrograms(now) ? milliseconds(2) : milliseconds(20);
  if (sampling_) pause = std::min({pause, time_to_fill / 4, beat_check_.Probe()});
  if (keeps_cadence) pause = std::min(pause, cadence_->next_change() - now);
  return std::max<nanoseconds>(pause, microseconds(200));
}

void PerfBackend::Finish(Target& /*target*/) {
  event_set_->Switch(std::nullopt);
  reader_->Read();
  reader_->Read();
}

}  // namespace

std::unique_ptr<Backend> MakePerfBackend(const BackendContext& context) {
  return std::make_unique<PerfBackend>(context);
}

}  // namespace fg
