#include "sampler/heap/channel_reader.h"

#include <algorithm>
#include <array>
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
  return {.ring_bytes = std::max(std::size_t{16} << 20, 4 * payload),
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

/// Whether two captures differ only in data, and not in any address of code or of the stack.
bool UnwindAlike(const ThreadCapture& a, const ThreadCapture& b, const AddressSpace& space) {
  if (a.script != b.script || a.stack_address != b.stack_address ||
      a.stack.size() != b.stack.size())
    return false;
  const std::uint64_t lowest_code = space.mappings().empty() ? 0 : space.mappings().front().start;
  const auto steers = [&](std::uint64_t word) {
    constexpr std::uint64_t kWithoutSignature = (std::uint64_t{1} << 48U) - 1;
    const std::uint64_t address = word & kWithoutSignature;
    return word - a.stack_address < a.stack.size() ||
           (address >= lowest_code && space.Find(address) != nullptr);
  };
  const auto alike = [&](std::uint64_t x, std::uint64_t y) {
    return x == y || (!steers(x) && !steers(y));
  };
  for (std::size_t at = 0; at + sizeof(std::uint64_t) <= a.stack.size();
       at += sizeof(std::uint64_t)) {
    std::uint64_t x = 0;
    std::uint64_t y = 0;
    std::memcpy(&x, &a.stack[at], sizeof x);
    std::memcpy(&y, &b.stack[at], sizeof y);
    if (!alike(x, y)) return false;
  }
  return std::ranges::all_of(agent::kSavedRegisters, [&](unsigned number) {
    return alike(a.registers.Get(number), b.registers.Get(number));
  });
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
  constexpr std::int64_t kMoment = 100'000;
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
      if (auto* last = held_.empty() ? nullptr : std::get_if<RawSample>(&held_.back());
          last != nullptr && last->pid == record.pid && last->block->address == record.address &&
          record.time - last->time.count() < kMoment) {
        last->block->is_freed_at_once = true;
        return;
      }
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
  // A loop's samples share one copy of the stack, or they would fill the queue in a moment.
  std::array<std::shared_ptr<const ThreadCapture>, 4> recent;
  std::size_t distinct = 0;
  for (const std::size_t place : waiting.mapped()) {
    auto& sample = std::get<RawSample>(held_[place]);
    sample.space = space;
    const auto* same = std::ranges::find_if(recent, [&](const auto& capture) {
      return capture != nullptr && UnwindAlike(*capture, *sample.capture, *space);
    });
    if (same != recent.end()) {
      sample.capture = *same;
    } else {
      recent[distinct++ % recent.size()] = sample.capture;
    }
  }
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
  constexpr std::size_t kMostHeld = std::size_t{2} << 20;
  const std::int64_t lost_frees = channel_->lost_frees;
  const std::uint64_t written = channel_->written;
  const std::uint64_t start = position_ = std::max(position_, channel_->restart.load());
  const std::uint64_t end = std::min(written, start + layout_.ring_bytes);
  scripts_.clear();
  while (position_ < end) {
    HeapRecord record{};
    const auto* bytes = reinterpret_cast<const char*>(memory_.start() + layout_.Offset(position_));
    std::memcpy(&record, bytes, sizeof record);
    const std::size_t size = std::min(record.payload_size, layout_.payload_bytes);
    if (record.pid > 0) Read(record, {bytes + sizeof record, size});
    held_bytes_ += sizeof(Observation) + size;
    bytes_used_ = std::max(bytes_used_, layout_.Offset(position_) + size);
    position_ = layout_.After(position_, size);
    channel_->read.store(position_, std::memory_order_release);
    if (held_bytes_ >= kMostHeld) Release();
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
  ++channel_->heartbeat;
  // The target waits meanwhile, once the ring is full.
  if (queue_.waiting_bytes() >= most_waiting_) return milliseconds(1);
  const bool is_first = position_ == 0;
  const bool is_busy = Drain() > layout_.ring_bytes / 16;
  const nanoseconds now = MonotonicNow();
  if (is_first || is_busy) hurried_until_ = now + milliseconds(20);
  if (now >= next_release_) Release();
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
