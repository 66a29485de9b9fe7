#include "sampler/runtimes/python_process.h"

#include <algorithm>
#include <array>
#include <utility>

#include "sampler/clock.h"
#include "symbols/process/process_root.h"

namespace fg {
namespace {

constexpr std::size_t kMostLinks = 8192;

// Where glibc and musl keep a thread's id in what a pthread_t points to.
constexpr std::array<std::uint64_t, 2> kTidOffsets =
    kHostArch == Arch::kAarch64 ? std::array<std::uint64_t, 2>{0xd0, 0x20}
                                : std::array<std::uint64_t, 2>{0x2d0, 0x30};

}  // namespace

std::uint64_t PythonProcess::TopFrame(RemoteMemory& memory, std::uint64_t state) const {
  const std::uint64_t top = memory.Word(state + layout_.thread.frame);
  return layout_.frame_in_c_frame ? memory.Word(top + *layout_.frame_in_c_frame) : top;
}

// A thread may have several states: one in each interpreter, and those of threads that it is
// starting. The one that counts has frames.
void PythonProcess::FindState(RemoteMemory& memory, Thread& thread) const {
  const auto belongs = [&](std::uint64_t state, std::uint64_t pthread) {
    const std::uint64_t native_id = layout_.thread.native_id;
    return (native_id != 0 && memory.Read<std::int64_t>(state + native_id) == thread.own_id) ||
           std::ranges::any_of(kTidOffsets, [&](std::uint64_t offset) {
             return memory.Read<std::int32_t>(pthread + offset) == thread.own_id;
           });
  };
  std::size_t links = 0;
  for (std::uint64_t interpreter =
           memory.Word(bias_ + build_.runtime() + layout_.interpreter.first);
       interpreter != 0 && ++links < kMostLinks;
       interpreter = memory.Word(interpreter + layout_.interpreter.next)) {
    for (std::uint64_t state = memory.Word(interpreter + layout_.interpreter.first_thread);
         state != 0 && ++links < kMostLinks; state = memory.Word(state + layout_.thread.next)) {
      const std::uint64_t pthread = memory.Word(state + layout_.thread.pthread);
      if (!belongs(state, pthread) || TopFrame(memory, state) == 0) continue;
      thread.state = state;
      thread.pthread = pthread;
      return;
    }
  }
}

std::uint64_t PythonProcess::FindTopFrame(RemoteMemory& memory, Thread& thread) const {
  const auto known_top = [&]() -> std::uint64_t {
    const bool is_ours =
        thread.state != 0 && memory.Word(thread.state + layout_.thread.pthread) == thread.pthread;
    return is_ours ? TopFrame(memory, thread.state) : 0;
  };
  if (const std::uint64_t top = known_top()) return top;
  // A library's own threads never have a state, so searches get only a small part of the time.
  constexpr int kRestPerSearch = 50;
  const std::chrono::nanoseconds start = MonotonicNow();
  if (start < thread.next_search) return 0;
  FindState(memory, thread);
  thread.next_search =
      start + std::min<std::chrono::nanoseconds>((MonotonicNow() - start) * kRestPerSearch,
                                                 std::chrono::milliseconds(100));
  return known_top();
}

// Innermost first. This is all that has to be read before the thread moves on.
std::optional<std::vector<PythonProcess::Link>> PythonProcess::ReadChain(
    RemoteMemory& memory, std::uint64_t frame) const {
  constexpr std::uint8_t kFirstNativeOwner = 3;
  constexpr std::uint64_t kTagBits = 3;
  std::vector<Link> chain;
  for (std::size_t links = 0; frame != 0; frame = memory.Word(frame + layout_.frame.caller)) {
    if (++links > kMostLinks) return std::nullopt;
    Link link{.code = memory.Word(frame + layout_.frame.code) & ~kTagBits};
    if (layout_.minor < 11) {
      const std::int64_t index = memory.Read<std::int32_t>(frame + layout_.frame.instruction);
      link.instruction = static_cast<std::uint64_t>(index * (layout_.minor == 9 ? 1 : 2));
      link.starts_run = true;
    } else {
      link.instruction = memory.Word(frame + layout_.frame.instruction);
      const auto owner = memory.Read<std::uint8_t>(frame + layout_.frame.owner);
      link.starts_run = layout_.minor == 11 && owner != 0;
      // From 3.12 on, each call of the loop links in a frame of its own.
      if (layout_.minor > 11 && owner >= kFirstNativeOwner) {
        if (!chain.empty()) chain.back().starts_run = true;
        continue;
      }
    }
    chain.push_back(link);
  }
  if (!chain.empty() && !chain.back().starts_run) return std::nullopt;
  return chain;
}

PythonCode* PythonProcess::CodeAt(RemoteMemory& memory, std::uint64_t address) {
  if (memory.Word(address + layout_.object.type) != bias_ + build_.code_type()) return nullptr;
  PythonCode*& known = by_address_[address];
  if (known != nullptr && known->header == PythonCode::ReadHeader(memory, layout_, address)) {
    return known;
  }
  known = &codes_.emplace_back(PythonCode::Read(memory, layout_, address));
  auto old = by_end_.lower_bound(known->start);
  while (old != by_end_.end() && old->second->start <= known->end) old = by_end_.erase(old);
  by_end_[known->end] = known;
  return known;
}

const PythonCode* PythonProcess::CodeHolding(std::uint64_t address) const {
  const auto found = by_end_.lower_bound(address);
  return found != by_end_.end() && found->second->Holds(address) ? found->second : nullptr;
}

// Nothing if the frames changed while they were read, so far as that shows.
std::optional<std::vector<PythonRun>> PythonProcess::TryReadStack(RemoteMemory& memory,
                                                                  Thread& thread) {
  std::optional<std::vector<Link>> chain = ReadChain(memory, FindTopFrame(memory, thread));
  if (!chain) return std::nullopt;
  std::ranges::reverse(*chain);
  std::vector<PythonRun> runs;
  ++stacks_read_;
  PythonCode::Context next;
  for (const Link& link : *chain) {
    PythonCode* const code = CodeAt(memory, link.code);
    if (code == nullptr) return std::nullopt;
    if (link.starts_run) {
      next = {.outside = runs.empty() ? nullptr : runs.back().back().code};
      runs.emplace_back();
    }
    next.code = code;
    next.caller = code->NoteContext(next);
    code->last_seen = stacks_read_;
    const std::uint64_t instruction = link.instruction + (layout_.minor < 11 ? code->start : 0);
    next.caller_line = code->LineAt(instruction);
    runs.back().push_back({code, instruction, next.caller_line});
  }
  return runs;
}

std::vector<PythonRun> PythonProcess::ReadStack(int tid) {
  constexpr int kTries = 3;
  const auto [entry, added] = threads_.try_emplace(tid);
  if (added) entry->second.own_id = IdInOwnNamespace(tid);
  for (int attempt = 0; attempt < kTries && !refused_; ++attempt) {
    RemoteMemory memory(tid);
    std::optional<std::vector<PythonRun>> runs = TryReadStack(memory, entry->second);
    // A thread that is ending refuses too.
    refused_ = memory.refused() && codes_.empty();
    if (runs) return *std::move(runs);
  }
  return {};
}

}  // namespace fg
