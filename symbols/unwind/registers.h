#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace fg {

enum class Arch : std::uint8_t { kOther, kX86_64, kAarch64 };

#if defined(__x86_64__)
inline constexpr Arch kHostArch = Arch::kX86_64;
#elif defined(__aarch64__)
inline constexpr Arch kHostArch = Arch::kAarch64;
#else
inline constexpr Arch kHostArch = Arch::kOther;
#endif

/// A thread's general registers, by DWARF number. On x86-64 those are rax,
/// rdx, rcx, rbx, rsi, rdi, rbp, rsp and r8 to r15; on aarch64, x0 to x30 and
/// sp. A register that was never set is unknown.
class Registers {
 public:
  static constexpr unsigned kCount = 32;

  Registers() = default;
  Registers(Arch arch, std::uint64_t pc) : pc_(pc), arch_(arch) {}

  Arch arch() const { return arch_; }
  std::uint64_t pc() const { return pc_; }
  void set_pc(std::uint64_t pc) { pc_ = pc; }

  bool Has(std::uint64_t number) const { return number < kCount && ((known_ >> number) & 1U) != 0; }
  std::uint64_t Get(std::uint64_t number) const { return values_[number]; }
  void Set(unsigned number, std::uint64_t value) {
    values_[number] = value;
    known_ |= 1U << number;
  }
  void Forget(unsigned number) { known_ &= ~(1U << number); }

  /// The numbers of the stack pointer and of the frame pointer.
  unsigned sp_number() const { return arch_ == Arch::kAarch64 ? 31 : 7; }
  unsigned fp_number() const { return arch_ == Arch::kAarch64 ? 29 : 6; }
  std::uint64_t sp() const { return values_[sp_number()]; }

 private:
  std::array<std::uint64_t, kCount> values_{};
  std::uint64_t pc_ = 0;
  std::uint32_t known_ = 0;
  Arch arch_ = Arch::kOther;
};

/// The sample_regs_user mask that asks perf_event for every general register.
std::uint64_t PerfRegisterMask(Arch arch);

/// From a perf_event sample: one 64-bit word for each bit set in `mask`.
Registers RegistersFromPerf(Arch arch, std::uint64_t mask, std::span<const std::byte> words);

/// From PTRACE_GETREGSET's NT_PRSTATUS, which is a user_regs_struct.
Registers RegistersFromPtrace(Arch arch, std::span<const std::uint64_t> words);

/// From a signal handler's context: uc_mcontext.gregs on x86-64 (17 words or
/// more), or uc_mcontext.regs followed by sp and pc on aarch64 (33 words).
Registers RegistersFromSignal(Arch arch, std::span<const std::uint64_t> words);

}  // namespace fg
