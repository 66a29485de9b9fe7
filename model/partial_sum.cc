#include "model/partial_sum.h"

#include <utility>

#include "base/checked.h"

namespace fg {

void PartialSum::Meet(const Profile& input, const Spellings& spellings) {
  const std::size_t before = part_.inputs.size();
  for (const std::string& key : spellings.modules) part_.inputs.try_emplace(key);
  for (const std::string& key : spellings.metrics) part_.inputs.try_emplace(key);
  if (part_.inputs.size() > before)
    part_.newcomers.push_back({.modules = input.modules, .metrics = input.metrics});
}

void PartialSum::Add(Profile input) {
  NameGeneratedCode(input);
  const Spellings spellings = SpellingsOf(input);
  Meet(input, spellings);
  for (const ModuleId id : input.modules.ids()) {
    Accumulate(part_.inputs[spellings.modules[id]], input.info.inputs);
    if (id != kNoModule) input.modules[id].path = spellings.modules[id];
  }
  for (const MetricId id : input.metrics.ids()) {
    Accumulate(part_.inputs[spellings.metrics[id]], input.info.inputs);
    input.metrics[id].name = spellings.metrics[id];
  }
  sum_.Add(input, spellings.modules);
}

void PartialSum::Add(const SumPart& part) {
  if (part.rows.metrics.empty()) return;
  for (const Profile& input : part.newcomers) Meet(input, SpellingsOf(input));
  for (const auto& [key, inputs] : part.inputs) Accumulate(part_.inputs[key], inputs);
  sum_.Add(part.rows, part.pasts);
}

SumPart PartialSum::Finish() && {
  part_.rows = std::move(sum_).Pause(part_.pasts);
  return std::move(part_);
}

Profile FinishSum(SumPart part, bool keep_builds_apart) {
  SpellingMatcher matcher(keep_builds_apart);
  for (const Profile& input : part.newcomers) matcher.Learn(input, SpellingsOf(input));
  for (const auto& [key, inputs] : part.inputs) matcher.Count(key, inputs);
  Spellings spellings;
  for (const Module& module : part.rows.modules) spellings.modules.Add(module.path);
  for (const Metric& metric : part.rows.metrics) spellings.metrics.Add(metric.name);
  matcher.Respell(part.rows, spellings);

  RunningSum sum;
  sum.Add(std::exchange(part.rows, {}), part.pasts);
  matcher.ReportMismatches(sum.builder());
  return std::move(sum).Finish();
}

}  // namespace fg
