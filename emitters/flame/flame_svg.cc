#include "emitters/flame/flame_svg.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <pugixml.hpp>

#include "base/escape.h"
#include "base/text.h"
#include "emitters/flame/label.h"
#include "model/names.h"
#include "model/units.h"

namespace fg {
namespace {

// As in painter.js and view.css, so that nothing moves when the script takes over.
constexpr int kMargin = FlamePicture::kMargin;
constexpr int kLineHeight = 17;
constexpr int kEdge = 4;
constexpr int kStatusHeight = 24;
constexpr double kPadding = 4;
constexpr double kLabelPixels = 24;
constexpr double kBadgePixels = 80;
constexpr double kLeastRestPixels = 0.5;

constexpr std::size_t kMaxTooltipCharacters = 300;

/// To a hundredth of a pixel. Faster than fmt's general path, and the same on every machine.
class Pixels {
 public:
  explicit Pixels(double value) {
    const long hundredths = std::max(0L, std::lround(value * 100));
    char* end = std::to_chars(text_.begin(), text_.end(), hundredths / 100).ptr;
    const auto fraction = static_cast<int>(hundredths % 100);
    end[0] = '.';
    end[1] = static_cast<char>('0' + fraction / 10);
    end[2] = static_cast<char>('0' + fraction % 10);
    size_ = end - text_.begin() + (fraction == 0 ? 0 : 2) + (fraction % 10 == 0 ? 0 : 1);
  }

  std::string_view text() const { return {text_.data(), size_}; }

 private:
  std::array<char, 24> text_;
  std::size_t size_;
};

void Set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name).set_value(value.data(), value.size());
}

void Set(pugi::xml_node node, const char* name, double value) {
  Set(node, name, Pixels(value).text());
}

pugi::xml_node AddText(pugi::xml_node parent, double x, double y, std::string_view text) {
  pugi::xml_node node = parent.append_child("text");
  Set(node, "x", x);
  Set(node, "y", y);
  node.text().set(text.data(), text.size());
  return node;
}

pugi::xml_node AddRect(pugi::xml_node parent, double x, double y, double width, double height) {
  pugi::xml_node node = parent.append_child("rect");
  Set(node, "x", x);
  Set(node, "y", y);
  Set(node, "width", width);
  Set(node, "height", height);
  return node;
}

class SceneDrawer {
 public:
  SceneDrawer(FlamePicture& picture, const Scene& scene)
      : picture_(picture),
        theme_(picture.theme),
        scene_(scene),
        font_size_(picture.options.font_size),
        ruler_(MakeRuler(font_size_)),
        scale_(picture.PixelsPerValue()) {}

  void Draw(pugi::xml_node root) {
    // Colours are dealt first, as the legend lists those in use.
    std::vector<std::uint32_t> swatches;
    swatches.reserve(scene_.boxes.size());
    for (const Scene::Box& box : scene_.boxes) {
      // In a difference the neutral colour would say that nothing changed.
      const bool neutral = box.folded > 0 && picture_.tree.changes.empty();
      swatches.push_back(neutral ? 0 : picture_.SwatchOf(picture_.layout.frames[box.frame]));
    }

    pugi::xml_node still = root.append_child("g");
    Set(still, "font-family", theme_.font_family);
    pugi::xml_node paper = still.append_child("rect");
    DrawHeading(still);
    DrawLegend(still);
    pugi::xml_node frames = AddGroup(still, font_size_, theme_.label);
    DrawRests(frames);
    for (std::size_t i = 0; i < swatches.size(); ++i) DrawBox(frames, scene_.boxes[i], swatches[i]);

    const int footer = picture_.live ? kStatusHeight : 8;
    const int height = y_ + scene_.rows * picture_.row_height + kEdge + footer;
    for (const pugi::xml_node node : {root, paper}) {
      Set(node, "width", picture_.width);
      Set(node, "height", height);
    }
    Set(root, "viewBox", fmt::format("0 0 {} {}", picture_.width, height));
    Set(paper, "fill", theme_.Fill(theme_.paper));
  }

 private:
  Ruler MakeRuler(double size) const {
    constexpr double kWideGlyph = 0.61;  // Monospace fonts and Verdana fit in this.
    const FlameOptions& options = picture_.options;
    if (options.font_width || options.font_family.empty()) return {size, options.font_width};
    return {size, kWideGlyph};
  }

