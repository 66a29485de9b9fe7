#include "emitters/html/report_colors.h"

#include <cstdint>
#include <string_view>

#include "emitters/flame/palette.h"
#include "emitters/flame/theme.h"

namespace fg {

void WriteReportColors(const FlameOptions& options, ReportPage& page, DataWriter& json) {
  const Theme theme(options, false);
  const auto write = [&](std::string_view label, const Swatch& swatch) {
    json.StartObject();
    json.Text("label", label);
    json.Text("fill", theme.Fill(swatch.color));
    json.Text("dashes", swatch.dashes);
    json.EndObject();
    page.swatches.push_back(swatch);
  };
  json.Open("colors");
  json.Flag("byState", options.palette.empty());

  json.OpenArray("kinds");
  for (int number = 0; number <= static_cast<int>(CodeKind::kUnknown); ++number) {
    Palette palette({}, false);
    palette.SwatchOf(FlameName{.kind = static_cast<CodeKind>(number)});
    const LegendEntry entry = palette.Legend().front();
    write(entry.label, palette.swatches()[entry.swatch]);
  }
  json.EndArray();

  json.OpenArray("states");
  for (std::size_t state = 0; state < kStateNames.size(); ++state)
    write(kStateNames.at(state), {StateColor(static_cast<ThreadState>(state))});
  json.EndArray();

  // Three strengths of each verdict.
  json.OpenArray("changes");
  Palette changes(options, true);
  for (const Verdict verdict : kVerdicts) {
    for (const std::int64_t after : {100, 120, 200}) {
      const std::uint32_t swatch =
          changes.SwatchOf(FlameChange{.before = 100, .after = after, .verdict = verdict});
      write("", changes.swatches()[swatch]);
    }
  }
  json.EndArray();
  json.EndObject();
}

}  // namespace fg
