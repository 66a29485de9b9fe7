#include "sampler/waits/watch/wait_backend.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <utility>

#include "model/units.h"
#include "sampler/cpu_limits.h"
#include "sampler/waits/watch/allowance.h"
#include "sampler/waits/watch/polling_tracker.h"
#include "sampler/waits/watch/switch_tracker.h"

namespace fg {
namespace waits {
namespace {

/// Decides how long it is to the next round. The gaps are those of a Poisson process, so that every
/// moment of every wait is as likely to be glimpsed, whatever the program's beat.
class Pace {
 public:
  explicit Pace(Nanos period) : period_(period) {}

  void Adapt(const Tracker::Load& load, Nanos elapsed) {
    constexpr std::size_t kFewThreads = 64;
    const bool has_brief_waits = load.brief_waits > 0 || load.has_lock_waiters;
    quiet_for_ = has_brief_waits ? 0 : quiet_for_ + elapsed;
    // A short run needs more glimpses than the usual rate gives, and they cost a program little
    // while it leaves a CPU free.
    const bool hurries =
        hurry_left_ > 0 && load.threads <= kFewThreads && load.cpu_time < elapsed * 2 / 3;
    const bool is_quiet = quiet_for_ > 200 * kMillisecond;
    if (hurries && !is_quiet) hurry_left_ -= elapsed;
    const Nanos quiet_gap = (load.threads <= kFewThreads ? 2 : 8) * period_;
    mean_ = is_quiet ? quiet_gap : hurries ? period_ / 4 : period_;
  }

  Nanos mean_gap() const { return mean_; }

  Nanos NextGap() {
    const double gap = std::exponential_distribution<>()(random_) * static_cast<double>(mean_);
    return std::min(static_cast<Nanos>(gap), 50 * kMillisecond);
  }

 private:
  Nanos period_;
  Nanos mean_ = period_ / 4;
  Nanos quiet_for_ = 0;
  Nanos hurry_left_ = 5 * kSecond;
  std::minstd_rand random_{std::random_device()()};
};

/// A frame that stands for no code.
CodeLocation MadeUpFrame(ProcessTable processes, std::string_view name) {
  processes.KernelSnapshot();  // So that the copy does not change the original's mappings.
  processes.MapKernel({.end = 1, .path = "[fg-record]"}, name);
  return processes.KernelSnapshot()->Locate(0);
}

class WaitBackend final : public Backend {
 public:
  WaitBackend(Attachment& attachment, const BackendContext& context,
              std::function<void(const std::string&)> note);

  void Attach(Target& target) override;
  std::vector<SampledEvent> events() const override { return events_; }
  bool sees_system_time() const override { return inner_->sees_system_time(); }
  bool FoundBeat() const override { return inner_->FoundBeat(); }
  double BorrowedPercent() const override { return inner_->BorrowedPercent(); }
  std::vector<std::string> cautions() const override { return inner_->cautions(); }
  std::vector<int> descriptors() const override { return inner_->descriptors(); }
  void SetSampling(bool on) override;
  std::chrono::nanoseconds Collect(Target& target) override;
  void Forget(Departures& departures) override {
    inner_->Forget(departures);
    tracker_->Forget(departures);
  }
  void Finish(Target& target) override;

 private:
  void Publish();
  void ReportThrottling();

