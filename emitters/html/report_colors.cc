#include "emitters/html/report_colors.h"

#include <array>
#include <cstdint>
#include <string_view>

#include "emitters/flame/palette.h"
#include "emitters/flame/theme.h"

namespace fg {

namespace {

constexpr std::array<Color, kStateNames.size()> kStateColors{{{0xffa55f, 0xa14f16},
                                                              {0xf2d64b, 0x8a7510},
                                                              {0xb9bec6, 0x5a616b},
                                                              {0xf07070, 0xb02e2e},
                                                              {0xe59ad8, 0x8f3f82},
                                                              {0x7fb7ee, 0x24609c},
                                                              {0x5fd0d0, 0x17777a},
                                                              {0x9aa5f2, 0x4752ad},
                                                              {0x8fd19e, 0x2f7040},
                                                              {0xc9d3df, 0x47525f},
                                                              {0xc9b08f, 0x75603f},
                                                              {0xbfa5ee, 0x6246ab},
                                                              {0xf59ab0, 0xa33a56}}};

}  // namespace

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
    write(kStateNames.at(state), {kStateColors.at(state)});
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
