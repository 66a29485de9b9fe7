#pragma once

#include <string>
#include <vector>

#include "fgkit/emitter.h"
#include "fgkit/parser.h"

namespace fg {

/// The whole of fg-convert, for a program that adds formats of its own. Returns the exit status.
int ConvertMain(int argc, char** argv, ParserTable parsers = BuiltInParsers(),
                EmitterTable emitters = BuiltInEmitters());

/// The same, for a caller that has its own arguments and reports errors itself.
int RunConvert(const std::vector<std::string>& arguments, ParserTable parsers = BuiltInParsers(),
               EmitterTable emitters = BuiltInEmitters());

}  // namespace fg
