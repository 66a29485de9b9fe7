#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "emitters/dot/drawing.h"

namespace fg {

enum class Chains : std::uint8_t {
  kApart,
  kJoined,  ///< Three or more, each of which gives most of its cost to the next.
  kTight,   ///< To fit a page: also two, also where pruned callees take much, in shorter lists.
};

/// Makes one box, which lists them, of each chain of functions that only pass cost on: nodes that
/// have a `link`, one arrow out and, but for the first, one arrow in, not counting light ones. The
/// caption then says so.
Drawing JoinChains(Drawing drawing, Chains chains);

/// How a chain lists a function. A raw address tells a reader less than its module does.
std::string ChainLine(std::string_view cost, std::string_view label, std::string_view module);

/// Whether a function has so little cost of its own that it may be a link.
inline bool OnlyPassesOn(double self, double inclusive) { return self <= inclusive / 20; }

}  // namespace fg
