#include "viewer/cell_flame.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "emitters/flame/describe.h"
#include "emitters/flame/label.h"
#include "emitters/flame/palette.h"
#include "model/names.h"
#include "model/units.h"
#include "viewer/search.h"

namespace fg::viewer {
namespace {

constexpr std::size_t kMostFrames = 60'000;

Tone ToneOf(CodeKind kind) {
  switch (kind) {
    case CodeKind::kLibrary:
      return Tone::kLibrary;
    case CodeKind::kKernel:
      return Tone::kKernel;
    case CodeKind::kJit:
      return Tone::kJit;
    case CodeKind::kUnknown:
      return Tone::kUnknown;
    default:
      return Tone::kOwn;
  }
}

/// With few colours, a thread wants a CPU, waits for another thread, or waits for the world
/// outside.
Style StyleOfState(ThreadState state) {
  Tone tone = Tone::kLibrary;
  if (state == ThreadState::kRunning || state == ThreadState::kRunnable) tone = Tone::kOwn;
  if (state == ThreadState::kLock || state == ThreadState::kCondition || state == ThreadState::kGil)
    tone = Tone::kKernel;
  return {.tone = tone, .filled = true, .rgb = StateColor(state).light};
}

}  // namespace

CellFlame::CellFlame(FlameTree tree, std::vector<std::optional<FunctionId>> functions,
                     std::shared_ptr<const FunctionIndex> index)
    : tree_(std::move(tree)),
      functions_(std::move(functions)),
      index_(std::move(index)),
      frames_(LayOut(tree_, FlameOrder::kWeight, kMostFrames).frames) {}

std::string CellFlame::StepTo(std::uint32_t frame) const {
  const FlameName& name = tree_.names[frames_[frame].name];
  const std::optional<FunctionId> id = functions_[frames_[frame].name];
  if (!id) return name.text;
  const FunctionName function = FunctionName::Of(index_->tables(), *id);
  return fmt::format("{}\n{}\n{}\n{}{}", function.name, function.module, function.file,
                     static_cast<int>(name.kind), name.inlined);
}

FramePath CellFlame::PathTo(std::uint32_t frame) const {
  FramePath path;
  for (; frame != 0; frame = frames_[frame].parent) path.push_back(StepTo(frame));
  std::ranges::reverse(path);
  return path;
}

std::uint32_t CellFlame::Find(const FramePath& path) const {
  std::uint32_t frame = 0;
  for (const std::string& step : path) {
    std::uint32_t callee = frame + 1;
    while (callee < frames_[frame].end && StepTo(callee) != step) callee = frames_[callee].end;
    if (callee == frames_[frame].end) break;
    frame = callee;
  }
  return frame;
}

std::vector<CellFlame::Box> CellFlame::Boxes(std::uint32_t zoom, int columns) const {
  const PlacedFrame& base = frames_[zoom];
  const double scale = columns / static_cast<double>(std::max<std::int64_t>(base.width, 1));
  const auto column = [&](std::int64_t value) {
    return static_cast<int>(std::lround(static_cast<double>(value - base.start) * scale));
  };
  std::vector<Box> boxes{{zoom, 0, 0, columns}};
  for (std::uint32_t i = zoom + 1; i < base.end;) {
    const PlacedFrame& frame = frames_[i];
    const Box box{i, static_cast<int>(frame.depth - base.depth), column(frame.start),
                  column(frame.start + frame.width)};
    // A sliver that happens to lie across a cell's edge would look many times its size.
    const bool shows = box.right > box.left && static_cast<double>(frame.width) * scale >= 0.5;
    if (shows) boxes.push_back(box);
    i = shows ? i + 1 : frame.end;
  }
  return boxes;
}

const std::vector<bool>& CellFlame::Matches(const std::string& search) const {
  if (search == last_search_ && !last_matches_.empty()) return last_matches_;
  last_search_ = search;
  last_matches_.assign(tree_.names.size(), false);
  if (search.empty()) return last_matches_;
  std::vector<FunctionId> found;
  for (const FunctionId id : index_->tables().functions.ids()) found.push_back(id);
  index_->KeepMatches(search, found);
  const Search literal(search);
  for (std::size_t i = 1; i < functions_.size(); ++i) {
    last_matches_[i] = functions_[i] ? std::ranges::binary_search(found, *functions_[i])
                                     : literal.FoundIn(tree_.names[i].text);
  }
  return last_matches_;
}

std::uint32_t CellFlame::Beside(std::uint32_t cursor, std::uint32_t zoom, int columns,
                                bool to_right) const {
  std::uint32_t beside = cursor;
  for (const Box& box : Boxes(zoom, columns)) {
    if (frames_[box.frame].depth != frames_[cursor].depth) continue;
    if (to_right && box.frame > cursor) return box.frame;
    if (!to_right && box.frame < cursor) beside = box.frame;
  }
  return beside;
}

/// Matches come in the order of their width.
std::uint32_t CellFlame::NextMatch(std::uint32_t cursor, const std::string& search,
                                   bool forward) const {
  const std::vector<bool>& matches = Matches(search);
  std::vector<std::uint32_t> found;
  for (std::uint32_t i = 1; i < frames_.size(); ++i) {
    if (matches[frames_[i].name]) found.push_back(i);
  }
  if (found.empty()) return cursor;
  std::ranges::stable_sort(found, {}, [&](std::uint32_t i) { return -frames_[i].width; });
  const std::size_t at = std::ranges::find(found, cursor) - found.begin();
  if (at == found.size()) return found.front();
  return found[(at + (forward ? 1 : found.size() - 1)) % found.size()];
}

bool CellFlame::Press(Key key, Size size, const std::string& search, FlamePlace& place) const {
  std::uint32_t zoom = Find(place.zoom);
  std::uint32_t cursor = Find(place.cursor);
  if (std::optional<int> rows = RowsMoved(key, size.rows)) {
    for (; *rows < 0 && cursor != 0; ++*rows) cursor = frames_[cursor].parent;
    for (; *rows > 0 && frames_[cursor].end > cursor + 1; --*rows) ++cursor;
  } else if (key == kLeft || key == kRight) {
    cursor = Beside(cursor, zoom, size.columns, key == kRight);
  } else if (key == 'n' || key == 'N') {
    cursor = NextMatch(cursor, search, key == 'n');
  } else if (key == kEnter || key == '+') {
    zoom = cursor;
  } else if (key == '-') {
    zoom = frames_[zoom].parent;
  } else if (key == '0') {
    zoom = 0;
  } else {
    return false;
  }
  // The zoom follows a cursor that leaves it, or goes into a frame too narrow to see.
  while (cursor < zoom || cursor >= frames_[zoom].end) zoom = frames_[zoom].parent;
  const auto is_seen_from = [&](std::uint32_t base) {
    return static_cast<double>(frames_[cursor].width) * size.columns >=
           static_cast<double>(frames_[base].width);
  };
  if (key == '-' || key == '0') {
    while (!is_seen_from(zoom)) cursor = frames_[cursor].parent;
  } else if (!is_seen_from(zoom) && key != kLeft && key != kRight) {
    for (zoom = cursor; zoom != 0 && is_seen_from(frames_[zoom].parent);) {
      zoom = frames_[zoom].parent;
    }
  }
  place.zoom = PathTo(zoom);
  place.cursor = PathTo(cursor);
  return true;
}

void CellFlame::Seek(const std::optional<FunctionName>& function, Size size,
                     FlamePlace& place) const {
  const std::optional<FunctionId> wanted = function ? function->In(index_->tables()) : std::nullopt;
  const auto is_wanted = [&](std::uint32_t frame) {
    return wanted && functions_[frames_[frame].name] == wanted;
  };
  if (is_wanted(Find(place.cursor))) return;
  std::optional<Box> widest;
  Box trunk;
  int deepest = 0;
  for (const Box& box : Boxes(0, size.columns)) {
    if ((box.right - box.left) * 10 >= size.columns * 9) trunk = box;
    deepest = std::max(deepest, box.row);
    if (is_wanted(box.frame) &&
        (!widest || frames_[box.frame].width > frames_[widest->frame].width)) {
      widest = box;
    }
  }
  place = {.cursor = PathTo(widest.value_or(trunk).frame),
           .top = std::max(std::min(trunk.row - 1, deepest + 1 - size.rows), 0)};
}

void CellFlame::Settle(int height, FlamePlace& place) const {
  const std::uint32_t zoom = Find(place.zoom);
  std::uint32_t cursor = Find(place.cursor);
  if (cursor < zoom || cursor >= frames_[zoom].end) cursor = zoom;
  place.zoom.resize(frames_[zoom].depth);
  place.cursor = PathTo(cursor);
  const auto row = static_cast<int>(frames_[cursor].depth - frames_[zoom].depth);
  const int margin = std::clamp((height - 1) / 2, 0, 2);
  const int below = frames_[cursor].end > cursor + 1 ? margin : 0;
  place.top = std::max(std::min(std::max(place.top, row + below - height + 1), row - margin), 0);
}

Style CellFlame::StyleOf(std::uint32_t frame) const {
  const FlameName& name = tree_.names[frames_[frame].name];
  Style style{.tone = Tone::kNeutral, .filled = true};
  if (!tree_.changes.empty()) {
    const FlameChange& change = tree_.changes[frames_[frame].node];
    if (change.verdict == Verdict::kSame) return style;
    style.tone = change.words.IsWorse(change.verdict) ? Tone::kWorse : Tone::kBetter;
  } else if (name.is_code && name.has_states) {
    if (name.state) return StyleOfState(*name.state);
  } else if (name.is_code) {
    style.tone = ToneOf(name.kind);
    style.pale = name.inlined;
  }
  return style;
}

std::string CellFlame::Label(std::uint32_t frame, int columns) const {
  const std::string& name = tree_.names[frames_[frame].name].text;
  const Ruler ruler(1, 1.0);
  const BriefName brief = MakeBriefName(name);
  const std::string badge = FrameDescriber(tree_, {}).Badge(frames_[frame]);
  const int room = columns - Columns(badge) - 1;
  if (const std::string whole = ruler.Whole(name, brief, room); !whole.empty()) {
    const std::string label = Clip(whole, room);
    return label + std::string(room - Columns(label) + 1, ' ') + badge;
  }
  std::string label = ruler.Whole(name, brief, columns);
  if (label.empty()) label = OwnName(name);
  // With so little room, one more letter tells more than a mark of the cut.
  return columns < 8 ? label : Clip(label, columns);
}

void CellFlame::Draw(const FlamePlace& place, const std::string& search, int first, int height,
                     Grid& grid) const {
  const std::uint32_t zoom = Find(place.zoom);
  const std::uint32_t cursor = Find(place.cursor);
  const std::vector<bool>& matches = Matches(search);
  const int columns = grid.size().columns;
  int deepest = 0;
  for (const Box& box : Boxes(zoom, columns)) {
    deepest = std::max(deepest, box.row);
    const PlacedFrame& frame = frames_[box.frame];
    const int row = box.row - place.top;
    if (row >= -1 && row + 1 < height && frame.width > 0) {
      // Dots stand for the callees, until those that are wide enough are drawn over them.
      const double called = 1 - static_cast<double>(frame.self) / static_cast<double>(frame.width);
      const std::string dots(static_cast<std::size_t>(called * (box.right - box.left)), '.');
      grid.Write(first + 2 + row, box.left, dots, {Tone::kFaint});
    }
    if (row < 0 || row >= height) continue;
    Style style = StyleOf(box.frame);
    if (matches[frame.name]) style = {.tone = Tone::kMatch, .filled = true};
    style.cursor = box.frame == cursor;
    const int y = first + 1 + row;
    grid.Fill(y, box.left, box.right, style);
    const int inside = box.right - box.left - 2;
    grid.Write(y, box.left, style.cursor ? ">" : inside < 0 ? "|" : "[", style);
    if (inside > 0) grid.Write(y, box.left + 1, Label(box.frame, inside), style, box.right - 1);
    if (inside >= 0) grid.Write(y, box.right - 1, "]", style);
  }

  std::string where = zoom == 0 ? "Callers are above their callees" : "Zoomed in; 0 shows all";
  if (const int above = place.top + static_cast<int>(frames_[zoom].depth); above > 0) {
    where += fmt::format(" · {} above", Plural(above, "row"));
  }
  if (const int below = deepest + 1 - place.top - height; below > 0) {
    where += fmt::format(" · {} below", Plural(below, "row"));
  }
  grid.Write(first, 1, where, {Tone::kFaint});
}

std::optional<FunctionName> CellFlame::FunctionAt(const FlamePlace& place) const {
  const std::optional<FunctionId> id = functions_[frames_[Find(place.cursor)].name];
  return id ? std::optional(FunctionName::Of(index_->tables(), *id)) : std::nullopt;
}

std::string CellFlame::Describe(const FlamePlace& place, int columns) const {
  const PlacedFrame& frame = frames_[Find(place.cursor)];
  const FlameName& name = tree_.names[frame.name];
  const FrameDescriber describer(tree_, {});
  const std::string costs =
      !tree_.changes.empty()
          ? describer.Summary(frame)
          : fmt::format("{}, {}; self {}", FormatValue(frame.width, tree_.metric),
                        describer.Badge(frame), FormatPercent(frame.self, describer.whole()));
  const std::string summary =
      fmt::format("{} ({}{}{})", name.inlined ? ", inlined" : "", costs,
                  name.state ? "; state: " : "", name.state ? StateName(*name.state) : "");
  return FitLabel(name.text, std::max(columns - Columns(summary), 20)) + summary;
}

std::string CellFlame::DescribeMatches(const std::string& search) const {
  const std::vector<bool>& matches = Matches(search);
  std::vector<bool> inside(tree_.nodes.size());
  std::int64_t cost = 0;
  for (std::size_t i = 1; i < inside.size(); ++i) {
    const FlameTree::Node& node = tree_.nodes[i];
    inside[i] = inside[node.parent] || matches[node.name];
    if (inside[i] && !inside[node.parent]) cost += node.total;
  }
  if (cost == 0) return "no match";
  return fmt::format("{} is in stacks that match",
                     FormatPercent(cost, FrameDescriber(tree_, {}).whole()));
}

FlameTree CellFlame::Zoomed(const FlamePlace& place) const {
  const std::uint32_t zoom = frames_[Find(place.zoom)].node;
  FlameTree part = tree_;
  if (zoom == 0) return part;
  std::vector<bool> inside(part.nodes.size());
  inside[zoom] = true;
  for (std::size_t i = 0; i < inside.size(); ++i) {
    FlameTree::Node& node = part.nodes[i];
    if (i > zoom && inside[node.parent]) inside[i] = true;
    node.total = 0;
    if (!inside[i]) node.self = 0;
  }
  part.SumTotals();
  part.whole = std::max(tree_.whole, tree_.nodes[0].total);
  part.caption.push_back("Zoomed to " + FitLabel(tree_.names[tree_.nodes[zoom].name].text, 120));
  return part;
}

}  // namespace fg::viewer
