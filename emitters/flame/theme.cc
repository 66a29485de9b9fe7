#include "emitters/flame/theme.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/errors.h"
#include "base/escape.h"
#include "base/text.h"

namespace fg {
namespace {

struct Background {
  std::string_view name;
  Color color;
};

constexpr auto kBackgrounds = std::to_array<Background>({
    {"blue", {0xeaeaff, 0x161a2e}},
    {"green", {0xe8f8e6, 0x142117}},
    {"grey", {0xf0f0f0, 0x1e1e1e}},
    {"yellow", {0xf6f5d5, 0x211f13}},
});

std::string Hex(Rgb rgb) { return fmt::format("#{:06x}", rgb); }

Rgb ParseColor(std::string_view text, std::string_view what) {
  const bool valid = text.size() == 7 && text.front() == '#' &&
                     std::all_of(text.begin() + 1, text.end(), IsHexDigit);
  if (!valid) throw UsageError(fmt::format("{} is not a colour; give {}", Excerpt(text), what));
  return static_cast<Rgb>(*ParseHex(text.substr(1)));
}

bool IsDark(Rgb rgb) { return 2 * (rgb >> 16) + 7 * (rgb >> 8 & 0xFF) + (rgb & 0xFF) < 1280; }

/// A CSS font list, of only such characters as font names have.
std::string FontList(std::string_view wanted) {
  std::string list;
  const std::string printable = Printable(wanted);
  for (const std::string_view family : Split(printable, ',')) {
    std::string name(Trim(family));
    std::erase_if(name, [](char c) {
      return static_cast<unsigned char>(c) < 0x80 && !IsLetter(c) && !IsDigit(c) && c != ' ' &&
             c != '-' && c != '_';
    });
    const bool generic = name == "monospace" || name == "serif" || name == "sans-serif";
    if (!name.empty()) list += generic ? name + ", " : fmt::format("'{}', ", name);
  }
  return list + "Helvetica, Arial, 'Liberation Sans', sans-serif";
}

}  // namespace

std::vector<std::string_view> BackgroundNames() {
  std::vector<std::string_view> names;
  names.reserve(kBackgrounds.size());
  for (const Background& background : kBackgrounds) names.push_back(background.name);
  return names;
}

Theme::Theme(const FlameOptions& options, bool fixed_palette)
    : font_family(FontList(options.font_family)),
      search_color(Hex(ParseColor(options.search_color, "#rrggbb"))),
      scheme_(options.theme),
      font_size_(options.font_size) {
  if (fixed_palette) label.dark = label.light;
  if (options.background.empty()) return;
  const std::string name = options.background == "gray" ? "grey" : options.background;
  const auto named = std::ranges::find(kBackgrounds, name, &Background::name);
  if (named != kBackgrounds.end()) {
    paper = named->color;
    return;
  }
  const Rgb rgb =
      ParseColor(name, fmt::format("#rrggbb or one of {}", fmt::join(BackgroundNames(), ", ")));
  paper = {rgb, rgb};
  if (scheme_ == ColorScheme::kAuto)
    scheme_ = IsDark(rgb) ? ColorScheme::kDark : ColorScheme::kLight;
}

std::string Theme::Fill(Color color) const {
  return Hex(scheme_ == ColorScheme::kDark ? color.dark : color.light);
}

std::string Theme::Variables(bool dark) const {
  const auto pick = [dark](Color color) { return Hex(dark ? color.dark : color.light); };
  return fmt::format(
      ":scope{{color-scheme:{};--fg-paper:{};--fg-ink:{};--fg-muted:{};--fg-line:{};--fg-label:{}}}"
      "\n:scope .fg-outlined{{stroke:{}}}\n",
      dark ? "dark" : "light", pick(paper), pick(ink), pick(muted), pick(line), pick(label),
      pick(ink));
}

std::string Theme::Css(const std::vector<Swatch>& swatches) const {
  std::string css = Variables(scheme_ == ColorScheme::kDark);
  css += fmt::format(":scope{{--fg-font:{};--fg-size:{}px}}\n", font_family, font_size_);
  if (scheme_ != ColorScheme::kAuto) return css;

  css += "@media (prefers-color-scheme:dark){\n" + Variables(true);
  std::vector<Color> colors{paper, ink, muted, label};
  for (const Swatch& swatch : swatches) colors.push_back(swatch.color);
  std::set<Rgb> done;
  for (const Color color : colors) {
    if (color.light == color.dark || !done.insert(color.light).second) continue;
    css += fmt::format(":scope [fill=\"{}\"]{{fill:{}}}\n", Hex(color.light), Hex(color.dark));
  }
  return css + "}\n";
}

}  // namespace fg