  BackendContext context_;
  std::unique_ptr<Backend> inner_;
  std::function<void(const std::string&)> note_;
  std::vector<SampledEvent> events_;
  std::vector<ThreadSwitch> switches_;
  bool has_switches_ = false;
  bool is_traced_;
  News news_;
  std::unique_ptr<Tracker> tracker_;
  Pace pace_;
  Nanos next_collection_ = 0;
  Nanos next_round_ = 0;
  Nanos published_at_ = Now();
  std::optional<CpuQuota> quota_;
  CpuQuota::Throttling throttling_at_start_;
};

WaitBackend::WaitBackend(Attachment& attachment, const BackendContext& context,
                         std::function<void(const std::string&)> note)
    : context_(context),
      inner_(std::move(attachment.backend)),
      note_(std::move(note)),
      events_(inner_->events()),
      has_switches_(inner_->LogSwitches(switches_)),
      is_traced_(attachment.kind == BackendKind::kPtrace),
      tracker_(has_switches_ ? MakeSwitchTracker(context, news_, switches_)
                             : MakePollingTracker(context, news_, is_traced_)),
      pace_(context.options.period().count()) {
  Plan& plan = news_.plan;
  plan = {.period = context.options.period().count(),
          .sees_system_time = inner_->sees_system_time(),
          .in_kernel = MadeUpFrame(context.processes, "[in the kernel]"),
          .unseen = MadeUpFrame(context.processes, "[not seen]")};
  const auto time_event = [&](std::string name, MetricKind kind) {
    return SampledEvent{
        .name = std::move(name), .is_time = true, .kind = kind, .period = plan.period};
  };
  if (!context.options.waits) {
    events_.front() = time_event("wall-clock", MetricKind::kWall);
    return;
  }
  plan.wall_event = events_.size();
  plan.wait_event = events_.size() + 1;
  plan.tells_idle = !context.options.wall;
  events_.push_back(time_event("wall-clock", MetricKind::kWall));
  events_.push_back(time_event("wait", MetricKind::kWait));
  events_.push_back(time_event("lock-held", MetricKind::kWait));
}

void WaitBackend::Attach(Target& target) {
  RaiseDescriptorLimit();
  if (std::optional<Obstacle> obstacle = FindWaitsObstacle(target, context_.restrictions)) {
    obstacle->cause.insert(0, "the stacks of waiting threads cannot be read: ");
    throw Unavailable(*std::move(obstacle));
  }
  // Else the kernel would wake us together with a sleeper, and we would never see its sleep.
  prctl(PR_SET_TIMERSLACK, 1);
  quota_ = CpuQuota::Of(target.pid());
  if (quota_) throttling_at_start_ = quota_->ReadThrottling();
  tracker_->Begin(target, !context_.options.paused);
  Publish();
}

void WaitBackend::SetSampling(bool on) {
  inner_->SetSampling(on);
  tracker_->SetRecording(on);
}

void WaitBackend::Publish() {
  for (const Deadlock& deadlock : news_.deadlocks) {
    note_(fmt::format("deadlock of thread{} {}; the stacks are shown when the {} ends",
                      deadlock.tids.size() > 1 ? "s" : "", fmt::join(deadlock.tids, " and "),
                      context_.options.every ? "period" : "recording"));
  }
  news_.plan.round_gap = pace_.mean_gap();
  News next{.plan = news_.plan, .complete_until = news_.complete_until};
  context_.queue.Push(std::make_shared<const News>(std::exchange(news_, std::move(next))));
}

std::chrono::nanoseconds WaitBackend::Collect(Target& target) {
  constexpr Nanos kPublishInterval = 50 * kMillisecond;
  const Nanos now = Now();
  const bool is_round = now >= next_round_;
  // A tracer's round comes first, while no thread is stopped for a sample.
  if (is_round && !has_switches_) tracker_->Round(now);
  if (!is_round || has_switches_ || is_traced_ || now >= next_collection_) {
    next_collection_ = inner_->Collect(target).count() + Now();
  }
  if (is_round && has_switches_) tracker_->Round(now);
  if (is_round) next_round_ = Now() + pace_.NextGap();
  if (now - published_at_ >= kPublishInterval) {
    pace_.Adapt(tracker_->TakeLoad(), now - std::exchange(published_at_, now));
    tracker_->Summarize(now);
    Publish();
  }
  return std::chrono::nanoseconds(std::min(next_round_, next_collection_) - Now());
}

void WaitBackend::ReportThrottling() {
  constexpr double kNotablePercent = 5;
  if (!quota_) return;
  const CpuQuota::Throttling now = quota_->ReadThrottling();
  const std::int64_t periods = now.periods - throttling_at_start_.periods;
  const std::int64_t throttled = now.throttled_periods - throttling_at_start_.throttled_periods;
  if (Percent(throttled, periods) < kNotablePercent) return;
  news_.findings.push_back(
      {DiagnosticCode::kThrottled,
       fmt::format("the control group ran out of its quota of {:.3g} CPUs in {} of {}; threads are "
                   "runnable while it is throttled. Raise the quota, or run fewer threads",
                   quota_->cpus, FormatCount(throttled), Plural(periods, "period")),
       throttled});
}

void WaitBackend::Finish(Target& target) {
  inner_->Finish(target);
  tracker_->Finish();
  ReportThrottling();
  if (tracker_->refusal() != 0) {
    news_.findings.push_back(
        {DiagnosticCode::kUnexplainedWaits,
         "some processes may not be looked at, as when they are set-user-ID or have left the "
         "command's family under Yama, so their waits have no stacks; run fg-record with sudo"});
  }
  Publish();
}

}  // namespace
}  // namespace waits

std::optional<Obstacle> FindWaitsObstacle(const Target& target, const Restrictions& restrictions) {
  ThreadMonitor probe(target.pid(), target.pid());
  probe.ReadBlockedCall();
  if (probe.call_error() == ENOENT && probe.ReadState() != '?') {
    return Obstacle{"this kernel has no /proc/PID/syscall", "use one that has, as gVisor does not"};
  }
  if (probe.call_error() != EPERM && probe.call_error() != EACCES) return std::nullopt;
  const bool is_foreign = BelongsToAnotherUser(target.pid());
  if (!is_foreign && restrictions.ptrace_scope.value_or(0) == 0) {
    return Obstacle{"the process is not dumpable, or a security module forbids it",
                    "run fg-record with sudo"};
  }
  Obstacle obstacle =
      ExplainPtraceRefusal(EPERM, {.ptrace_scope = restrictions.ptrace_scope}, is_foreign);
  if (restrictions.ptrace_scope == 1 && !is_foreign) {
    obstacle.cure += ", use sudo, or start the program with fg-record";
  }
  return obstacle;
}

Attachment WithWaits(Attachment attachment, const BackendContext& context,
                     std::function<void(const std::string&)> note) {
  if (!context.options.watches_waits()) return attachment;
  attachment.backend = std::make_unique<waits::WaitBackend>(attachment, context, std::move(note));
  attachment.backend->Attach(*attachment.target);
  return attachment;
}

}  // namespace fg
