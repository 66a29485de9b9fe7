#include "sampler/heap/channel_reader.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <new>
#include <utility>

#include "sampler/clock.h"

namespace fg {
namespace {

using agent::HeapCapture;
using agent::HeapChannel;
using agent::HeapRecord;
using std::chrono::milliseconds;
using std::chrono::nanoseconds;

agent::HeapLayout ChooseHeapLayout(const RecordOptions& options) {
  constexpr std::size_t kUsualPayload = std::size_t{256} << 10;
  const std::size_t stack = options.stack_bytes != 0 ? options.stack_bytes : kUsualPayload;
  const std::size_t payload = std::max(stack, kUsualPayload);
  return {.ring_bytes = std::max(std::size_t{8} << 20, 4 * payload),
          .stack_bytes = stack,
          .payload_bytes = payload + sizeof(HeapCapture)};
}

void MakeRobust(pthread_mutex_t& mutex) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  // An emulator may refuse this. Writers then give up on a dead holder after a while.
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  if (pthread_mutex_init(&mutex, &attributes) != 0) {
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_STALLED);
    pthread_mutex_init(&mutex, &attributes);
  }
  pthread_mutexattr_destroy(&attributes);
}

}  // namespace

HeapChannelReader::HeapChannelReader(const RecordOptions& options, ModuleSet& modules,
                                     UnwindQueue& queue)
    : queue_(queue),
      layout_(ChooseHeapLayout(options)),
      // Automatic sampling should not hold the target up while debug information is read. At a
      // fixed interval, it may outrun any queue.
      most_waiting_(std::size_t{options.heap_interval == 0 ? 128U : 8U} << 20),
      library_(kHeapLibrary),
      memory_("fgkit-heap", layout_.TotalBytes()),
      channel_(new (memory_.start()) HeapChannel{.version = HeapChannel::kVersion,
                                                 .layout = layout_,
                                                 .interval = options.heap_interval,
                                                 .heartbeat = 1}),
      table_(modules),
      maps_(table_, queue) {
  MakeRobust(channel_->mutex);
  SetSampling(!options.paused);
}

Environment HeapChannelReader::environment() const {
  // First, so as to stand before an allocator that the user preloads.
  Environment environment = library_.environment(PreloadedLibrary::Place::kFirst);
  environment[agent::kHeapVariable] = memory_.path();
  return environment;
}

void HeapChannelReader::SetSampling(bool on) {
  channel_->state = on ? HeapChannel::State::kRecording : HeapChannel::State::kPaused;
}

void HeapChannelReader::ReadBlock(const HeapRecord& record, std::string_view payload) {
  constexpr double kMostBytes = 0x1p56;
  HeapCapture saved{};
  if (payload.size() < sizeof saved) return;
  std::memcpy(&saved, payload.data(), sizeof saved);
  if (!(saved.scale > 0 && saved.scale * (record.bytes + 1.0) < kMostBytes)) return;

  auto capture = std::make_shared<ThreadCapture>();
  capture->registers = Registers(kHostArch, saved.pc);
  capture->registers.Set(capture->registers.sp_number(), saved.sp);
  for (std::size_t i = 0; i < saved.registers.size(); ++i) {
    capture->registers.Set(agent::kSavedRegisters[i], saved.registers[i]);
  }
  capture->stack_address = saved.sp;
  const auto stack = std::as_bytes(std::span(payload.substr(sizeof saved)));
  capture->stack.assign(stack.begin(), stack.end());
  const auto [script, is_first] = scripts_.try_emplace(saved.tid);
  if (is_first)
    script->second = queue_.ReadScript(record.pid, static_cast<std::int32_t>(saved.tid));
  capture->script = script->second;

  const auto& name = saved.thread_name;
  unplaced_[record.pid].push_back(held_.size());
  held_.emplace_back(
      RawSample{.pid = record.pid,
                .tid = static_cast<std::int32_t>(saved.tid),
                .thread_name = std::string(name.data(), strnlen(name.data(), name.size())),
                .time = nanoseconds(record.time),
                .capture = std::move(capture),
                .block = HeapBlock{record.address, record.bytes, saved.scale,
                                   record.kind == HeapRecord::Kind::kMap}});
}

