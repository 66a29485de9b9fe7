// One function of a script or of a JIT runtime may be several in a profile.
#pragma once

#include "analysis/view.h"

namespace fg {

/// Where the view is to have familiar names, joins the functions that have the same one, such as
/// V8's `LazyCompile:*f` and `Function:~f`. The others keep their ids. See JoinFunctions.
View WithTiersJoined(View view, bool only_for_graph);

/// Joins `work (app.py:12)` and `work (app.py:13)` as `work (app.py)`, and gives their frames those
/// lines.
View WithScriptLinesJoined(View view);

}  // namespace fg
