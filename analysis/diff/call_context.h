#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "analysis/diff/named_functions.h"

namespace fg {

/// Cost by name family.
class Spread {
 public:
  void Add(std::uint32_t family, double cost);

  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] double ShareOf(std::uint32_t family) const;

  /// The share of cost that lies in the same families: from 0 to 1, and 1 if both are empty.
  [[nodiscard]] double Overlap(const Spread& other) const;

 private:
  std::map<std::uint32_t, double> costs_;
  double total_ = 0;
};

/// What a symbol does on one side, which tells who it is where its name cannot.
struct CallContext {
  /// The family under which `callees` holds the self cost.
  static constexpr std::uint32_t kSelf = UINT32_MAX;

  Spread callers;
  Spread callees;    ///< For a command, the innermost functions of its samples.
  double cost = 0;   ///< The mean of a run, with its callees'.
  double share = 0;  ///< Of its side's cost.
};

/// The contexts of the `wanted` symbols.
std::map<SymbolId, Sides<CallContext>> FindCallContexts(std::span<const Run> runs,
                                                        const Symbols& symbols,
                                                        std::span<const SymbolId> wanted);

}  // namespace fg
