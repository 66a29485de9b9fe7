#include "sampler/perf/perf_backend.h"

#include <fmt/format.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "sampler/clock.h"
#include "sampler/perf/churn_detector.h"
#include "sampler/perf/events.h"
#include "sampler/perf/ring.h"

namespace fg {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;

/// A record's size must fit in 16 bits, with the registers and the kernel's frames.
constexpr std::size_t kMaxStackBytes = 60 << 10;
constexpr std::size_t kMinSamplesInRing = 16;
constexpr std::int64_t kChurnFrequency = 3989;
constexpr std::int64_t kMostRingFillsPerSecond = 125;

constexpr std::uint64_t kSampleType = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                      PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
                                      PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

template <typename Field>
Field FieldAt(PerfRecord record, std::size_t offset) {
  Field field{};
  if (offset + sizeof field <= record.size()) std::memcpy(&field, &record[offset], sizeof field);
  return field;
}

class PerfBackend final : public Backend {
 public:
  explicit PerfBackend(const BackendContext& context);

  void Attach(Target& target) override;
  std::vector<SampledEvent> events() const override;
  bool sees_system_time() const override { return with_kernel_ && !events_.front().user_only; }
  std::vector<std::string> cautions() const override {
    return {cautions_.begin(), cautions_.end()};
  }
  void SetSampling(bool on) override;
  nanoseconds Collect(Target& target) override;
  void Finish(Target& target) override;

 private:
  /// A record that waits for its turn among those of the other CPUs.
  struct Pending {
    std::uint64_t time = 0;
    std::vector<std::byte> side_record;  ///< Empty for a sample.
    RawSample sample;
    std::optional<std::uint64_t> lone_address;  ///< Of a sample with no stack at all.
  };

  /// One event at one rate. A rate cannot be changed in the threads that have inherited it, so the
  /// higher rate for short-lived threads has a sampler of its own, which takes turns with the
  /// first.
  struct Sampler {
    std::size_t event = 0;
    std::int64_t frequency = 0;
    bool for_churn = false;
    std::vector<Descriptor> copies;  ///< For each CPU, and each thread that was there at first.
  };

  std::int64_t SamplesInRing() const {
    constexpr std::size_t kOtherFieldsBytes = 1024;
    return static_cast<std::int64_t>(rings_.front().size() / (stack_bytes_ + kOtherFieldsBytes));
  }
  bool IsOn(const Sampler& sampler) const { return sampling_ && sampler.for_churn == churning_; }

  void CheckEvent(const PerfEventSpec& event) const;
  void PlanSamplers();
  void SwitchSamplers();
  perf_event_attr SharedAttributes() const;
  perf_event_attr SamplingAttributes(const Sampler& sampler, bool start_at_exec) const;
  /// Returns an errno, or zero.
  int FollowThread(int tid, bool start_at_exec);
  void FollowProcess(int pid, bool required);

  void ReadRecord(PerfRecord record);
  void ReadSample(const PerfSample& sample);
  void Deliver(Pending& pending);
  void DrainRings();
  void DeliverUpTo(std::uint64_t time);

  BackendContext context_;
  std::vector<PerfEventSpec> events_;
  std::vector<PerfRing> rings_;
  PerfLayout layout_{.sample_type = kSampleType,
                     .sample_regs_user = PerfRegisterMask(kHostArch),
                     .sample_id_all = true};
  bool with_kernel_ = false;
  std::size_t stack_bytes_ = 0;
  std::set<std::string> cautions_;

  std::vector<Descriptor> trackers_;  ///< Report mappings and threads, even during a pause.
  std::vector<Sampler> samplers_;
  std::unordered_map<std::uint64_t, std::size_t> event_of_id_;

  bool sampling_ = false;
  ChurnDetector churn_;
  bool churning_ = false;
  bool switch_again_ = false;  ///< A thread that is being made during a switch may miss it.

