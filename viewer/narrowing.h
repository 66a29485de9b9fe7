#pragma once

#include <string>

#include "analysis/view.h"
#include "viewer/choice.h"

namespace fg::viewer {

/// The same costs and functions with no lines, addresses or times, which makes the tree of stacks
/// several times smaller and every question about it that much quicker.
View Outline(const View& view);

/// The chosen part of `view`. Percentages stay those of the whole, and functions keep their ids.
View Narrow(const View& view, const Choice& choice);

/// What Choice::thread is for all threads that are called `name`.
std::string AllThreadsCalled(const std::string& name);

}  // namespace fg::viewer
