#include "emitters/flame/palette.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/errors.h"
#include "base/text.h"
#include "model/names/word_lists.h"

namespace fg {
namespace {

/// The two ends of a range of shades.
struct Ramp {
  Color from;
  Color to;
};

constexpr Color kNeutral{0xd9dde3, 0x3d444d};
constexpr Swatch kBottleneck{{0xff8f8f, 0xb3261e}, "none"};
constexpr int kShades = 8;
constexpr int kClassicShades = 32;

Ramp RampOf(CodeKind kind) {
  switch (kind) {
    case CodeKind::kOwn:
    case CodeKind::kInlined:
      return {{0xff9259, 0xa8431a}, {0xffc267, 0x96600f}};
    case CodeKind::kLibrary:
      return {{0x8cc3f2, 0x24609c}, {0xb5def7, 0x2a6580}};
    case CodeKind::kKernel:
      return {{0xbfa5ee, 0x6246ab}, {0xdcc4f5, 0x734c96}};
    case CodeKind::kJit:
      return {{0x72d1a0, 0x19704d}, {0xaee3a4, 0x3f7032}};
    case CodeKind::kUnknown:
      break;
  }
  return {{0xcbc5bc, 0x57524b}, {0xd8d3cb, 0x625d55}};
}

Rgb Mix(Rgb from, Rgb to, double share) {
  Rgb mixed = 0;
  for (const int shift : {16, 8, 0}) {
    const double channel = std::lerp(from >> shift & 0xFF, to >> shift & 0xFF, share);
    mixed |= static_cast<Rgb>(std::lround(channel)) << shift;
  }
  return mixed;
}

Color Shade(const Ramp& ramp, double share) {
  return {Mix(ramp.from.light, ramp.to.light, share), Mix(ramp.from.dark, ramp.to.dark, share)};
}

/// An inlined frame keeps the hue of its kind, and is nearer to the page's colour.
Color Faded(Color color) {
  return {Mix(color.light, 0xffffff, 0.52), Mix(color.dark, 0x0d1117, 0.42)};
}

std::size_t ShadeOf(std::string_view name, int shades, bool similar_names_alike) {
  if (similar_names_alike) name = name.substr(name.find('`') + 1).substr(0, 4);
  return XXH3_64bits(name.data(), name.size()) % shades;
}

struct Hue {
  std::string_view name;
  Rgb from;
  Rgb to;
};

constexpr auto kHues = std::to_array<Hue>({
    {"hot", 0xe1321e, 0xfae114},
    {"mem", 0x00be28, 0x00f0d2},
    {"io", 0x6464c8, 0x8c8cf5},
    {"red", 0xc83232, 0xff8282},
    {"green", 0x32c832, 0x6eff6e},
    {"blue", 0x6464d7, 0x8c8cff},
    {"aqua", 0x32a5a5, 0x6edcdc},
    {"yellow", 0xafaf32, 0xe6e646},
    {"purple", 0xbe50be, 0xff8cff},
    {"orange", 0xbe5a00, 0xff9b00},
});

constexpr auto kMixedPalettes =
    std::to_array<std::string_view>({"wakeup", "chain", "java", "js", "perl", "python", "rust"});

std::string_view JavaHue(const FlameName& name) {
  std::string_view text = name.text;
  ConsumePrefix(text, "L");
  for (const std::string_view root : {"java", "jdk", "net", "org", "com", "io", "sun"}) {
    if (text.starts_with(root) && text.find_first_of("/.") <= root.size() + 1) return "green";
  }
  if (Contains(text, ":::")) return "green";
  return Contains(text, "::") ? "yellow" : "red";
}

/// The hue in which one of FlameGraph's palettes draws a name.
std::string_view ClassicHue(std::string_view palette, const FlameName& name) {
  if (std::ranges::find(kMixedPalettes, palette) == kMixedPalettes.end()) return palette;
  if (palette == "wakeup") return "aqua";
  if (palette == "chain") return name.is_waker ? "aqua" : "blue";
  if (name.inlined) return "aqua";
  if (name.kind == CodeKind::kKernel) return "orange";
  if (name.kind == CodeKind::kJit) return "green";
  const std::string_view text = name.text;
  if (palette == "java") return JavaHue(name);
  if (palette == "python") {
    if (Contains(text, "site-packages")) return "aqua";
    return Contains(text, "/python") || Contains(text, "<frozen ") ? "yellow" : "red";
  }
  if (palette == "rust") {
    const std::string_view path = text.substr(text.starts_with('<') ? 1 : 0);
    const bool standard =
        path.starts_with("core::") || path.starts_with("std::") || path.starts_with("alloc::");
    return standard ? "orange" : Contains(text, "::") ? "aqua" : "yellow";
  }
  if (Contains(text, "::")) return "yellow";
  if (palette == "perl") return Contains(text, "Perl") || Contains(text, ".pl") ? "green" : "red";
  if (Contains(text, ".js")) return "green";
  return Contains(text, ":") ? "aqua" : "red";
}

Color ClassicColor(std::string_view palette, const FlameName& name, bool hash_colors) {
  const Hue& hue = *std::ranges::find(kHues, ClassicHue(palette, name), &Hue::name);
  const auto shade = static_cast<double>(ShadeOf(name.text, kClassicShades, hash_colors));
  const Rgb rgb = Mix(hue.from, hue.to, shade / (kClassicShades - 1));
  return {rgb, rgb};
}

}  // namespace

// Warm for a thread that wants a CPU, red to purple for one that waits for another thread, and
// green to blue for one that waits for the world outside.
Color StateColor(ThreadState state) {
  constexpr std::array<Color, kStateNames.size()> kColors{{
      {0xffab5e, 0xa1500f},  // running
      {0xf7e05e, 0x776508},  // runnable
      {0xb9b2a6, 0x655f55},  // other
      {0xff7f7f, 0xb3261e},  // lock
      {0xf5a9d8, 0x97356f},  // condition
      {0x84d184, 0x24722f},  // file
      {0x7ab4f7, 0x1d5fb8},  // network
      {0x62d3c4, 0x0d6f66},  // pipe
      {0xb2e6f7, 0x24667f},  // poll
      {0xb4bcea, 0x4a5290},  // sleep
      {0xd6b693, 0x71502e},  // child
      {0xc6de78, 0x566b14},  // page fault
      {0xcb9cf2, 0x7140ad},  // GIL
  }};
  return kColors.at(static_cast<std::size_t>(state));
}

std::vector<std::string_view> PaletteNames() {
  std::vector<std::string_view> names(kMixedPalettes.begin(), kMixedPalettes.end());
  for (const Hue& hue : kHues) names.push_back(hue.name);
  std::ranges::sort(names);
  return names;
}

Palette::Palette(const FlameOptions& options, bool is_difference)
    : name_(is_difference ? "" : options.palette),
      hash_colors_(options.hash_colors),
      negate_(options.negate),
      is_difference_(is_difference) {
  if (is_fixed() && !std::ranges::binary_search(PaletteNames(), std::string_view(name_))) {
    throw UsageError(fmt::format("there is no flame graph palette {}; choose from {}",
                                 Excerpt(name_), fmt::join(PaletteNames(), ", ")));
  }
  Intern({is_fixed() ? Color{0xc4c4c4, 0xc4c4c4} : kNeutral});
}

std::uint32_t Palette::Intern(const Swatch& swatch) {
  const auto [entry, added] =
      indexes_.try_emplace({swatch.color.light, swatch.dashes}, swatches_.size());
  if (added) swatches_.push_back(swatch);
  return entry->second;
}

std::uint32_t Palette::SwatchOf(const FlameName& name) {
  if (is_difference_ || !name.is_code || IsAny(name.text, {"-", "--"})) return 0;
  if (name.bottleneck) {
    has_bottleneck_ = true;
    const Rgb light = kBottleneck.color.light;
    return Intern(is_fixed() ? Swatch{{light, light}, kBottleneck.dashes} : kBottleneck);
  }
  if (is_fixed()) return Intern({ClassicColor(name_, name, hash_colors_)});
  if (name.has_states) {
    has_mixed_states_ |= !name.state;
    if (!name.state) return 0;
    states_seen_.insert(*name.state);
    return Intern({StateColor(*name.state)});
  }
  const std::size_t shade = ShadeOf(name.text, kShades, hash_colors_);
  const std::size_t look =
      (static_cast<std::size_t>(name.kind) * 2 + (name.inlined ? 1 : 0)) * kShades + shade;
  if (look >= by_look_.size()) by_look_.resize(look + 1);
  if (by_look_[look] == 0) {
    kinds_seen_.insert(name.kind);
    if (name.inlined) first_inlined_ = std::min(first_inlined_.value_or(name.kind), name.kind);
    const Color color = Shade(RampOf(name.kind), static_cast<double>(shade) / (kShades - 1));
    by_look_[look] = Intern({name.inlined ? Faded(color) : color});
  }
  return by_look_[look];
}

// Orange and blue stay apart under all common kinds of colour blindness; new and gone frames also
// differ by their outline.
Swatch Palette::ChangeSwatch(Verdict verdict, int strength) const {
  constexpr Ramp kOrange{{0xffd9b0, 0x6e4520}, {0xfb8b34, 0xb8500a}};
  constexpr Ramp kBlue{{0xc3dffa, 0x2a4a6e}, {0x5fa8ee, 0x1766c4}};
  if (verdict == Verdict::kSame) return {kNeutral};
  const Ramp& ramp = words_.IsWorse(verdict) != negate_ ? kOrange : kBlue;
  if (verdict == Verdict::kNew) return {ramp.to, "none"};
  if (verdict == Verdict::kGone) return {ramp.from, "3 2"};
  return {Shade(ramp, strength / 2.0)};
}

std::uint32_t Palette::SwatchOf(const FlameChange& change) {
  words_ = change.words;
  const auto [low, high] = std::minmax(change.before, change.after);
  const auto above = [&, low = low, high = high](double ratio) {
    return static_cast<double>(high) > static_cast<double>(low) * ratio ? 1 : 0;
  };
  return Intern(ChangeSwatch(change.verdict, above(1.1) + above(1.5)));
}

std::vector<LegendEntry> Palette::Legend() {
  std::vector<LegendEntry> legend;
  if (is_difference_) {
    for (const Verdict verdict :
         {Verdict::kMore, Verdict::kLess, Verdict::kNew, Verdict::kGone, Verdict::kSame}) {
      legend.push_back(
          {std::string(words_.LegendLabel(verdict)), Intern(ChangeSwatch(verdict, 2))});
    }
    return legend;
  }
  for (const CodeKind kind : kinds_seen_) {
    legend.push_back({std::string(CodeKindName(kind)), Intern({Shade(RampOf(kind), 0.4)})});
  }
  if (first_inlined_) {
    legend.push_back({"fainter: inlined", Intern({Faded(Shade(RampOf(*first_inlined_), 0.4))})});
  }
  for (const ThreadState state : states_seen_) {
    legend.push_back({std::string(StateName(state)), Intern({StateColor(state)})});
  }
  if (has_mixed_states_) legend.push_back({"mixed", 0});
  if (has_bottleneck_) legend.push_back({"bottleneck", SwatchOf(FlameName{.bottleneck = true})});
  return legend;
}

}  // namespace fg
