// The one place where facts are judged from names. ProfileBuilder asks once for each row whose
// parser did not know better, and every later layer reads the stored answer.
#pragma once

#include <string_view>

#include "model/profile.h"

namespace fg {

ModuleKind JudgeModule(std::string_view path);

/// `name` is as recorded, and `file` may be empty.
Language JudgeLanguage(std::string_view name, std::string_view file);

/// The kind that `metric` states, else the one that its name and unit suggest.
MetricKind JudgeMetric(const Metric& metric);

/// Turns the suffixes `_[k]`, `_[j]` and `_[i]`, which folded stacks and whatever was converted
/// from them put on names, into facts. `f_[k]` and `f` are then one function.
void TakeMarksFromNames(Profile& profile);

/// The suffix that stands for `mark`; empty if none does.
std::string_view SuffixOf(FrameMark mark);

}  // namespace fg
