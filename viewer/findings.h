#pragma once

#include "analysis/explain/explain.h"
#include "analysis/view.h"
#include "viewer/choice.h"
#include "viewer/sheet.h"

namespace fg::viewer {

/// What is slow and why, in lines of at most `columns`. Each finding offers `choice` with its own
/// metric and focus. `explanation` is that of `view`.
Sheet FindingsSheet(const View& view, const explain::Explanation& explanation, const Choice& choice,
                    int columns);

}  // namespace fg::viewer
