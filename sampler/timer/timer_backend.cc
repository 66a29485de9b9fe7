#include "sampler/timer/timer_backend.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>
#include <new>
#include <utility>

#include "model/units.h"
#include "sampler/beat_check.h"
#include "sampler/clock.h"
#include "sampler/polled_maps.h"
#include "sampler/preload.h"
#include "sampler/program.h"
#include "sampler/timer/mailbox.h"

namespace fg {
namespace {

using agent::Mailbox;
using agent::MailboxLayout;
using agent::Message;
using std::chrono::nanoseconds;

constexpr std::size_t kDefaultStackBytes = std::size_t{256} << 10;
constexpr std::size_t kMinPayloadBytes = std::size_t{256} << 10;  // For some 2,000 mappings.
constexpr std::chrono::milliseconds kCollectInterval{20};
constexpr std::chrono::milliseconds kHurriedInterval{1};
constexpr std::chrono::seconds kSweepInterval{2};

void CheckTimersWork() {
  sigevent event{};
  event.sigev_notify = SIGEV_NONE;
  timer_t timer{};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) {
    throw Unavailable({fmt::format("CPU timers cannot be made: {}", std::strerror(errno)),
                       errno == EAGAIN ? "raise `ulimit -i`" : ""});
  }
  timer_delete(timer);
}

MailboxLayout ChooseLayout(const RecordOptions& options) {
  const auto cpus = static_cast<std::size_t>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN)));
  const std::size_t stack =
      options.stack_bytes != 0 ? options.stack_bytes / 8 * 8 : kDefaultStackBytes;
  return {.slots = std::min(128 + 64 * cpus, Mailbox::kMaxSlots),
          .stack_bytes = stack,
          .payload_bytes = std::max(stack, kMinPayloadBytes)};
}

class TimerBackend final : public Backend {
 public:
  explicit TimerBackend(const BackendContext& context);

  Environment environment() const override;
  void Attach(Target& /*target*/) override { SetSampling(!context_.options.paused); }
  std::vector<SampledEvent> events() const override {
    return {TimeEvent("cpu-clock", context_.options)};
  }
  bool FoundBeat() const override { return beat_check_.FoundBeat(); }
  double BorrowedPercent() const override { return Percent(time_in_first_samples_, time_in_all_); }
  std::vector<std::string> cautions() const override;
  void SetSampling(bool on) override { mailbox_->sampling = on; }
  nanoseconds Collect(Target& target) override;
  void Finish(Target& target) override;

 private:
  Message& MessageIn(std::size_t slot) {
    return *reinterpret_cast<Message*>(memory_.start() + layout_.SlotOffset(slot));
  }
  void ReadMessages();
  void Read(Message& message);
  void ReadSample(const Message& message, std::string_view stack_copy);
  void FreeSlotsOfEndedWriters();

  BackendContext context_;
  MailboxLayout layout_;  ///< Our own copy, since a faulty target can write over the mailbox.
  PreloadedLibrary library_{kAgentLibrary};
  SharedMemory memory_{"fgkit-mailbox", layout_.TotalBytes()};
  Mailbox* mailbox_ = nullptr;
  PolledMaps maps_;
  BeatCheck beat_check_;
  nanoseconds tick_ = KernelTick();
  nanoseconds next_sweep_{};
  double time_in_all_ = 0;
  double time_in_first_samples_ = 0;  ///< The agent adds unsampled threads' time to these.
};

TimerBackend::TimerBackend(const BackendContext& context)
    : context_(context),
      layout_(ChooseLayout(context.options)),
      maps_(context.processes, context.queue),
      beat_check_(context.processes) {
  if (context.options.command.empty()) {
    throw Unavailable({"it cannot join a running process", "start the program with fg-record"});
  }
  if (auto obstacle = PreloadObstacle(FindProgram(context.options.command.front()))) {
    throw Unavailable(*std::move(obstacle));
  }
  CheckTimersWork();

  mailbox_ = new (memory_.start()) Mailbox{
      .version = Mailbox::kVersion, .layout = layout_, .period = context.options.period().count()};
}

std::vector<std::string> TimerBackend::cautions() const {
  if (!context_.options.fixed_frequency || context_.options.period() >= tick_) return {};
  return {
      fmt::format("-F has no effect past {} Hz here, since timers fire only at the kernel's tick",
                  std::chrono::seconds(1) / tick_)};
}

Environment TimerBackend::environment() const {
  Environment environment = library_.environment(PreloadedLibrary::Place::kLast);
  environment[agent::kMailboxVariable] = memory_.path();
  return environment;
}

