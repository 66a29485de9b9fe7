#include "viewer/findings.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "model/units.h"

namespace fg::viewer {

Sheet FindingsSheet(const View& view, const explain::Explanation& explanation, const Choice& choice,
                    int columns) {
  const Profile& profile = *view.profile;
  const int room = columns - 10;
  std::vector<Sheet::Row> rows;
  const auto offering = [&](const explain::Location& at, MetricId metric) {
    Sheet::Row row;
    if (at.focus) row.function = FunctionName::Of(profile, *at.focus);
    if (at.focus || metric != view.metric) row.choice = choice;
    if (at.focus) row.choice->focus = row.function;
    if (metric != view.metric) row.choice->metric = profile.metrics[metric].name;
    return row;
  };
  const auto add = [&](Sheet::Row row, std::string share, const std::string& text, Tone tone) {
    row.tone = tone;
    for (std::string& line : Wrap(text, room)) {
      row.cells = {std::exchange(share, ""), std::move(line)};
      rows.push_back(row);
    }
  };

  for (const explain::Finding& finding : explanation.findings) {
    const Sheet::Row row = offering(finding.at, finding.metric);
    add(row, finding.IsAboutProfile() ? "note" : FormatPercent(finding.share, 1), finding.summary,
        Tone::kStrong);
    add(row, "", finding.advice, Tone::kPlain);
    rows.push_back(Sheet::Text(""));
  }
  if (rows.empty()) rows.push_back(Sheet::Text("No known cause of slowness was found."));
  if (!explanation.hot_lines.empty()) {
    rows.push_back(Sheet::Text("Costly places with no known cause", Tone::kFaint));
  }
  for (const explain::CostlyLine& line : explanation.hot_lines) {
    add(offering(line.at, view.metric), FormatPercent(line.share, 1), line.at.Describe(),
        Tone::kPlain);
  }
  Sheet sheet = Sheet::Of({{"Cost"}, {"Finding", Sheet::Content::kWords}}, std::move(rows));
  sheet.note = Plural(std::ssize(explanation.findings), "finding");
  return sheet;
}

}  // namespace fg::viewer
