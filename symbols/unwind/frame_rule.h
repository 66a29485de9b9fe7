#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "symbols/unwind/dwarf_expression.h"

namespace fg {

/// How to get from a frame to its caller's, at one address. The CFA (canonical
/// frame address) is the caller's stack pointer.
///
/// Nearly every rule is "the CFA is a register plus a constant, and registers
/// are saved at constant distances from it", which needs no interpreter. The
/// rest keep the expressions that libdw decoded.
struct FrameRule {
  struct Saved {
    std::uint32_t number = 0;
    std::int32_t offset = 0;
    bool operator==(const Saved&) const = default;
  };
  struct Computed {
    std::uint32_t number = 0;
    bool is_address = false;  ///< The result is where the value is stored.
    DwarfExpression expression;
    bool operator==(const Computed&) const = default;
  };

  std::uint32_t cfa_register = 0;
  std::int32_t cfa_offset = 0;
  /// The register that holds the return address. On x86-64 it is made up.
  std::uint32_t return_register = 0;
  bool outermost = false;
  /// The caller was interrupted, so its pc is not a return address.
  bool signal_frame = false;
  absl::InlinedVector<Saved, 8> saved;
  DwarfExpression cfa_expression;  ///< Replaces cfa_register unless empty.
  std::vector<Computed> computed;

  bool operator==(const FrameRule&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const FrameRule& rule) {
    for (const Saved& slot : rule.saved)
      hash = Hash::combine(std::move(hash), slot.number, slot.offset);
    return Hash::combine(std::move(hash), rule.cfa_register, rule.cfa_offset, rule.computed.size());
  }
};

/// How far around an address its rule is known to hold, in bytes. `after` includes the address.
struct RuleReach {
  std::uint64_t before = 0;
  std::uint64_t after = 0;
};

/// How many registers a rule can be about: on x86-64, the sixteen and the return address.
constexpr unsigned CfiRegisterCount(bool aarch64) { return aarch64 ? Registers::kCount : 17; }

}  // namespace fg