  pugi::xml_node AddGroup(pugi::xml_node parent, double font_size, Color color) const {
    pugi::xml_node group = parent.append_child("g");
    Set(group, "font-size", font_size);
    Set(group, "fill", theme_.Fill(color));
    return group;
  }

  /// Writes `text` from y_ down, on as many lines as it needs.
  void DrawParagraph(pugi::xml_node group, std::string_view text, const Ruler& ruler, int height) {
    for (text = Trim(text); !text.empty(); y_ += height) {
      std::string_view line = ruler.Start(text, picture_.width - 2 * kMargin);
      if (line.empty()) line = text;
      if (line.size() < text.size()) line = line.substr(0, line.rfind(' '));
      AddText(group, kMargin, y_ + height * 3 / 4.0, line);
      text = TrimLeft(text.substr(line.size()));
    }
  }

  void DrawHeading(pugi::xml_node parent) {
    constexpr double kBoldness = 1.1;
    const double size = font_size_ + 5;
    pugi::xml_node title = AddGroup(parent, size, theme_.ink);
    Set(title, "font-weight", "bold");
    const int title_height = std::max(26, static_cast<int>(size * 1.25));
    DrawParagraph(title, picture_.title, MakeRuler(size * kBoldness), title_height);
    if (!picture_.subtitle.empty()) {
      DrawParagraph(AddGroup(parent, 13, theme_.ink), picture_.subtitle, MakeRuler(13),
                    kLineHeight);
    }
    const pugi::xml_node caption = AddGroup(parent, 12, theme_.muted);
    for (const std::string& line : picture_.caption) {
      DrawParagraph(caption, line, MakeRuler(12), kLineHeight);
    }
  }

  void DrawLegend(pugi::xml_node parent) {
    constexpr int kChip = 17;
    const pugi::xml_node group = AddGroup(parent, 12, theme_.muted);
    const Ruler ruler = MakeRuler(12);
    double x = kMargin;
    y_ += 3;
    const auto add_entry = [&](std::string_view label) {
      const double width = kChip + ruler.Width(label);
      if (x > kMargin && x + width > picture_.width - kMargin) {
        x = kMargin;
        y_ += kLineHeight;
      }
      const pugi::xml_node chip = AddRect(group, x + 0.5, y_ + 3, 11, 11);
      Set(chip, "rx", 2);
      AddText(group, x + kChip, y_ + 13, label);
      x += width + 14;
      return chip;
    };
    for (const LegendEntry& entry : picture_.palette.Legend()) {
      Paint(add_entry(entry.label), entry.swatch);
    }
    if (scene_.hidden > 0) {
      const std::string share = FormatPercent(scene_.hidden, picture_.layout.frames[0].width);
      Set(add_entry(fmt::format("{} ends in hidden frames, too narrow or too deep", share)),
          "class", "fg-rest");
    }
    y_ += kLineHeight + 4;
  }

  void Paint(pugi::xml_node rect, std::uint32_t index) {
    const Swatch& swatch = picture_.palette.swatches()[index];
    if (index >= fills_.size()) fills_.resize(index + 1);
    if (fills_[index].empty()) fills_[index] = theme_.Fill(swatch.color);
    Set(rect, "fill", fills_[index]);
    if (swatch.dashes.empty()) return;
    Set(rect, "class", "fg-outlined");
    Set(rect, "stroke-dasharray", swatch.dashes);
  }

  int Top(int row) const {
    const int height = picture_.row_height;
    return picture_.icicle ? y_ + row * height : y_ + kEdge + (scene_.rows - 1 - row) * height;
  }

  double Left(std::int64_t start) const { return kMargin + static_cast<double>(start) * scale_; }

  /// A stub on the caller shows that its cost goes on, and is not its own.
  void DrawRests(pugi::xml_node parent) const {
    constexpr int kStub = 3;
    const std::size_t max_bytes = picture_.embed ? 15'000 : 100'000;
    std::string outline;
    for (double least = kLeastRestPixels; outline.empty() || outline.size() > max_bytes;
         least *= 2) {
      outline.clear();
      for (const Scene::Rest& rest : scene_.rests) {
        const double width = static_cast<double>(rest.width) * scale_;
        if (width < least) continue;
        const int y = Top(rest.row) + (picture_.icicle ? 0 : picture_.row_height - 1 - kStub);
        fmt::format_to(std::back_inserter(outline), FMT_COMPILE("M{0} {1}h{2}v{3}h-{2}z"),
                       Pixels(Left(rest.start)).text(), y, Pixels(width).text(), kStub);
      }
      if (outline.empty()) return;
    }
    pugi::xml_node path = parent.append_child("path");
    Set(path, "class", "fg-rest");
    Set(path, "d", outline);
  }

