#include "sampler/perf/record_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sampler/clock.h"
#include "sampler/procfs.h"

namespace fg {
namespace {

/// A field of the record's body.
template <typename Field>
Field FieldAt(PerfRecord record, std::size_t offset) {
  Field field{};
  offset += sizeof(perf_event_header);
  if (offset + sizeof field <= record.size()) std::memcpy(&field, &record[offset], sizeof field);
  return field;
}

perf_event_header HeaderOf(PerfRecord record) {
  perf_event_header header{};
  std::memcpy(&header, record.data(), sizeof header);
  return header;
}

bool IsExec(PerfRecord record) {
  const perf_event_header header = HeaderOf(record);
  return header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
}

/// How the records of forks and exits begin.
struct TaskIds {
  std::int32_t pid, parent_pid, tid, parent_tid;
};

/// How those of switches and new names do.
struct ThreadIds {
  std::int32_t pid, tid;
};

}  // namespace

RecordReader::RecordReader(const BackendContext& context, std::vector<PerfRing>& rings,
                           EventSet& events, Cadence& cadence, const Settings& settings)
    : context_(context),
      rings_(rings),
      events_(events),
      cadence_(cadence),
      is_timed_(settings.is_timed),
      beat_check_(settings.beat_check),
      layout_(EventSet::kLayout),
      times_(rings.size(), settings.sees_kernel),
      churn_(context.options.period()) {
  layout_.sample_regs_user = PerfRegisterMask(kHostArch);
}

void RecordReader::SetCounting(bool on) {
  if (on) {
    Drain();
    times_.Restart(MonotonicNow());
  }
  counting_ = on;
}

void RecordReader::ExpectCommand(int pid) {
  const Time now = MonotonicNow();
  context_.queue.Push(ThreadStart{.pid = pid, .tid = pid, .time = now, .is_timed = is_timed_});
  awaits_command_ = true;
  starting_programs_until_ = now + std::chrono::milliseconds(100);
}

void RecordReader::ReadSample(std::size_t cpu, PerfRecord record) {
  const std::optional<PerfSample> sample = DecodePerfSample(layout_, record);
  const EventSet::Sampler* sampler = sample ? events_.Find(sample->id) : nullptr;
  if (sampler == nullptr) {
    context_.queue.CountLost(1);
    return;
  }
  auto capture = std::make_shared<ThreadCapture>();
  const int mode = HeaderOf(record).misc & PERF_RECORD_MISC_CPUMODE_MASK;
  Pending pending{.time = sample->time, .is_in_user_code = mode == PERF_RECORD_MISC_USER};
  if (!sample->callchain.empty()) {
    PerfSample kernel_part = *sample;
    kernel_part.user_registers = kernel_part.user_stack = {};
    PerfSampleStack(layout_, kernel_part, *context_.processes.KernelSnapshot(), AddressSpace(),
                    chain_reader_, capture->known_frames);
  }
  if (!sample->user_registers.empty()) {
    capture->registers =
        RegistersFromPerf(kHostArch, layout_.sample_regs_user, sample->user_registers);
    capture->stack_address = capture->registers.sp();
    capture->stack.assign(sample->user_stack.begin(), sample->user_stack.end());
    capture->script = context_.queue.ReadScript(sample->pid, sample->tid);
  } else if (sample->callchain.empty()) {
    pending.lone_address = sample->ip;
  }

  // A clock that is not an inherited copy goes on reporting the period that it was opened with.
  constexpr std::size_t kStreamIdOffset = 32;
  const bool is_original = FieldAt<std::uint64_t>(record, kStreamIdOffset) == sample->id;
  Time weight = is_original && sampler->spec.is_clock()
                    ? sampler->period
                    : Time(std::max<std::uint64_t>(sample->period.value_or(1), 1));
  if (beat_check_ != nullptr && sampler->spec.is_clock() && !capture->stack.empty()) {
    const Time time(sample->time);
    beat_check_->NoteSample(sample->pid, sample->tid, capture->stack_address, time, weight);
  }
  if (is_timed_) {
    cadence_.NoteSample(weight);
    churn_.CountSample(weight);
    const ThreadTimes::Weight weighed = times_.Weigh(cpu, sample->tid, Time(sample->time), weight);
    pending.blanks_before = {sample->tid, weighed.blanks_before, weight};
    weight = weighed.weight;
  }
  pending.sample = {.pid = sample->pid,
                    .tid = sample->tid,
                    .time = Time(sample->time),
                    .event = sampler->event,
                    .weight = weight.count(),
                    .capture = std::move(capture)};
  pending_.push_back(std::move(pending));
}

void RecordReader::LogSwitch(std::size_t cpu, PerfRecord record, std::uint64_t time) {
  using enum ThreadSwitch::Kind;
  const perf_event_header header = HeaderOf(record);
  ThreadSwitch entry{.time = static_cast<std::int64_t>(time),
                     .pid = FieldAt<ThreadIds>(record, 0).pid,
                     .tid = FieldAt<ThreadIds>(record, 0).tid,
                     .cpu = static_cast<std::uint32_t>(cpu),
                     .kind = kExec};
  if (header.type == PERF_RECORD_SWITCH) {
    entry.kind = (header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0           ? kIn
                 : (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? kPreempted
                                                                            : kBlocked;
  } else if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
    entry.tid = FieldAt<TaskIds>(record, 0).tid;
    entry.kind = header.type == PERF_RECORD_FORK ? kBorn : kExit;
  } else if (!IsExec(record)) {
    return;
  }
  switches_->push_back(entry);
}

void RecordReader::ReadRecord(std::size_t cpu, PerfRecord record) {
  const std::uint64_t time = PerfRecordTime(layout_, record);
  latest_time_ = std::max(latest_time_, time);
  if (switches_ != nullptr) LogSwitch(cpu, record, time);
  const perf_event_header header = HeaderOf(record);
  if (header.type == PERF_RECORD_SAMPLE) {
    ReadSample(cpu, record);
  } else if (header.type == PERF_RECORD_LOST) {
    context_.queue.CountLost(FieldAt<std::int64_t>(record, sizeof(std::uint64_t)));
    times_.NoteLoss(cpu);
  } else if (header.type != PERF_RECORD_SWITCH) {
    Pending pending{.time = time, .side_record = {record.begin(), record.end()}};
    if (header.type == PERF_RECORD_EXIT) {
      times_.SwitchOut(cpu, FieldAt<TaskIds>(record, 0).tid, Time(time));
    } else if (header.type == PERF_RECORD_FORK) {
      const auto ids = FieldAt<TaskIds>(record, 0);
      if (ids.pid == ids.tid) starting_programs_until_ = Time(time) + std::chrono::seconds(30);
    } else if (IsExec(record)) {
      pending.command = ReadCommandLine(FieldAt<ThreadIds>(record, 0).pid);
      awaits_command_ = false;
    }
    pending_.push_back(std::move(pending));
  } else if ((header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0) {
    times_.SwitchOut(cpu, FieldAt<ThreadIds>(record, 0).tid, Time(time));
  } else {
    times_.SwitchIn(cpu, FieldAt<ThreadIds>(record, 0).tid, Time(time));
  }
}

void RecordReader::TellCommandsNowInPlace() {
  std::erase_if(late_commands_, [this](const auto& late) {
    const std::string command = ReadCommandLine(late.first);
    if (!command.empty()) context_.queue.Push(Process{late.first, command});
    return !command.empty();
  });
}

/// For when the process has run code of its own, and so has finished its exec. It may be gone by
/// now. A sample in the kernel proves nothing, as it may be of the exec itself.
void RecordReader::TellLateCommand(std::int32_t pid) {
  const auto late = late_commands_.extract(pid);
  if (late.empty()) return;
  const std::string command = ReadCommandLine(pid);
  context_.queue.Push(Process{pid, command.empty() ? late.mapped() : command});
}

void RecordReader::NoteFork(PerfRecord record, Time time) {
  constexpr int kThreadsOfAMaker = 4;
  const auto ids = FieldAt<TaskIds>(record, 0);
  if (++threads_made_[ids.parent_tid] == kThreadsOfAMaker) events_.Pin(ids.parent_tid);
  TellLateCommand(ids.parent_pid);
  making_threads_until_ = time + std::chrono::seconds(1);
  context_.queue.Push(ThreadStart{ids.pid, ids.tid, ids.parent_pid, time, is_timed_});
}

void RecordReader::NoteExit(PerfRecord record, Time time) {
  const auto ids = FieldAt<TaskIds>(record, 0);
  TellLateCommand(ids.pid);
  threads_made_.erase(ids.tid);
  events_.Unpin(ids.tid);
  const ThreadTimes::Total total = times_.End(ids.tid);
  if (counting_) {
    churn_.CountExit(total.used);
    if (total.last_blanks > 0)
      context_.queue.Push(BlankPeriods{ids.tid, total.last_blanks, total.blank_period});
  }
  context_.queue.Push(
      ThreadEnd{.thread = {ids.pid, ids.tid, context_.processes.Name(ids.pid, ids.tid)},
                .time = time,
                .unsampled = counting_ ? total.unsampled : Time()});
}

void RecordReader::DeliverSideRecord(Pending& pending) {
  const PerfRecord record = pending.side_record;
  const Time time(pending.time);
  ProcessTable& processes = context_.processes;
  processes.set_event_age(MonotonicNow() - time);
  ApplyPerfRecord(record, processes);
  if (HeaderOf(record).type == PERF_RECORD_FORK) NoteFork(record, time);
  if (HeaderOf(record).type == PERF_RECORD_EXIT) NoteExit(record, time);
  if (IsExec(record)) {
    const auto [pid, tid] = FieldAt<ThreadIds>(record, 0);
    TellLateCommand(pid);
    if (pending.command.empty()) pending.command = ReadCommandLine(pid);
    if (pending.command.empty()) {
      late_commands_[pid] = processes.Name(pid, tid);
    } else {
      context_.queue.Push(Process{pid, std::move(pending.command)});
    }
  }
}

void RecordReader::DeliverSample(Pending& pending) {
  RawSample& sample = pending.sample;
  if (pending.is_in_user_code) TellLateCommand(sample.pid);
  sample.thread_name = context_.processes.Name(sample.pid, sample.tid);
  sample.space = context_.processes.Snapshot(sample.pid);
  if (pending.lone_address) {
    sample.capture = std::make_shared<ThreadCapture>(
        ThreadCapture{.known_frames = {sample.space->Locate(*pending.lone_address)}});
  }
  if (pending.blanks_before.count > 0) context_.queue.Push(pending.blanks_before);
  context_.queue.Push(std::move(sample));
}

void RecordReader::Forget(Departures& departures) {
  times_.Forget(departures);
  std::erase_if(late_commands_, [&](const auto& late) { return departures.HasLeft(late.first); });
  std::erase_if(threads_made_, [&](const auto& maker) {
    if (!departures.HasLeft(maker.first)) return false;
    events_.Unpin(maker.first);
    return true;
  });
}

void RecordReader::Drain() {
  for (std::size_t cpu = 0; cpu < rings_.size(); ++cpu) {
    rings_[cpu].Drain([this, cpu](PerfRecord record) { ReadRecord(cpu, record); });
  }
}

void RecordReader::Read() {
  // Whatever led up to a record of the last round has been read by the end of this one.
  const std::uint64_t settled = latest_time_;
  Drain();
  std::ranges::stable_sort(pending_, {}, &Pending::time);
  auto next = pending_.begin();
  for (; next != pending_.end() && next->time <= settled; ++next) {
    next->side_record.empty() ? DeliverSample(*next) : DeliverSideRecord(*next);
  }
  pending_.erase(pending_.begin(), next);
  TellCommandsNowInPlace();
}

}  // namespace fg
