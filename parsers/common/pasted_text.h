#pragma once

#include <optional>

#include "base/input.h"
#include "fgkit/parser.h"
#include "model/diagnostics.h"

namespace fg {

struct PlainText {
  Input input;
  std::optional<Diagnostic> left_out;  ///< About other services' lines, or a doubtful prefix.
};

/// The text as its profiler wrote it, where it was saved from a log, a terminal or a web page:
/// without prefixes and colour codes, and with spaces for no-break spaces.
///
/// The head decides. A clean input gives nothing, and is not consumed; any other is read whole.
std::optional<PlainText> AsWritten(Input& input, ParserTable parsers);

}  // namespace fg
