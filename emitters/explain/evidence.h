#pragma once

#include "analysis/explain/explain.h"

namespace fg {

struct EmitOptions;

/// Rules and commands as the options have them, with sources and binaries found as listings find
/// them. `options` must outlive the result.
explain::Options ExplainOptionsFor(const EmitOptions& options);

}  // namespace fg