  void DrawBox(pugi::xml_node parent, const Scene::Box& box, std::uint32_t swatch) {
    const PlacedFrame& frame = picture_.layout.frames[box.frame];
    const std::string name = Printable(picture_.tree.names[frame.name].text);
    const double x = Left(frame.start);
    const double width = static_cast<double>(frame.width) * scale_;
    const int y = Top(box.row);
    const int height = std::max(picture_.row_height - 1, 1);

    pugi::xml_node group = parent.append_child("g");
    std::string tooltip = FitLabel(name, kMaxTooltipCharacters);
    if (box.folded > 0) tooltip += fmt::format(" and {} more", box.folded - 1);
    tooltip.append(" (").append(SummaryOf(frame)).append(")");
    group.append_child("title").text().set(tooltip.data(), tooltip.size());
    const pugi::xml_node rect = AddRect(group, x, y, width - std::min(0.8, width * 0.15), height);
    if (width >= 3) Set(rect, "rx", 2);
    Paint(rect, swatch);

    if (width < kLabelPixels || picture_.row_height < font_size_) return;
    const double baseline = y + height / 2.0 + font_size_ * 0.35;
    const auto [label, badge] = box.folded > 0 ? FoldLabel(box, width) : Fit(frame, name, width);
    if (!label.empty()) AddText(group, x + kPadding, baseline, label);
    if (!badge.empty()) {
      Set(AddText(group, x + width - kPadding - 1, baseline, badge), "class", "fg-badge");
    }
  }

  /// Many frames have the same costs.
  const std::string& SummaryOf(const PlacedFrame& frame) {
    const std::uint32_t change = picture_.tree.changes.empty() ? 0 : frame.node;
    const auto [entry, added] = summaries_.try_emplace({frame.width, frame.self, change});
    if (added) entry->second = picture_.describer.Summary(frame);
    return entry->second;
  }

  struct Labels {
    std::string name;
    std::string badge;
  };

  Labels FoldLabel(const Scene::Box& box, double width) const {
    const std::string label = fmt::format("… {} frames", box.folded);
    return {.name = ruler_.Width(label) <= width - 1.5 * kPadding ? label : "…"};
  }

  Labels Fit(const PlacedFrame& frame, std::string_view name, double width) const {
    const BriefName brief = MakeBriefName(name);
    const double room = width - 1.5 * kPadding;
    const bool came_or_went = picture_.describer.CameOrWent(frame);
    if (width >= kBadgePixels * (came_or_went ? 0.8 : 1)) {
      const std::string badge = picture_.describer.Badge(frame);
      const auto beside = ruler_.Whole(name, brief, room - ruler_.Width(badge) - 2 * kPadding);
      if (!beside.empty()) return {.name = beside, .badge = badge};
      // A name that has to be cut in any case can spare the room, and "gone" is worth it.
      if (came_or_went || (width >= 2 * kBadgePixels && ruler_.Whole(name, brief, room).empty())) {
        return {.name = ruler_.Cut(brief, room - ruler_.Width(badge) - 2 * kPadding),
                .badge = badge};
      }
    }
    const std::string whole = ruler_.Whole(name, brief, room);
    return {.name = whole.empty() ? ruler_.Cut(brief, room) : whole};
  }

  FlamePicture& picture_;
  const Theme& theme_;
  const Scene& scene_;
  double font_size_;
  Ruler ruler_;
  double scale_;
  std::vector<std::string> fills_;  ///< By swatch, once it is used.
  absl::flat_hash_map<std::tuple<std::int64_t, std::int64_t, std::uint32_t>, std::string>
      summaries_;
  int y_ = 8;  ///< The bottom of the heading so far.
};

}  // namespace

void DrawScene(FlamePicture& picture, const Scene& scene, pugi::xml_document& document) {
  pugi::xml_node root = document.append_child("svg");
  Set(root, "xmlns", "http://www.w3.org/2000/svg");
  if (!picture.options.notes.empty()) {
    const std::string notes = Printable(picture.options.notes);
    const std::string_view kept = picture.embed ? TruncateUtf8(notes, 4000) : notes;
    root.append_child("metadata").text().set(kept.data(), kept.size());
  }
  SceneDrawer(picture, scene).Draw(root);
}

}  // namespace fg
