#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/names/module_name.h"

namespace fg {

/// A function's name without what differs between builds of the same source: clone suffixes, ABI
/// tags, symbol versions, Rust hashes, JIT tiers and class addresses. It is still fit to show.
/// Functions of one module and file that share a stable name are one function.
std::string StableName(std::string_view name);

/// Whether `name` is of a piece that a compiler split off a function, which calls it: `f.part.0`.
bool IsSplitOff(std::string_view name);

/// A key that is looser still, from a stable name: no argument list or return type, no number or
/// spelling of a lambda, no line number, no inline namespace of a standard library. Different
/// functions can share a family, so it only narrows down what a function may correspond to.
std::string NameFamily(std::string_view stable_name);

/// Whether the functions of a family are numbered in the order of the source, so that adding one
/// gives another its name.
bool IsNumberedFamily(std::string_view family);

/// Where in its source a name says that it is, as `work (app.py:12)` and `run:2:17` do.
struct NamedPosition {
  std::string_view stem;  ///< The name up to the line.
  std::int64_t line = 0;
  std::int64_t column = 0;  ///< Zero if not given.
  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the implied comparison with zero.
  auto operator<=>(const NamedPosition&) const = default;
};

std::optional<NamedPosition> PositionInName(std::string_view name);

/// Whether `name` has a lambda as gcc's debug information spells it, with no number. It then stands
/// for all the lambdas of one function.
bool HasUnnumberedLambda(std::string_view name);

/// Replaces each hexadecimal number such as 0x7f3a by "0x...".
std::string MaskAddresses(std::string_view name);

}  // namespace fg
