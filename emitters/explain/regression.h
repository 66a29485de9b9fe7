// What a regression is made of, for the outputs of a comparison.
#pragma once

#include <string>
#include <vector>

#include "base/output.h"
#include "fgkit/changes.h"

namespace fg {

class JsonWriter;
struct EmitOptions;

/// Sentences such as "+46 ms ±9 ms (81% of the rise) is copying strings, in lookup.", for the first
/// few ingredients.
std::vector<std::string> DescribeIngredients(const Diff& diff, const EmitOptions& options);

/// Writes the member "findings" of an open object.
void WriteIngredients(const Diff& diff, const EmitOptions& options, JsonWriter& json);

void EmitDiffExplain(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffExplainJson(const DiffView& view, const EmitOptions& options, Output& out);

}  // namespace fg
