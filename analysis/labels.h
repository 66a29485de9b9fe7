// The names under which a view's functions are shown.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "analysis/view.h"
#include "model/names.h"

namespace fg {

/// The function's name in the style that the user asked for, else in the emitter's `usual` one.
/// A verbatim name is shortened only on request. If the view says so, it is a FamiliarName.
std::string FunctionLabel(const View& view, FunctionId function,
                          NameStyle usual = NameStyle::kNoArguments);

/// FunctionLabel for every function, for programs to read: no name is made familiar. Several may be
/// equal.
Table<FunctionId, std::string> FunctionLabels(const View& view,
                                              NameStyle usual = NameStyle::kNoArguments);

struct LabelOptions {
  NameStyle usual = NameStyle::kNoArguments;
  std::size_t longest = 0;  ///< Longer names go through FitLabel; zero for no limit.
};

/// A label for each of `functions`, no two alike. Those that would be get back what tells them
/// apart: template arguments, arguments, the caller they were inlined in, module, file or a number.
std::vector<std::string> DistinctLabels(const View& view, std::span<const FunctionId> functions,
                                        const LabelOptions& options = {});

}  // namespace fg
