// What a report says of the profile before it shows anything.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/explain/explain.h"
#include "analysis/view.h"
#include "emitters/emit_options.h"
#include "emitters/flame/flame_data.h"
#include "emitters/html/function_list.h"

namespace fg {

/// The user's title, else what was profiled.
std::string ReportTitle(const View& view, const EmitOptions& options);

/// Writes `findings`, for a report with these `metrics`. Returns what was found of the profile
/// itself, and is not among its diagnostics.
std::vector<std::string> WriteFindings(const explain::Explanation& explanation,
                                       std::span<const View> metrics, FunctionList& functions,
                                       DataWriter& json);

/// Writes `about`. `page_notes` are sentences to add to the view's diagnostics.
void WriteAbout(const View& view, const EmitOptions& options,
                std::span<const std::string> page_notes, DataWriter& json);

}  // namespace fg
