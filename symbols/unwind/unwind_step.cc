#include "symbols/unwind/unwind_step.h"

#include <array>

namespace fg {
namespace {

constexpr std::uint64_t kStackWord = sizeof(std::uint64_t);

std::uint64_t Add(std::uint64_t base, std::int64_t offset) {
  return base + static_cast<std::uint64_t>(offset);
}

// A word that is wanted from not far beyond the copy would have been in a
// longer one. Anywhere else, the address is garbage.
StackEnd Unreadable(const StackMemory& memory, std::uint64_t address) {
  constexpr std::uint64_t kUsualStackLimit = 8U << 20U;
  return address - memory.address < memory.copy.size() + kUsualStackLimit ? StackEnd::kCut
                                                                          : StackEnd::kBroken;
}

std::optional<std::uint64_t> FindUnusualCfa(const FrameRule& rule, const StackMemory& memory,
                                            const Registers& registers) {
  if (!rule.cfa_expression.empty()) {
    return Evaluate(rule.cfa_expression, registers, memory, 0);
  }
  // A frame-pointer step on aarch64 loses the stack pointer. But the frame
  // pointer points to where its old value is saved, and the rule places that.
  const unsigned fp = registers.fp_number();
  for (const FrameRule::Saved& saved : rule.saved) {
    if (saved.number == fp && registers.Has(fp) && registers.arch() == Arch::kAarch64) {
      return Add(registers.Get(fp), -std::int64_t{saved.offset});
    }
  }
  return std::nullopt;
}

void Assign(Registers& registers, unsigned number, std::optional<std::uint64_t> value) {
  if (value) {
    registers.Set(number, *value);
  } else {
    registers.Forget(number);
  }
}

// Sets the stack pointer and the registers that the rule has expressions for.
void RestoreComputed(const FrameRule& rule, const StackMemory& memory, std::uint64_t cfa,
                     Registers& registers) {
  const Registers callee = registers;
  registers.Set(registers.sp_number(), cfa);
  for (const FrameRule::Computed& computed : rule.computed) {
    auto value = Evaluate(computed.expression, callee, memory, cfa);
    if (value && computed.is_address) value = memory.Word(*value);
    Assign(registers, computed.number, value);
  }
}

}  // namespace

std::optional<StackEnd> StepByRule(const FrameRule& rule, const StackMemory& memory,
                                   std::uint64_t code_mask, Registers& registers) {
  if (rule.outermost) return StackEnd::kComplete;
  // The usual cases use no optional, which GCC copies through memory.
  std::uint64_t cfa = 0;
  if (rule.cfa_expression.empty() && registers.Has(rule.cfa_register)) {
    cfa = Add(registers.Get(rule.cfa_register), rule.cfa_offset);
  } else if (const std::optional<std::uint64_t> found = FindUnusualCfa(rule, memory, registers)) {
    cfa = *found;
  } else {
    // What an expression lacks is a word of the stack.
    return rule.cfa_expression.empty() ? StackEnd::kBroken : StackEnd::kCut;
  }
  const std::uint64_t sp = registers.sp();
  if (!rule.signal_frame && cfa < sp) return StackEnd::kBroken;

  if (rule.computed.empty()) {
    registers.Set(registers.sp_number(), cfa);
  } else {
    RestoreComputed(rule, memory, cfa, registers);
  }
  for (const FrameRule::Saved& saved : rule.saved) {
    const std::uint64_t address = Add(cfa, saved.offset);
    if (memory.IsCopied(address)) {
      registers.Set(saved.number, memory.CopiedWord(address));
      continue;
    }
    const std::optional<std::uint64_t> value = memory.Word(address);
    // In an epilogue, the CFI still places registers that were already popped.
    if (value || address >= sp) Assign(registers, saved.number, value);
  }

  if (!registers.Has(rule.return_register)) return Unreadable(memory, cfa);
  const std::uint64_t pc = registers.Get(rule.return_register) & code_mask;
  if (pc == 0) return StackEnd::kComplete;
  if (pc == registers.pc() && cfa == sp) return StackEnd::kBroken;
  registers.set_pc(pc);
  registers.Forget(rule.return_register);
  return std::nullopt;
}

std::optional<StackEnd> StepByFramePointer(const StackMemory& memory, std::uint64_t code_mask,
                                           Registers& registers) {
  const unsigned number = registers.fp_number();
  const std::uint64_t fp = registers.Get(number);
  if (!registers.Has(number) || fp < registers.sp() || fp % kStackWord != 0) {
    return StackEnd::kBroken;
  }
  const std::optional<std::uint64_t> caller_fp = memory.Word(fp);
  const std::optional<std::uint64_t> pc = memory.Word(fp + kStackWord);
  if (!caller_fp || !pc) return Unreadable(memory, fp);

  // The other registers are left: the function may well not have touched them.
  registers.set_pc(*pc & code_mask);
  registers.Set(number, *caller_fp);
  registers.Set(registers.sp_number(), fp + 2 * kStackWord);
  if (registers.arch() == Arch::kAarch64) {
    // There the record may be anywhere in the frame: this is only a lower bound.
    registers.Forget(registers.sp_number());
  }
  return std::nullopt;
}

bool IsSignalReturn(Arch arch, std::uint64_t code) {
  constexpr std::uint64_t kX86 = 0x0f0000000fc0c748;      // mov $15, %rax; sys..
  constexpr std::uint64_t kAarch64 = 0xd4000001d2801168;  // mov x8, #139; svc
  return code == (arch == Arch::kAarch64 ? kAarch64 : kX86);
}

std::optional<StackEnd> StepOverSignal(const StackMemory& memory, Registers& registers) {
  // Where the registers are in the kernel's struct rt_sigframe.
  const bool arm = registers.arch() == Arch::kAarch64;
  const std::uint64_t start = registers.sp() + (arm ? 312 : 40);
  std::array<std::uint64_t, 33> storage{};
  const std::span words = std::span(storage).first(arm ? 33 : 17);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::optional<std::uint64_t> word = memory.Word(start + i * kStackWord);
    if (!word) return Unreadable(memory, start);
    words[i] = *word;
  }
  registers = RegistersFromSignal(registers.arch(), words);
  return std::nullopt;
}

}  // namespace fg