  std::vector<Pending> pending_;
  std::uint64_t latest_time_ = 0;
  Unwinder chain_reader_;
};

PerfBackend::PerfBackend(const BackendContext& context)
    : context_(context), churn_(context.options.period()) {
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
  PlanSamplers();
}

void PerfBackend::PlanSamplers() {
  const RecordOptions& options = context_.options;
  const std::int64_t limit = std::max<std::int64_t>(
      ReadSysctl("kernel/perf_event_max_sample_rate").value_or(RecordOptions::kMaxFrequency), 1);
  if (options.frequency > limit) {
    cautions_.insert(
        fmt::format("kernel.perf_event_max_sample_rate limits the rate to {} Hz", limit));
  }
  for (std::size_t event = 0; event < events_.size(); ++event) {
    samplers_.push_back(
        {.event = event, .frequency = std::min<std::int64_t>(options.frequency, limit)});
  }
  const std::int64_t faster =
      std::min({kChurnFrequency, SamplesInRing() * kMostRingFillsPerSecond, limit});
  if (!options.fixed_frequency && options.events.empty() && faster > options.frequency) {
    samplers_.push_back({.event = 0, .frequency = faster, .for_churn = true});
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
  for (const PerfEventSpec& event : events_) events.push_back({event.name, event.is_clock()});
  return events;
}

perf_event_attr PerfBackend::SharedAttributes() const {
  perf_event_attr attributes = DummyEventAttributes();
  attributes.inherit = 1;
  attributes.sample_id_all = 1;
  attributes.sample_type = layout_.sample_type;
  attributes.sample_regs_user = layout_.sample_regs_user;
  attributes.sample_stack_user = static_cast<std::uint32_t>(stack_bytes_);
  attributes.exclude_callchain_user = 1;
  attributes.exclude_callchain_kernel = !with_kernel_;  // Newer kernels refuse the mere request.
  return attributes;
}

perf_event_attr PerfBackend::SamplingAttributes(const Sampler& sampler, bool start_at_exec) const {
  const PerfEventSpec& event = events_[sampler.event];
  perf_event_attr attributes = SharedAttributes();
  attributes.type = event.type;
  attributes.config = event.config;
  attributes.exclude_kernel = !with_kernel_ || event.user_only;
  attributes.exclude_user = event.kernel_only;
  attributes.disabled = 1;
  attributes.enable_on_exec = start_at_exec && !sampler.for_churn;
  attributes.freq = 1;
  attributes.sample_freq = static_cast<std::uint64_t>(sampler.frequency);
  return attributes;
}

int PerfBackend::FollowThread(int tid, bool start_at_exec) {
  perf_event_attr tracking = SharedAttributes();
  tracking.mmap = tracking.mmap2 = tracking.comm = tracking.comm_exec = tracking.task = 1;

  // Events that children inherit can only be mapped CPU by CPU.
  for (const PerfRing& ring : rings_) {
    Descriptor tracker = OpenPerfEvent(tracking, tid, ring.cpu());
    if (!tracker.valid() || !ring.Receive(tracker)) return errno;
    trackers_.push_back(std::move(tracker));

    for (Sampler& sampler : samplers_) {
      Descriptor copy = OpenPerfEvent(SamplingAttributes(sampler, start_at_exec), tid, ring.cpu());
      if (!copy.valid() && errno == ENOENT) {
        cautions_.insert("some kinds of core here do not count " + events_[sampler.event].name);
        continue;
      }
      std::uint64_t id = 0;
      if (!copy.valid() || !ring.Receive(copy) || ioctl(copy.get(), PERF_EVENT_IOC_ID, &id) != 0) {
        return errno;
      }
      event_of_id_[id] = sampler.event;
      sampler.copies.push_back(std::move(copy));
    }
  }
  return 0;
}

void PerfBackend::FollowProcess(int pid, bool required) {
  for (const int tid : ListThreads(pid)) {
    const int error = FollowThread(tid, false);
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
}

void PerfBackend::Attach(Target& target) {
  RaiseDescriptorLimit();
  if (target.is_our_child()) {
    sampling_ = !context_.options.paused;
    const int error = FollowThread(target.pid(), sampling_);
    if (error != 0) throw Unavailable(ExplainPerfRefusal(error, context_.restrictions));
    return;
  }
  for (const int pid : ListProcessTree(target.pid())) FollowProcess(pid, pid == target.pid());
  SetSampling(!context_.options.paused);
}

void PerfBackend::SetSampling(bool on) {
  sampling_ = on;
  SwitchSamplers();
  switch_again_ = true;
}

void PerfBackend::SwitchSamplers() {
  for (const Sampler& sampler : samplers_) {
    const bool on = IsOn(sampler);
    for (const Descriptor& copy : sampler.copies) {
      ioctl(copy.get(), on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
  }
}

void PerfBackend::ReadSample(const PerfSample& sample) {
  auto capture = std::make_shared<ThreadCapture>();
  Pending pending{.time = sample.time};
  if (!sample.callchain.empty()) {
    PerfSample kernel_part = sample;
    kernel_part.user_registers = kernel_part.user_stack = {};
    PerfSampleStack(layout_, kernel_part, *context_.processes.KernelSnapshot(), AddressSpace(),
                    chain_reader_, capture->known_frames);
  }
  if (!sample.user_registers.empty()) {
    capture->registers =
        RegistersFromPerf(kHostArch, layout_.sample_regs_user, sample.user_registers);
    capture->stack_address = capture->registers.sp();
    capture->stack.assign(sample.user_stack.begin(), sample.user_stack.end());
  } else if (sample.callchain.empty()) {
    pending.lone_address = sample.ip;
  }
  pending.sample = {.pid = sample.pid,
                    .tid = sample.tid,
                    .time = nanoseconds(sample.time),
                    .event = event_of_id_[sample.id],
                    .weight = static_cast<std::int64_t>(sample.period.value_or(1)),
                    .capture = std::move(capture)};
  churn_.CountSample(nanoseconds(pending.sample.weight));
  pending_.push_back(std::move(pending));
}

void PerfBackend::ReadRecord(PerfRecord record) {
  const std::uint64_t time = PerfRecordTime(layout_, record);
  latest_time_ = std::max(latest_time_, time);
  const std::uint32_t type = FieldAt<perf_event_header>(record, 0).type;
  if (type == PERF_RECORD_LOST) {
    constexpr std::size_t kCountOffset = 16;
    context_.queue.CountLost(FieldAt<std::int64_t>(record, kCountOffset));
  } else if (type != PERF_RECORD_SAMPLE) {
    if (type == PERF_RECORD_EXIT) churn_.CountExit();
    pending_.push_back({.time = time, .side_record = {record.begin(), record.end()}});
  } else if (const std::optional<PerfSample> sample = DecodePerfSample(layout_, record)) {
    ReadSample(*sample);
  } else {
    context_.queue.CountLost(1);
  }
}

void PerfBackend::Deliver(Pending& pending) {
  ProcessTable& processes = context_.processes;
  if (!pending.side_record.empty()) {
    processes.set_event_age(MonotonicNow() - nanoseconds(pending.time));
    ApplyPerfRecord(pending.side_record, processes);
    return;
  }
  RawSample& sample = pending.sample;
  sample.thread_name = processes.Name(sample.pid, sample.tid);
  sample.space = processes.Snapshot(sample.pid);
  if (pending.lone_address) {
    sample.capture = std::make_shared<ThreadCapture>(
        ThreadCapture{.known_frames = {sample.space->Locate(*pending.lone_address)}});
  }
  context_.queue.Push(std::move(sample));
}

void PerfBackend::DrainRings() {
  for (PerfRing& ring : rings_) ring.Drain([this](PerfRecord record) { ReadRecord(record); });
}

void PerfBackend::DeliverUpTo(std::uint64_t time) {
  std::stable_sort(pending_.begin(), pending_.end(),
                   [](const Pending& a, const Pending& b) { return a.time < b.time; });
  auto next = pending_.begin();
  for (; next != pending_.end() && next->time <= time; ++next) Deliver(*next);
  pending_.erase(pending_.begin(), next);
}

nanoseconds PerfBackend::Collect(Target& target) {
  target.Poll();
  // Whatever led up to a record of the last round has been read by the end of this one.
  const std::uint64_t settled = latest_time_;
  DrainRings();
  DeliverUpTo(settled);

  if (std::exchange(switch_again_, false)) SwitchSamplers();
  if (samplers_.back().for_churn && churn_.IsChurning(MonotonicNow()) != churning_) {
    churning_ = !churning_;
    SetSampling(sampling_);
  }

  std::int64_t rate = 1;
  for (const Sampler& sampler : samplers_) rate += IsOn(sampler) ? sampler.frequency : 0;
  const nanoseconds time_to_fill = nanoseconds(std::chrono::seconds(SamplesInRing())) / rate;
  return std::clamp<nanoseconds>(time_to_fill / 4, std::chrono::microseconds(200),
                                 milliseconds(20));
}

void PerfBackend::Finish(Target& /*target*/) {
  SetSampling(false);
  DrainRings();
  DeliverUpTo(latest_time_);
}

}  // namespace

std::unique_ptr<Backend> MakePerfBackend(const BackendContext& context) {
  return std::make_unique<PerfBackend>(context);
}

}  // namespace fg
