#include "symbols/unwind/unwinder.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_set.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "symbols/fields.h"
#include "symbols/runtimes/go_table.h"
#include "symbols/runtimes/jit_dump.h"
#include "symbols/unwind/cfi_table.h"
#include "symbols/unwind/frame_search.h"
#include "symbols/unwind/unwind_step.h"

namespace fg {
namespace {

const ObjectFile* ObjectAt(const CodeLocation& location) {
  return location.module == nullptr ? nullptr : location.module->object();
}

std::span<const std::byte> CodeAt(const CodeLocation& location, std::size_t size) {
  const ObjectFile* const object = ObjectAt(location);
  if (object == nullptr) return {};
  return AsBytes(object->Bytes(location.module->Address(location.offset), size));
}

bool AtSignalReturn(const AddressSpace& space, const Registers& registers,
                    const StackMemory& memory) {
  FieldReader in_file(CodeAt(space.Locate(registers.pc()), sizeof(std::uint64_t)));
  const std::uint64_t code =
      in_file.rest().empty() ? memory.Word(registers.pc()).value_or(0) : in_file.Word();
  return IsSignalReturn(registers.arch(), code);
}

// glibc's clone and clone3 have no CFI around their system call, where they have pushed nothing.
// That is taken to be so if the top word returns from a call to just before the pc.
bool StepOutOfStub(const AddressSpace& space, const StackMemory& memory, Registers& registers) {
  constexpr std::uint64_t kCallSize = 5;
  constexpr std::uint8_t kCall = 0xe8;
  constexpr std::uint64_t kLongestStub = 128;
  if (registers.arch() != Arch::kX86_64) return false;
  const std::uint64_t top = memory.Word(registers.sp()).value_or(0);
  FieldReader call(CodeAt(space.Locate(top - kCallSize), kCallSize));
  if (call.Read<std::uint8_t>() != kCall) return false;
  const std::uint64_t target = top + static_cast<std::uint64_t>(call.Read<std::int32_t>());
  if (!call.ok() || registers.pc() - target >= kLongestStub) return false;
  registers.set_pc(top);
  registers.Set(registers.sp_number(), registers.sp() + sizeof top);
  return true;
}

// Entry points whose CFI does not say so: the dynamic linker's, musl's and Go's.
bool IsUnmarkedEntry(const CodeLocation& location) {
  constexpr std::uint64_t kEntryStubSize = 64;
  constexpr std::array<std::string_view, 7> kNames = {"_dl_start_user",     "__clone",
                                                      "runtime.goexit",     "runtime.goexit.abi0",
                                                      "runtime.mstart",     "runtime.mstart.abi0",
                                                      "runtime.rt0_go.abi0"};
  const ObjectFile* const object = ObjectAt(location);
  if (object == nullptr) return false;
  const std::uint64_t address = location.module->Address(location.offset);
  if (address - object->entry() < kEntryStubSize) return true;
  return std::ranges::count(kNames, object->NameAt(address)) != 0;
}

// aarch64 may sign a return address in the bits above the address space, which has from 36 to 52
// of them. A recording does not say how many, but bits that no code has are safe to clear.
std::uint64_t CodeMask(const AddressSpace& space, const Registers& registers) {
  constexpr std::uint64_t kSmallestSpace = (std::uint64_t{1} << 36U) - 1;
  if (registers.arch() != Arch::kAarch64) return UINT64_MAX;
  // Code that we were not told of is no higher than the main stack. A stack's top byte may be a
  // tag.
  std::uint64_t used = kSmallestSpace | (registers.sp() << 8U >> 8U);
  if (!space.mappings().empty()) used |= space.mappings().back().end - 1;
  return UINT64_MAX >> std::countl_zero(used);
}

// Whether a rule needs no register that is unknown.
bool FindsCaller(const FrameRule& rule, const Registers& registers) {
  return rule.cfa_expression.empty() && registers.Has(rule.cfa_register) &&
         (registers.Has(rule.return_register) ||
          std::ranges::count(rule.saved, rule.return_register, &FrameRule::Saved::number) > 0);
}

}  // namespace

// A big program has a few hundred distinct rules, which stay in the processor's cache.
class Unwinder::RuleCache {
 public:
  const FrameRule* Find(CodeLocation location, Arch arch, std::int64_t time) {
    if (location.module == nullptr) return nullptr;
    if (IsInJitDump(location)) {
      auto rule = location.module->jit_dump()->RuleAt(location.offset, time, arch);
      return rule ? &*distinct_.insert(std::move(*rule)).first : nullptr;
    }
    Stretch& stretch = stretches_[(location.offset >> kStretchBits) % stretches_.size()];
    if (stretch.module == location.module && location.offset - stretch.start < stretch.size) {
      return stretch.rule;
    }
    const auto [entry, added] = rules_.try_emplace(location);
    const ObjectFile* const object = added ? location.module->object() : nullptr;
    if (object == nullptr || object->arch() != arch) return entry->second;
    const std::uint64_t address = location.module->Address(location.offset);
    RuleReach reach;
    auto rule = object->cfi().Find(address, &reach);
    if (!rule) rule = object->go_table().RuleAt(address);
    if (rule) entry->second = &*distinct_.insert(std::move(*rule)).first;
    // Prologues and epilogues have many short ones, which should not take the body's place.
    const std::uint64_t size = reach.before + reach.after;
    if (size >= kShortestStretch) {
      stretch = {location.module, location.offset - reach.before, size, entry->second};
    }
    return entry->second;
  }

