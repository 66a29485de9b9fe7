#include "emitters/flame/picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/escape.h"
#include "emitters/title.h"

namespace fg {
namespace {

constexpr int kWidth = 1200;
constexpr int kMaxRows = 400;
constexpr int kEmbeddedWidth = 830;
constexpr int kEmbeddedFramesHeight = 468;

/// A line of the heading, of a length that cannot break a bound on the picture's size.
std::string HeadingLine(std::string_view text) {
  constexpr std::size_t kMaxBytes = 500;
  const std::string line = Printable(text);
  return line.size() <= kMaxBytes ? line : std::string(TruncateUtf8(line, kMaxBytes)).append("…");
}

std::string DefaultTitle(const FlameTree& tree, bool icicle) {
  const bool is_difference = !tree.changes.empty();
  const bool is_chart = !tree.starts.empty();
  const char* kind = is_difference ? "Differential Flame Graph"
                     : is_chart    ? "Flame Chart"
                     : icicle      ? "Icicle Graph"
                                   : "Flame Graph";
  std::string title = PictureTitle(kind, tree.program, tree.metric);
  if (tree.program.empty()) return title;
  return title + (is_difference ? ", before → after" : is_chart ? ", in time order" : "");
}

}  // namespace

bool IsLive(const EmitOptions& options) {
  return options.flame.script && !options.embed && options.extension != ".png" &&
         options.extension != ".pdf";
}

FlamePicture::FlamePicture(const FlameTree& shown, const EmitOptions& wanted)
    : tree(shown),
      options(wanted.flame),
      palette(options, !tree.changes.empty()),
      theme(options, palette.is_fixed()),
      describer(tree, options),
      span(std::max({tree.nodes[0].total, describer.given_total(), std::int64_t{1}})),
      width(options.width.value_or(wanted.embed ? kEmbeddedWidth : kWidth)),
      row_height(options.row_height.value_or(std::lround(options.font_size * 1.5))),
      max_rows(options.max_rows.value_or(
          wanted.embed ? std::clamp(kEmbeddedFramesHeight / row_height, 4, 60) : kMaxRows)),
      icicle(options.icicle.value_or(tree.prefers_icicle)),
      embed(wanted.embed),
      live(IsLive(wanted)),
      title(HeadingLine(wanted.title.empty() ? DefaultTitle(tree, icicle) : wanted.title)),
      subtitle(HeadingLine(wanted.subtitle.empty() ? tree.headline : wanted.subtitle)) {
  constexpr std::size_t kMaxCaptionLines = 12;
  if (!wanted.subtitle.empty() && !tree.headline.empty())
    caption.push_back(HeadingLine(tree.headline));
  for (const std::string& line : tree.caption) {
    if (caption.size() < kMaxCaptionLines) caption.push_back(HeadingLine(line));
  }
  if (!tree.changes.empty()) {
    caption.emplace_back("Each stack is as wide as on the side where it costs more.");
  }
  if (options.reverse) caption.emplace_back("Reversed: each frame's callers are stacked on it.");
  if (span > tree.nodes[0].total && describer.given_total() == span) {
    caption.push_back(fmt::format("The full width is {}.", describer.unit().Format(span)));
  }
}

std::uint32_t FlamePicture::SwatchOf(const PlacedFrame& frame) {
  return tree.changes.empty() ? palette.SwatchOf(tree.names[frame.name])
                              : palette.SwatchOf(tree.changes[frame.node]);
}

}  // namespace fg
