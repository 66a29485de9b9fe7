#include "emitters/flame/flame.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>

#include "base/parallel.h"
#include "base/text.h"
#include "emitters/flame/flame_data.h"
#include "emitters/flame/flame_script.h"
#include "emitters/flame/flame_svg.h"
#include "emitters/flame/grow_tree.h"
#include "emitters/flame/state_tree.h"
#include "emitters/svg/assets.h"
#include "emitters/svg/document.h"
#include "emitters/svg/raster.h"
#include "model/names.h"
#include "model/units.h"

namespace fg {
namespace {

constexpr std::size_t kDataBytes = 1'400'000;
constexpr std::size_t kLiveBytes = 2'100'000;
constexpr std::size_t kEmbeddedBytes = 140'000;

/// The widest frames become elements, and a script draws the rest from the data.
constexpr std::size_t kLiveBoxes = 2500;
constexpr std::size_t kEmbeddedBoxes = 700;
constexpr std::size_t kLeastBoxes = 16;
constexpr std::size_t kStillBoxes = 20'000;
/// Where the user says how narrow a frame may be; rsvg-convert reads no more elements.
constexpr std::size_t kMostBoxes = 60'000;

std::size_t MaxBoxes(const FlamePicture& picture) {
  if (picture.embed) return kEmbeddedBoxes;
  if (picture.options.min_width) return kMostBoxes;
  return picture.live ? kLiveBoxes : kStillBoxes;
}

SceneLimits LimitsOf(const FlamePicture& picture) {
  const FlameOptions& options = picture.options;
  const double width = options.min_width.value_or(picture.embed ? 1 : 0.1);
  const double least = options.min_width_is_percent
                           ? static_cast<double>(picture.span) * width / 100
                           : width / picture.PixelsPerValue();
  return {.least_width = std::llround(std::min(std::ceil(least), 0x1p62)),
          .max_boxes = MaxBoxes(picture),
          .max_rows = picture.max_rows};
}

/// For those who cannot see the picture: the caption, and where most of the cost ends.
/// `self` is as in TrimmedFlameTree.
std::string Description(const FlamePicture& picture, std::vector<std::int64_t> self) {
  constexpr std::size_t kNamed = 3;
  constexpr std::size_t kNameCharacters = 80;
  std::vector<std::string> parts = picture.caption;
  if (!picture.subtitle.empty()) parts.insert(parts.begin(), picture.subtitle);
  if (!picture.tree.changes.empty() || picture.options.reverse) return Join(parts, " — ");

  if (self.empty()) {
    self.resize(picture.tree.names.size());
    for (const FlameTree::Node& node : picture.tree.nodes) self[node.name] += node.self;
  }
  std::vector<std::string> costliest;
  while (costliest.size() < kNamed) {
    const auto most = std::ranges::max_element(self);
    if (*most == 0) break;
    costliest.push_back(fmt::format(
        "{} {}", FitLabel(picture.tree.names[most - self.begin()].text, kNameCharacters),
        FormatPercent(std::exchange(*most, 0), picture.describer.whole())));
  }
  if (!costliest.empty()) parts.push_back("Most self cost: " + Join(costliest, ", "));
  return Join(parts, " — ");
}

std::string DrawSvg(FlamePicture& picture, const SceneLimits& limits,
                    const std::string& description) {
  Scene scene;
  pugi::xml_document document;
  Output data;
  DataWriter json(data);
  UsedNames names;
  const auto draw = [&] {
    scene = ChooseScene(picture.layout, limits);
    DrawScene(picture, scene, document);
  };
  SideBySide(picture.live && picture.layout.frames.size() >= kFramesWorthAThread, draw, [&] {
    if (!picture.live) return;
    json.StartObject();
    names = StartFlameData(picture, json);
  });
  SvgDressing dressing{.title = picture.title, .description = description};
  if (picture.live) {
    FinishFlameData(picture, names, scene.rows, json);
    json.EndObject();
    dressing.script = CallMain(FlamePictureScript(), data.Take());
  }
  dressing.css = picture.theme.Css(picture.palette.swatches()) + FlameCss(picture.live);
  return FinishSvg(document, dressing);
}

FlameLayout LayOutFor(const FlameTree& tree, const EmitOptions& options) {
  const FlameOrder order = options.flame.order;
  return IsLive(options) ? LayOutWithin(tree, order, kDataBytes)
                         : LayOut(tree, order, kMostFlameFrames);
}

void WriteLaidOut(const FlameTree& tree, FlameLayout layout, const std::vector<std::int64_t>& self,
                  const EmitOptions& options, Output& out) {
  if (const auto& total = options.flame.total;
      total && std::round(*total / InUnits(tree.value_scale, tree.metric)) <
                   static_cast<double>(tree.nodes[0].total)) {
    options.note("--total has no effect, because it is less than the profile's own total");
  }
  FlamePicture picture(tree, options);
  picture.layout = std::move(layout);
  SceneLimits limits = LimitsOf(picture);
  const std::string description = Description(picture, self);
  std::string svg = DrawSvg(picture, limits, description);
  const bool bounded = picture.embed || (picture.live && !options.flame.min_width);
  const std::size_t most_bytes = picture.embed ? kEmbeddedBytes : kLiveBytes;
  while (bounded && svg.size() > most_bytes && limits.max_boxes > kLeastBoxes) {
    limits.max_boxes = limits.max_boxes * 2 / 3;
    svg = DrawSvg(picture, limits, description);
  }
  if (options.extension == ".png") svg = RasterizeSvg(svg, RasterFormat::kPng);
  if (options.extension == ".pdf") svg = RasterizeSvg(svg, RasterFormat::kPdf);
  out.Write(svg);
}

}  // namespace

void WriteFlame(const FlameTree& tree, const EmitOptions& options, Output& out) {
  WriteLaidOut(tree, LayOutFor(tree, options), {}, options, out);
}

void EmitFlame(const View& view, const EmitOptions& options, Output& out) {
  if (const auto by_state = MakeStateFlameTree(view, options.flame)) {
    return WriteFlame(*by_state, options, out);
  }
  FlameLayout layout;
  const auto [tree, self] = MakeTrimmedFlameTree(
      view, options.flame,
      {.max_frames = IsLive(options) ? MostFramesWithin(kDataBytes) : kMostFlameFrames,
       .sums_names = IsLive(options),
       .once_grown = [&](const FlameTree& grown) { layout = LayOutFor(grown, options); }});
  WriteLaidOut(tree, std::move(layout), self, options, out);
}

Detail FlameDetail(const EmitOptions& options) {
  return {.timeline = options.flame.order == FlameOrder::kTime};
}

}  // namespace fg
