#include "symbols/unwind/registers.h"

#include <bit>

#include "symbols/fields.h"

namespace fg {
namespace {

// Each table maps a position in one of the kernel's layouts to a DWARF number.
constexpr int kPc = -1;
constexpr int kNone = -2;

// enum perf_event_x86_regs
constexpr std::array kX86Perf = {0,     3,     2,     1,     4, 5, 6,  7,  kPc, kNone, kNone, kNone,
                                 kNone, kNone, kNone, kNone, 8, 9, 10, 11, 12,  13,    14,    15};
// struct user_regs_struct
constexpr std::array kX86Ptrace = {15, 14, 13, 12, 6, 3,     11,  10,    9,     8,
                                   0,  2,  1,  4,  5, kNone, kPc, kNone, kNone, 7};
// struct sigcontext
constexpr std::array kX86Signal = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, kPc};

// On aarch64 every layout is x0 to x30, sp, pc.
int NumberAt(Arch arch, std::span<const int> x86_layout, std::size_t position) {
  if (arch == Arch::kX86_64 && position < x86_layout.size()) {
    return x86_layout[position];
  }
  if (arch == Arch::kAarch64 && position <= Registers::kCount) {
    return position == Registers::kCount ? kPc : static_cast<int>(position);
  }
  return kNone;
}

void Store(Registers& registers, int number, std::uint64_t value) {
  if (number == kPc) {
    registers.set_pc(value);
  } else if (number != kNone) {
    registers.Set(static_cast<unsigned>(number), value);
  }
}

Registers FromWords(Arch arch, std::span<const int> x86_layout,
                    std::span<const std::uint64_t> words) {
  Registers registers(arch, 0);
  for (std::size_t i = 0; i < words.size(); ++i) {
    Store(registers, NumberAt(arch, x86_layout, i), words[i]);
  }
  return registers;
}

}  // namespace

std::uint64_t PerfRegisterMask(Arch arch) {
  std::uint64_t mask = 0;
  for (unsigned bit = 0; bit < 64; ++bit) {
    if (NumberAt(arch, kX86Perf, bit) != kNone) mask |= std::uint64_t{1} << bit;
  }
  return mask;
}

Registers RegistersFromPerf(Arch arch, std::uint64_t mask, std::span<const std::byte> words) {
  Registers registers(arch, 0);
  for (FieldReader fields(words); mask != 0; mask &= mask - 1) {
    const std::uint64_t value = fields.Word();
    if (!fields.ok()) break;
    const auto bit = static_cast<std::size_t>(std::countr_zero(mask));
    Store(registers, NumberAt(arch, kX86Perf, bit), value);
  }
  return registers;
}

Registers RegistersFromPtrace(Arch arch, std::span<const std::uint64_t> words) {
  return FromWords(arch, kX86Ptrace, words);
}

Registers RegistersFromSignal(Arch arch, std::span<const std::uint64_t> words) {
  return FromWords(arch, kX86Signal, words);
}

}  // namespace fg