void TimerBackend::Read(Message& message) {
  const std::string_view payload(
      message.payload(), std::min<std::size_t>(message.payload_size, layout_.payload_bytes));
  if (message.pid <= 0) return;
  const nanoseconds time(message.time);
  switch (message.kind) {
    case Message::Kind::kSample:
      ReadSample(message, payload);
      break;
    case Message::Kind::kNewProgram:
      maps_.Forget(message.pid);
      [[fallthrough]];
    case Message::Kind::kMaps:
      maps_.Observe(message.pid, payload, time);
      break;
    case Message::Kind::kCommand:
      maps_.Relay(message.pid, Process{message.pid, JoinArguments(payload)});
      break;
    case Message::Kind::kThreadEnd:
      maps_.Relay(message.pid, ThreadEnd{.thread = {message.pid, message.tid}, .time = time});
      break;
  }
}

void TimerBackend::ReadSample(const Message& message, std::string_view stack_copy) {
  time_in_all_ += message.cpu_time;
  if (message.thread_start != 0) {
    time_in_first_samples_ += message.cpu_time;
    maps_.Relay(message.pid, ThreadStart{.pid = message.pid,
                                         .tid = message.tid,
                                         .parent_pid = message.forked_from,
                                         .time = nanoseconds(message.thread_start)});
  }
  // A signal at any other moment than a tick could find the thread asleep, and cut its call short.
  beat_check_.NoteSample(message.pid, message.tid, message.stack_address, nanoseconds(message.time),
                         tick_);
  auto capture = std::make_shared<ThreadCapture>();
  capture->registers = RegistersFromSignal(kHostArch, message.registers);
  capture->stack_address = message.stack_address;
  const auto stack = std::as_bytes(std::span(stack_copy));
  capture->stack.assign(stack.begin(), stack.end());
  capture->script = context_.queue.ReadScript(message.pid, message.tid);
  const auto& name = message.thread_name;
  maps_.Hold({.pid = message.pid,
              .tid = message.tid,
              .thread_name = std::string(name.data(), strnlen(name.data(), name.size())),
              .time = nanoseconds(message.time),
              .weight = message.cpu_time,
              .capture = std::move(capture)});
}

void TimerBackend::ReadMessages() {
  // A message that is begun during the scan may depend on one that the scan has passed over.
  const std::uint64_t horizon = mailbox_->next_sequence;
  std::vector<std::pair<std::uint64_t, std::size_t>> ready;
  for (std::size_t slot = 0; slot < layout_.slots; ++slot) {
    if (mailbox_->states[slot] != Mailbox::kFull) continue;
    const std::uint64_t sequence = MessageIn(slot).sequence;
    if (sequence < horizon) ready.emplace_back(sequence, slot);
  }
  std::sort(ready.begin(), ready.end());
  for (const auto& [sequence, slot] : ready) {
    Read(MessageIn(slot));
    mailbox_->states[slot] = Mailbox::kFree;
  }
  context_.queue.CountLost(mailbox_->lost.exchange(0));
}

void TimerBackend::FreeSlotsOfEndedWriters() {
  for (std::size_t slot = 0; slot < layout_.slots; ++slot) {
    std::int32_t writer = mailbox_->states[slot];
    if (writer > 0 && kill(writer, 0) != 0 && errno == ESRCH) {
      mailbox_->states[slot].compare_exchange_strong(writer, Mailbox::kFree);
    }
  }
}

nanoseconds TimerBackend::Collect(Target& target) {
  target.Poll();
  const bool sweep = MonotonicNow() >= next_sweep_;
  // Found before the messages are read, so that none of theirs is still to come.
  const std::vector<int> ended = sweep ? maps_.EndedProcesses() : std::vector<int>();
  ReadMessages();
  for (const int pid : ended) maps_.Forget(pid);
  maps_.RefreshDue();
  if (sweep) {
    FreeSlotsOfEndedWriters();
    next_sweep_ = MonotonicNow() + kSweepInterval;
  }
  return std::min<nanoseconds>(context_.queue.is_in_a_hurry() ? kHurriedInterval : kCollectInterval,
                               mailbox_->sampling ? beat_check_.Probe() : nanoseconds::max());
}

void TimerBackend::Finish(Target& /*target*/) {
  SetSampling(false);
  ReadMessages();
  maps_.Finish();
}

}  // namespace

std::unique_ptr<Backend> MakeTimerBackend(const BackendContext& context) {
  return std::make_unique<TimerBackend>(context);
}

}  // namespace fg