void HeapChannelReader::Read(const HeapRecord& record, std::string_view payload) {
  const auto hold = [&](HeapEvent::Kind kind) {
    held_.emplace_back(HeapEvent{kind, record.pid, record.time, record.address, record.bytes});
  };
  const auto learn_maps = [&] {
    if (!payload.empty()) maps_.Observe(record.pid, payload, nanoseconds(record.time));
    Place(record.pid);
  };
  switch (record.kind) {
    case HeapRecord::Kind::kStart:
      Place(record.pid);
      maps_.Forget(record.pid);
      pids_.insert(record.pid);
      learn_maps();
      return hold(HeapEvent::Kind::kStart);
    case HeapRecord::Kind::kMaps:
      return learn_maps();
    case HeapRecord::Kind::kExiting:
      learn_maps();
      return hold(HeapEvent::Kind::kExiting);
    case HeapRecord::Kind::kAllocate:
    case HeapRecord::Kind::kMap:
      return ReadBlock(record, payload);
    case HeapRecord::Kind::kFree:
      return hold(HeapEvent::Kind::kFree);
    case HeapRecord::Kind::kFreeTemporary:
      return hold(HeapEvent::Kind::kFreeTemporary);
    case HeapRecord::Kind::kUnmap:
      return hold(HeapEvent::Kind::kUnmap);
    case HeapRecord::Kind::kOwnAllocator:
      unreplaced_.insert(record.pid);
      return hold(HeapEvent::Kind::kStart);
  }
}

void HeapChannelReader::Place(int pid) {
  const auto waiting = unplaced_.extract(pid);
  if (waiting.empty()) return;
  const std::shared_ptr<const AddressSpace> space = table_.Snapshot(pid);
  for (const std::size_t place : waiting.mapped()) std::get<RawSample>(held_[place]).space = space;
}

void HeapChannelReader::Release() {
  // Reading a process's maps holds up its own mmap calls, so it gets this fraction of the time.
  constexpr int kRestPerRead = 300;
  const nanoseconds start = MonotonicNow();
  while (!unplaced_.empty()) {
    const auto& [pid, places] = *unplaced_.begin();
    maps_.Refresh(pid, std::get<RawSample>(held_[places.back()]).tid);
    Place(int{pid});
  }
  const nanoseconds end = MonotonicNow();
  next_release_ = end + std::clamp<nanoseconds>((end - start) * kRestPerRead, milliseconds(10),
                                                milliseconds(200));
  for (Observation& observation : held_) queue_.Push(std::move(observation));
  held_.clear();
  held_bytes_ = 0;
}

std::uint64_t HeapChannelReader::Drain() {
  const std::int64_t lost_frees = channel_->lost_frees;
  const std::uint64_t start = position_;
  const std::uint64_t end = std::min(channel_->written.load(), start + layout_.ring_bytes);
  scripts_.clear();
  while (position_ < end) {
    HeapRecord record{};
    const auto* bytes = reinterpret_cast<const char*>(memory_.start() + layout_.Offset(position_));
    std::memcpy(&record, bytes, sizeof record);
    const std::size_t size = std::min(record.payload_size, layout_.payload_bytes);
    if (record.pid > 0) Read(record, {bytes + sizeof record, size});
    held_bytes_ += sizeof(Observation) + size;
    position_ = layout_.After(position_, size);
    channel_->read.store(position_, std::memory_order_release);
  }
  if (channel_->is_sampled && !std::exchange(is_sampled_, true)) {
    held_.emplace_back(HeapEvent{.kind = HeapEvent::Kind::kSampled});
  }
  if (std::exchange(lost_frees_, lost_frees) != lost_frees) {
    held_.emplace_back(
        HeapEvent{.kind = HeapEvent::Kind::kFreesLost, .time = MonotonicNow().count()});
  }
  return position_ - start;
}

nanoseconds HeapChannelReader::Collect() {
  constexpr std::size_t kMostHeld = std::size_t{4} << 20;
  ++channel_->heartbeat;
  // The target waits meanwhile, once the ring is full.
  if (queue_.waiting_bytes() >= most_waiting_) return milliseconds(1);
  const bool is_first = position_ == 0;
  const bool is_busy = Drain() > layout_.ring_bytes / 8;
  const nanoseconds now = MonotonicNow();
  if (is_first || is_busy) hurried_until_ = now + milliseconds(20);
  if (now >= next_release_ || held_bytes_ >= kMostHeld) Release();
  channel_->holds_threads = queue_.is_in_a_hurry();
  if (is_busy) return {};
  if (queue_.is_in_a_hurry()) return std::chrono::microseconds(300);
  return now < hurried_until_ ? milliseconds(1) : milliseconds(10);
}

void HeapChannelReader::Insert(HeapEvent event) {
  const bool is_snapshot = event.kind == HeapEvent::Kind::kSnapshot;
  if (is_snapshot) Drain();
  held_.emplace_back(std::move(event));
  if (is_snapshot) Release();
}

void HeapChannelReader::Forget(int pid) {
  Place(pid);
  maps_.Forget(pid);
  pids_.erase(pid);
  Insert({.kind = HeapEvent::Kind::kGone, .pid = pid, .time = MonotonicNow().count()});
}

void HeapChannelReader::Finish() {
  Drain();
  // Processes that outlive the command go on unrecorded.
  channel_->state = HeapChannel::State::kClosed;
  Release();
}

}  // namespace fg
