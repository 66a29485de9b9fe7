#include <fmt/format.h>

#include "base/text.h"
#include "emitters/emit_options.h"
#include "emitters/explain/explain.h"
#include "emitters/explain/prose.h"
#include "model/units.h"

namespace fg {
namespace {

using explain::CostlyLine;

std::string Percentage(double share) { return FormatPercent(share, 1); }

void WriteFinding(const explain::Finding& finding, std::size_t rank, const Profile& profile,
                  Prose& prose) {
  prose.Heading(fmt::format("{}. {}: up to {} of {} to save", rank, finding.rule,
                            Percentage(finding.saving), profile.metrics[finding.metric].name));
  prose.Lead(finding.summary);
  prose.Item("Path:", Join(finding.path, " → "));
  prose.Item("Holder:", Join(finding.holder_path, " → "));
  std::vector<std::string> others;
  others.reserve(finding.others.size());
  for (const CostlyLine& line : finding.others)
    others.push_back(fmt::format("{} ({})", line.at.Describe(), Percentage(line.share)));
  prose.Item("Also:", Join(others, "; "));
  std::vector<std::string> stalls;
  stalls.reserve(finding.stalls.size());
  for (const explain::Stall& stall : finding.stalls) {
    stalls.push_back(fmt::format(
        "{} at {:.3f} s", FormatValue(stall.duration, {.unit = "nanoseconds"}), stall.start / 1e9));
  }
  if (stalls.size() > 1) prose.Item("Stalls:", Join(stalls, "; "));
  prose.Item("Try:", finding.advice);
  prose.Command("See:", finding.command);
}

}  // namespace

void EmitExplain(const View& view, const EmitOptions& options, Output& out) {
  const explain::Explanation explanation = ExplanationOf(view, options);
  Prose prose(options, out);
  View whole = view;
  whole.thresholds = {};
  whole.node_count.reset();
  prose.Paragraph(Join(Caption(whole), " · ") +
                  (view.profile->has_stacks() ? "" : " · stacks estimated from a call graph"));

  // These come first, as they tell how far to trust the rest.
  for (const explain::Finding& finding : explanation.findings) {
    if (!finding.IsAboutProfile()) continue;
    prose.Heading("Beware: " + finding.rule);
    prose.Lead(finding.summary);
    prose.Item("Try:", finding.advice);
  }
  std::size_t rank = 0;
  for (const explain::Finding& finding : explanation.findings) {
    if (!finding.IsAboutProfile()) WriteFinding(finding, ++rank, *view.profile, prose);
  }
  if (rank == 0) prose.Paragraph("There is no known pattern in this profile.");
  if (explanation.hot_lines.empty()) return;
  prose.Heading(rank == 0 ? "The hottest lines" : "The hottest lines besides");
  for (const CostlyLine& line : explanation.hot_lines)
    prose.Item(Percentage(line.share), line.at.Describe());
}

}  // namespace fg
