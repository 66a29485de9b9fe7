#include "sampler/waits/account/causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "model/names.h"
#include "model/names/word_lists.h"
#include "symbols/unwind/call_sites.h"

namespace fg::waits {
namespace {

std::string ShortName(std::string_view symbol) {
  if (symbol.empty()) return {};
  const std::string name = StyleName(Demangle(symbol), NameStyle::kShort);
  std::string_view rest = name;
  ConsumePrefix(rest, "(anonymous namespace)::");
  return std::string(rest);
}

bool IsRuntimeName(std::string_view name) {
  return name.empty() ||
         StartsWithAny(name, {"std::", "core::", "__", "_start", "pthread_", "start_thread",
                              "clone", "futex_", "lll_", "operator"});
}

bool TakesLock(std::string_view symbol) {
  const std::string name = ToLower(ShortName(symbol));
  return ContainsAny(name, {"mutex", "rwlock", "lock_guard", "_lock::", "::lock"}) &&
         ContainsAny(name, {"lock"}) && !ContainsAny(name, {"unlock", "~", "destroy", "init"});
}

/// A variable follows the code of its file, at the distance that the linker gave them.
std::string NameOfVariable(const AddressSpace& space, std::uint64_t address) {
  // A futex may lie anywhere in a lock that is no larger.
  constexpr std::uint64_t kLargestLock = 64;
  const std::span<const AddressSpace::Mapping> mappings = space.mappings();
  for (auto mapping = mappings.rbegin(); mapping != mappings.rend(); ++mapping) {
    if (mapping->start > address || mapping->module == nullptr) continue;
    const ObjectFile* object = mapping->module->object();
    if (object == nullptr) continue;
    // A mapping's first page may also hold the end of the segment before.
    const std::span<const Segment> segments = object->segments();
    const auto code = std::ranges::find_if(segments, [&](const Segment& segment) {
      return segment.executable && segment.offset + segment.size > mapping->offset;
    });
    if (code == segments.end()) continue;
    const std::uint64_t linked =
        address - mapping->start + mapping->offset - code->offset + code->address;
    const std::optional<Symbol> variable = object->VariableAt(linked);
    if (!variable) break;
    std::string name = Demangle(variable->name);
    if (name.starts_with("(anonymous namespace)::")) name.erase(0, name.find(':') + 2);
    const bool is_whole =
        variable->end - variable->start <= kLargestLock || linked == variable->start;
    return is_whole ? name : fmt::format("{}+{}", name, linked - variable->start);
  }
  return {};
}

}  // namespace

const std::vector<std::string>& Causes::NamesAt(const CodeLocation& location) {
  const auto [entry, added] = names_.try_emplace(location);
  std::vector<std::string>& names = entry->second;
  if (added && location.module != nullptr &&
      location.module->identity().kind !=
          ModuleIdentity::Kind::kJit) {  // Its map is read but once.
    for (const SourceFrame& frame :
         location.module->Resolve(location.offset, SymbolDetail::kInlines)) {
      names.push_back(ShortName(frame.name));
    }
  }
  if (names.empty()) names.emplace_back();
  return names;
}

std::vector<std::string_view> Causes::NamesOn(const std::vector<CodeLocation>& stack) {
  std::vector<std::string_view> names;
  for (const CodeLocation& location : stack) {
    for (const std::string& name : NamesAt(location)) names.emplace_back(name);
  }
  return names;
}

void Causes::SetSpace(std::int32_t pid, std::shared_ptr<const AddressSpace> space) {
  if (!space->mappings().empty()) processes_[pid].space = std::move(space);
}

Causes::FutexName& Causes::FindFutex(std::int32_t pid, std::uint64_t futex) {
  constexpr std::size_t kMostKept = 100'000;
  Process& process = processes_[pid];
  if (process.futexes.size() > kMostKept) process.futexes.clear();
  const auto [entry, added] = process.futexes.try_emplace(futex);
  if (added && process.space) {
    entry->second.text = NameOfVariable(*process.space, futex);
    entry->second.is_symbol = !entry->second.text.empty();
  }
  return entry->second;
}

const std::string& Causes::NameOfLock(std::int32_t pid, std::uint64_t futex) {
  constexpr std::size_t kMostAddresses = 1000;
  std::string& name = FindFutex(pid, futex).text;
  if (name.empty()) {
    name = ++nameless_locks_ <= kMostAddresses ? fmt::format("{:#x}", futex) : "other locks";
  }
  return name;
}

const Cause* Causes::Of(std::int32_t pid, const Cause& unwound, const WaitReason& reason) {
  const auto [entry, added] = sites_.try_emplace(unwound.stack);
  Site& site = entry->second;
  if (added) site.futex_state = JudgeFutexWait(NamesOn(unwound.stack));

  ThreadState state = reason.state;
  std::string waited_for = reason.waited_for;
  if (reason.futex != 0) {
    // A condition's waiter that has been woken goes on to wait for the mutex.
    const bool retakes_mutex =
        state == ThreadState::kLock && site.futex_state == ThreadState::kCondition;
    if (!retakes_mutex) state = site.futex_state.value_or(state);
    if (state == ThreadState::kLock) {
      waited_for = NameOfLock(pid, reason.futex);
    } else if (state == ThreadState::kCondition) {
      const FutexName& name = FindFutex(pid, reason.futex);
      if (name.is_symbol) waited_for = name.text;
    }
  }

  const auto [found, is_new] = causes_.try_emplace({&site, state, waited_for});
  if (is_new) {
    const auto [place, is_new_place] = site.places.try_emplace(state);
    if (is_new_place) place->second = places_.Add(state, NamesOn(unwound.stack));
    found->second = {unwound.stack, unwound.end, state, std::move(waited_for), place->second};
  }
  return &found->second;
}

void Causes::KeepOnly(const CausesInUse& in_use, Departures& departures) {
  std::unordered_set<const Site*> sites;
  absl::erase_if(causes_, [&](const auto& entry) { return !in_use.contains(&entry.second); });
  for (const auto& [key, cause] : causes_) sites.insert(std::get<const Site*>(key));
  absl::erase_if(sites_, [&](const auto& entry) {
    if (sites.contains(&entry.second)) return false;
    for (const auto& [state, place] : entry.second.places) places_.Remove(place);
    return true;
  });
  absl::erase_if(processes_, [&](const auto& entry) { return departures.HasLeft(entry.first); });
  for (auto& [pid, process] : processes_) process.futexes.clear();
  nameless_locks_ = 0;
  names_.clear();
  lock_calls_.clear();
}

std::string Causes::OwnNameAt(const CodeLocation& location) {
  const std::vector<std::string>& names = NamesAt(location);
  const auto own = std::ranges::find_if_not(names, IsRuntimeName);
  return own == names.end() ? "" : *own;
}

std::string Causes::Describe(const Cause& cause) {
  constexpr std::size_t kMostNamed = 8;
  std::vector<std::string> own;
  for (const std::string_view name : NamesOn(cause.stack)) {
    if (!IsRuntimeName(name)) own.emplace_back(name);
  }
  if (own.size() > kMostNamed) {
    own.resize(kMostNamed);
    own.emplace_back("…");
  }
  return own.empty() ? "code with no symbols" : Join(own, " ← ");
}

const std::vector<std::uint64_t>& Causes::LockCallsIn(const ObjectFile& object,
                                                      const Symbol& function) {
  constexpr std::uint64_t kLongestScan = 64 << 10;
  const auto [entry, added] = lock_calls_.try_emplace(&function);
  const std::uint64_t end = std::min(function.end, function.start + kLongestScan);
  for (std::uint64_t address = function.start + 4; added && address <= end; ++address) {
    const std::optional<std::uint64_t> target = DirectCallTarget(object, address);
    if (target && TakesLock(object.NameAt(*target))) entry->second.push_back(address - 1);
  }
  return entry->second;
}

Causes::Locker Causes::FindLocker(const Cause& holder) {
  std::string innermost;
  for (const CodeLocation& location : holder.stack) {
    const ObjectFile* object = location.module != nullptr ? location.module->object() : nullptr;
    if (object == nullptr || Basename(object->path()).starts_with("libc.so")) continue;
    const std::string name = OwnNameAt(location);
    if (name.empty()) continue;
    if (innermost.empty()) innermost = name;
    const std::uint64_t address = location.module->Address(location.offset);
    const Symbol* function = object->symbols().Find(address);
    if (function == nullptr) continue;
    // Among inlined functions, the innermost that is on this stack and has such a call.
    for (const std::string& candidate : NamesAt(location)) {
      for (const std::uint64_t call : LockCallsIn(*object, *function)) {
        const std::string caller = OwnNameAt({location.module, location.offset + call - address});
        if (!caller.empty() && caller == candidate) return {caller, true};
      }
    }
  }
  return {innermost};
}

}  // namespace fg::waits