 private:
  /// Code that has one rule throughout, as most of a function does.
  struct Stretch {
    const CodeModule* module = nullptr;
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    const FrameRule* rule = nullptr;
  };
  static constexpr int kStretchBits = 9;
  static constexpr std::uint64_t kShortestStretch = 16;

  std::array<Stretch, 4096> stretches_;  // The last found near each offset.
  absl::flat_hash_map<CodeLocation, const FrameRule*> rules_;
  absl::node_hash_set<FrameRule> distinct_;
};

Unwinder::Unwinder() : rules_(std::make_unique<RuleCache>()) {}
Unwinder::Unwinder(Unwinder&&) noexcept = default;
Unwinder& Unwinder::operator=(Unwinder&&) noexcept = default;
Unwinder::~Unwinder() = default;

StackEnd Unwinder::Unwind(const AddressSpace& space, const Registers& registers,
                          const StackMemory& memory, std::vector<CodeLocation>& stack,
                          const UnwindExtras& extras) {
  Registers frame = registers;
  AddressSpace::Mapping mapping;
  CodeLocation location = space.Locate(frame.pc(), mapping);
  stack.push_back(location);
  if (extras.registers != nullptr) extras.registers->push_back(frame);
  if (frame.arch() == Arch::kOther) return StackEnd::kBroken;
  const std::uint64_t code_mask = CodeMask(space, frame);
  const bool may_search = !frame.Has(frame.fp_number());
  const auto leads_out = [&](Registers caller) {
    caller.set_pc(caller.pc() - 1);
    std::vector<CodeLocation> rest;
    return caller.Has(caller.fp_number()) &&
           Unwind(space, caller, memory, rest) != StackEnd::kBroken;
  };

  Registers before_step;
  for (std::size_t depth = 1; depth < kMaxFrames; ++depth) {
    const FrameRule* const rule = rules_->Find(location, frame.arch(), extras.time);
    bool interrupted = rule != nullptr && rule->signal_frame;
    std::optional<StackEnd> end;
    const bool lacks_fp = may_search && !frame.Has(frame.fp_number());
    if (lacks_fp) before_step = frame;
    if ((rule == nullptr || interrupted) && AtSignalReturn(space, frame, memory)) {
      interrupted = true;
      stack.back() = space.Locate(frame.pc());  // Nothing called it.
      end = StepOverSignal(memory, frame);
    } else if (rule != nullptr) {
      end = StepByRule(*rule, memory, code_mask, frame);
    } else if (IsUnmarkedEntry(location)) {
      end = StackEnd::kComplete;
    } else if (depth != 1 || !StepOutOfStub(space, memory, frame)) {
      end = StepByFramePointer(memory, code_mask, frame);
    }
    const StackEnd why = end.value_or(StackEnd::kBroken);
    bool goes_on = !end;
    if (lacks_fp && !goes_on && why != StackEnd::kComplete && !interrupted &&
        (rule == nullptr || !FindsCaller(*rule, before_step))) {
      const auto caller =
          SearchForCaller(space, memory, location, rule, code_mask, before_step, leads_out);
      if (caller) frame = *caller;
      goes_on = caller.has_value();
    }
    const auto stop = [&](StackEnd reason) {
      return reason == StackEnd::kBroken && IsUnmarkedEntry(stack.back()) ? StackEnd::kComplete
                                                                          : reason;
    };
    if (!goes_on) return stop(why);

    location = space.Locate(frame.pc() - (interrupted ? 0 : 1), mapping);
    // A caller outside all code is garbage, but for a kernel's trampoline.
    if (location.module == nullptr && !AtSignalReturn(space, frame, memory)) {
      return stop(StackEnd::kBroken);
    }
    stack.emplace_back().module = location.module;
    stack.back().offset = location.offset;
    if (extras.registers != nullptr) extras.registers->push_back(frame);
  }
  return StackEnd::kCut;
}

}  // namespace fg
