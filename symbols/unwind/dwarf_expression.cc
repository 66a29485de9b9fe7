#include "symbols/unwind/dwarf_expression.h"

#include <dwarf.h>

#include <algorithm>
#include <array>

namespace fg {
namespace {

using Value = std::optional<std::uint64_t>;

Value Compare(unsigned code, std::int64_t a, std::int64_t b) {
  switch (code) {
    case DW_OP_eq:
      return a == b;
    case DW_OP_ne:
      return a != b;
    case DW_OP_lt:
      return a < b;
    case DW_OP_le:
      return a <= b;
    case DW_OP_gt:
      return a > b;
    case DW_OP_ge:
      return a >= b;
    default:
      return std::nullopt;
  }
}

Value Combine(unsigned code, std::uint64_t a, std::uint64_t b) {
  switch (code) {
    case DW_OP_plus:
      return a + b;
    case DW_OP_minus:
      return a - b;
    case DW_OP_mul:
      return a * b;
    case DW_OP_and:
      return a & b;
    case DW_OP_or:
      return a | b;
    case DW_OP_xor:
      return a ^ b;
    case DW_OP_shl:
      return b < 64 ? a << b : 0;
    case DW_OP_shr:
      return b < 64 ? a >> b : 0;
    default:
      return Compare(code, static_cast<std::int64_t>(a), static_cast<std::int64_t>(b));
  }
}

// DWARF's stack machine. Any fault clears ok().
class Machine {
 public:
  Machine(const Registers& registers, const StackMemory& memory, std::uint64_t cfa)
      : registers_(registers), memory_(memory), cfa_(cfa) {}

  bool ok() const { return ok_; }

  std::uint64_t Pop() {
    ok_ = ok_ && size_ != 0;
    return ok_ ? stack_[--size_] : 0;
  }

  void Run(const DwarfOperation& op) {
    const unsigned code = op.code;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
      Push(code - DW_OP_lit0);
    } else if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
      PushRegister(code - DW_OP_breg0, op.first);
    } else if (code >= DW_OP_const1u && code <= DW_OP_consts) {
      Push(op.first);
    } else {
      RunNamed(op);
    }
  }

 private:
  void Push(Value value) {
    if (value && size_ < stack_.size()) {
      stack_[size_++] = *value;
    } else {
      ok_ = false;
    }
  }

  Value Peek(std::uint64_t depth) const {
    return depth < size_ ? Value(stack_[size_ - 1 - depth]) : std::nullopt;
  }

  void PushRegister(std::uint64_t number, std::uint64_t offset) {
    constexpr std::uint64_t kX86Rip = 16;
    if (registers_.arch() == Arch::kX86_64 && number == kX86Rip) {
      Push(registers_.pc() + offset);
    } else if (registers_.Has(number)) {
      Push(registers_.Get(number) + offset);
    } else {
      ok_ = false;
    }
  }

  void RunNamed(const DwarfOperation& op) {
    switch (op.code) {
      case DW_OP_nop:
      case DW_OP_stack_value:
        return;
      case DW_OP_call_frame_cfa:
        return Push(cfa_);
      case DW_OP_regx:
        return PushRegister(op.first, 0);
      case DW_OP_bregx:
        return PushRegister(op.first, op.second);
      case DW_OP_plus_uconst:
        return Push(Pop() + op.first);
      case DW_OP_deref:
        return Push(memory_.Word(Pop()));
      case DW_OP_neg:
        return Push(0 - Pop());
      case DW_OP_not:
        return Push(~Pop());
      case DW_OP_dup:
        return Push(Peek(0));
      case DW_OP_over:
        return Push(Peek(1));
      case DW_OP_pick:
        return Push(Peek(op.first));
      case DW_OP_drop:
        Pop();
        return;
      default:
        break;
    }
    const std::uint64_t top = Pop();
    const std::uint64_t below = Pop();
    if (op.code == DW_OP_swap) Push(top);
    Push(op.code == DW_OP_swap ? below : Combine(op.code, below, top));
  }

  const Registers& registers_;
  const StackMemory& memory_;
  std::uint64_t cfa_;
  std::array<std::uint64_t, 16> stack_{};
  std::size_t size_ = 0;
  bool ok_ = true;
};

}  // namespace

std::optional<std::uint64_t> Evaluate(const DwarfExpression& expression, const Registers& registers,
                                      const StackMemory& memory, std::uint64_t cfa) {
  constexpr int kMaxSteps = 1000;  // Branches can loop.
  constexpr std::uint64_t kBranchSize = 3;
  Machine machine(registers, memory, cfa);
  auto next = expression.begin();
  for (int steps = 0; next != expression.end() && machine.ok(); ++steps) {
    if (steps == kMaxSteps) return std::nullopt;
    const DwarfOperation& op = *next++;
    if (op.code != DW_OP_skip && op.code != DW_OP_bra) {
      machine.Run(op);
    } else if (op.code == DW_OP_skip || machine.Pop() != 0) {
      next = std::ranges::find(expression, op.position + kBranchSize + op.first,
                               &DwarfOperation::position);
    }
  }
  const std::uint64_t result = machine.Pop();
  return machine.ok() ? Value(result) : std::nullopt;
}

}  // namespace fg
