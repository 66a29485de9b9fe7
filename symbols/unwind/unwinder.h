#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "symbols/process/address_space.h"
#include "symbols/unwind/registers.h"

namespace fg {

/// The target's memory, as far as the unwinder can see it.
struct StackMemory {
  std::uint64_t address = 0;  ///< Of the copy's first byte; usually the sp.
  std::span<const std::byte> copy;
  /// Optional: reads a word that lies outside the copy.
  std::function<std::optional<std::uint64_t>(std::uint64_t address)> read;

  bool IsCopied(std::uint64_t at) const {
    return at - address < copy.size() && copy.size() - (at - address) >= sizeof(std::uint64_t);
  }

  std::uint64_t CopiedWord(std::uint64_t at) const {
    std::uint64_t word = 0;
    std::memcpy(&word, copy.data() + (at - address), sizeof word);
    return word;
  }

  std::optional<std::uint64_t> Word(std::uint64_t at) const {
    return IsCopied(at) ? CopiedWord(at) : read ? read(at) : std::nullopt;
  }
};

/// Why a stack ends where it does.
enum class StackEnd : std::uint8_t {
  kComplete,  ///< At the entry of the program or thread.
  kCut,       ///< The copy of the stack, or the depth limit, ran out.
  kBroken,    ///< Neither CFI nor a frame pointer led to a caller.
};

/// What only some callers of the unwinder have or want.
struct UnwindExtras {
  /// When the sample was taken, for generated code that is replaced: as JitDump takes it.
  std::int64_t time = INT64_MAX;
  /// Gets the registers of each frame that is appended.
  std::vector<Registers>* registers = nullptr;
};

/// Unwinds x86-64 and aarch64 stacks from outside the target, on any host. It
/// uses .eh_frame or .debug_frame, and frame pointers where there is neither.
///
/// An Unwinder is a cache of rules for one thread's use: make one for each
/// thread. They may share modules and address spaces, which must outlive them.
class Unwinder {
 public:
  static constexpr std::size_t kMaxFrames = 8192;

  Unwinder();
  Unwinder(Unwinder&&) noexcept;
  Unwinder& operator=(Unwinder&&) noexcept;
  ~Unwinder();

  /// Appends the frames to `stack`, innermost first. Callers are located inside
  /// their call instruction (the return address minus one), ready to resolve.
  StackEnd Unwind(const AddressSpace& space, const Registers& registers, const StackMemory& memory,
                  std::vector<CodeLocation>& stack, const UnwindExtras& extras = {});

 private:
  class RuleCache;
  std::unique_ptr<RuleCache> rules_;
};

}  // namespace fg
