#include <fmt/format.h>

#include "base/errors.h"
#include "base/text.h"
#include "cli/write_flags.h"
#include "emitters/flame/palette.h"
#include "emitters/flame/theme.h"

namespace fg {
namespace {

Arguments ToArguments(const std::vector<std::string_view>& names) {
  return {names.begin(), names.end()};
}

void SetMinWidth(FlameOptions& flame, const std::string& value) {
  std::string_view text = value;
  flame.min_width_is_percent = ConsumeSuffix(text, "%");
  flame.min_width = ParseDouble(text);
  if (!flame.min_width || *flame.min_width < 0) {
    throw UsageError(fmt::format(
        "--minwidth takes pixels, as in 0.5, or a share, as in 0.1%, not {}", Excerpt(value)));
  }
}

void AddShapeFlags(Flags& flags, FlameOptions& flame) {
  flags.Integer("--width", "PIXELS", "A fixed width (default: 1200, and follows the window)", 100,
                100'000, [&](int width) { flame.width = width; });
  flags.Integer("--height", "PIXELS", "The height of a row (default: 18)", 2, 200,
                [&](int height) { flame.row_height = height; });
  flags.Integer("--max-rows", "N", "Fold or cut deeper stacks (default: 400; 26 with --embed)", 3,
                100'000, [&](int rows) { flame.max_rows = rows; });
  flags.Value("--minwidth", "PIXELS|P%", "Leave narrower frames to be seen by zooming in",
              [&](const std::string& value) { SetMinWidth(flame, value); });
  flags.Switch("--icicle,--inverted", "Draw the root at the top", [&] { flame.icicle = true; });
  flags.Switch("--no-icicle", "Draw the root at the bottom, whatever the format",
               [&] { flame.icicle = false; });
  flags.Switch("--reverse", "Merge stacks from their leaves", flame.reverse);
  flags.Choice("--order", "ORDER", "Place callees by name, weight or time (default: name)",
               {"name", "weight", "time"}, [&](const std::string& order) {
                 flame.order = order == "name"     ? FlameOrder::kName
                               : order == "weight" ? FlameOrder::kWeight
                                                   : FlameOrder::kTime;
               });
  flags.Switch("--flamechart", "The same as --order time",
               [&] { flame.order = FlameOrder::kTime; });
  flags.Switch("--no-javascript", "Leave out the script", [&] { flame.script = false; });
}

void AddWordFlags(Flags& flags, FlameOptions& flame) {
  flags.Number("--factor", "F", "Multiply the values shown", 1e-18, 1e18,
               [&](double factor) { flame.factor = factor; });
  flags.Value("--countname", "WORD", "What the values count", flame.count_name);
  flags.Value("--nametype", "TEXT", "Starts the status line (default: Function:)", flame.name_type);
  flags.Value("--notes", "TEXT", "Stored in the file, not shown", flame.notes);
  flags.Value("--fonttype", "FAMILY", "The font", flame.font_family);
  flags.Number("--fontsize", "PIXELS", "The size of labels (default: 12)", 4, 100,
               [&](double size) { flame.font_size = size; });
  flags.Number("--fontwidth", "RATIO", "The font's mean glyph width over its size", 0.1, 3,
               [&](double width) { flame.font_width = width; });
}

void AddColorFlags(Flags& flags, FlameOptions& flame) {
  // A slip in a colour should show before a long read.
  const auto check = [&] { return Theme(flame, false); };
  const auto set_palette = [&](const std::string& name) { flame.palette = name; };
  flags.Choice("--colors,--color", "PALETTE",
               "One of FlameGraph's palettes (default: by kind of code)",
               ToArguments(PaletteNames()), set_palette);
  flags.Value("--bgcolors", "COLOR", "The background: yellow, blue, green, grey or #rrggbb",
              [&, check](const std::string& color) {
                flame.background = color;
                check();
              });
  flags.Suggest(ToArguments(BackgroundNames()));
  flags.Value("--search-color", "#RRGGBB", "The colour of matches",
              [&, check](const std::string& color) {
                flame.search_color = color;
                check();
              });
  flags.Switch("--hash", "Give names that start alike the same shade", flame.hash_colors);
  flags.Switch("--negate", "Swap the two hues of a difference", flame.negate);
  // The peers need these to keep a name's colour from one graph to the next. Ours always does.
  flags.Switch("--cp,--deterministic", "", [] {});
}

void AddThemeFlag(Flags& flags, EmitOptions& emit) {
  flags.Choice("--theme", "THEME",
               "auto, light or dark, for call graphs too (default: auto, the viewer's choice)",
               {"auto", "light", "dark"}, [&](const std::string& theme) {
                 emit.flame.theme = emit.dot.theme = theme == "auto"    ? ColorScheme::kAuto
                                                     : theme == "light" ? ColorScheme::kLight
                                                                        : ColorScheme::kDark;
               });
}

}  // namespace

void AddFlameFlags(Flags& flags, WriteRequest& request) {
  flags.Section("Flame graphs");
  AddShapeFlags(flags, request.emit.flame);
  AddWordFlags(flags, request.emit.flame);
  AddThemeFlag(flags, request.emit);
  AddColorFlags(flags, request.emit.flame);
  flags.Switch("--source", "Put the costliest functions' source lines in an HTML report",
               request.emit.flame.source);
}

}  // namespace fg
