#include "emitters/flame/scene.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

namespace fg {
namespace {

// Any frame may have one of the first rows, a wide one a few more, and a major one any row. As in
// painter.js.
constexpr int kUsualRows = 32;
constexpr int kWideRows = 48;
constexpr double kWideShare = 0.02;
constexpr double kMajorShare = 0.2;

// A frame only passes cost on if it has this much of its caller's, a callee has as much of its own,
// and it keeps little. As in folds.js.
constexpr double kPassedOnShare = 0.9;
constexpr double kOwnShare = 0.05;
/// A row whose frames have this share together is telling: others are folded to make room for it.
constexpr double kTellingShare = 0.004;

bool HasShare(std::int64_t part, std::int64_t whole, double share) {
  return static_cast<double>(part) >= static_cast<double>(whole) * share;
}

class SceneChooser {
 public:
  SceneChooser(const FlameLayout& layout, const SceneLimits& limits)
      : frames_(layout.frames), limits_(limits), notes_(frames_.size()) {}

  Scene Choose() {
    const int earned = RowsEarned();
    const int rows = std::min(std::max(earned, FindFolds()), limits_.max_rows);
    // A first pass tells which frames get a row at all; only those compete for the boxes.
    PlaceAll(rows);
    std::vector<FrameRank> ranks;
    for (const Scene::Box& box : scene_.boxes) {
      ranks.push_back({frames_[box.frame].width, frames_[box.frame].depth});
    }
    cut_off_ = CutOff(std::move(ranks), limits_.max_boxes);
    PlaceAll(rows);
    scene_.rows = std::ranges::max(scene_.boxes, {}, &Scene::Box::row).row + 1;
    return std::move(scene_);
  }

 private:
  /// Of a frame that is not wide, only the last three are used.
  struct Note {
    std::uint32_t heaviest_callee = 0;
    bool repeats = false;  ///< Its name is also a caller's.
    bool recurs = false;   ///< And so is its heaviest callee's.
    bool foldable = false;
    int rows = 1;         ///< That it needs, with what stands on it in the telling rows.
    int folded_rows = 1;  ///< The same, with recursion folded.
    int row = 0;
    std::uint32_t box = 0;
    int place = 1;  ///< Among the frames that the box stands for.
  };

  bool IsCandidate(std::uint32_t index) const {
    const PlacedFrame& frame = frames_[index];
    return frame.width >= limits_.least_width &&
           FrameRank{frame.width, frame.depth}.Outranks(cut_off_);
  }

  /// A row counts as wide if its frames together are. Also finds the rows worth folding for.
  int RowsEarned() {
    int wanted = 1;
    std::vector<std::int64_t> widths(1);  // By depth.
    for (std::uint32_t i = 1; i < frames_.size(); i = IsCandidate(i) ? i + 1 : frames_[i].end) {
      if (!IsCandidate(i)) continue;
      const PlacedFrame& frame = frames_[i];
      if (frame.depth == widths.size()) widths.push_back(0);
      widths[frame.depth] += frame.width;
      const int rows = static_cast<int>(frame.depth) + 1;
      if (IsWide(widths[frame.depth])) wanted = std::max(wanted, std::min(rows, kWideRows));
      if (HasShare(widths[frame.depth], frames_[0].width, kTellingShare)) {
        telling_rows_ = std::max(telling_rows_, rows);
      }
      const bool is_major = HasShare(frame.width, frames_[0].width, kMajorShare);
      wanted = std::max(wanted, is_major ? rows : std::min(rows, kUsualRows));
    }
    return wanted;
  }

  bool IsWide(std::int64_t width) const { return HasShare(width, frames_[0].width, kWideShare); }

  /// Depth first, without the root. Notes their heaviest callees, which repeat, and how many of the
  /// telling rows their narrow callees take.
  std::vector<std::uint32_t> FindWideFrames() {
    std::vector<std::uint32_t> wide;
    absl::flat_hash_map<std::uint32_t, std::uint32_t> ends;  // Of each name's outermost frame.
    std::uint32_t below = 0;  // The wide frame that the narrow ones at hand stand on.
    for (std::uint32_t i = 1; i < frames_.size(); i = IsCandidate(i) ? i + 1 : frames_[i].end) {
      if (!IsCandidate(i)) continue;
      const PlacedFrame& frame = frames_[i];
      if (!IsWide(frame.width)) {
        if (IsWide(frames_[frame.parent].width)) below = frame.parent;
        const int top = std::min(static_cast<int>(frame.depth) + 1, telling_rows_);
        Note& note = notes_[below];
        note.rows = note.folded_rows =
            std::max(note.rows, top - static_cast<int>(frames_[below].depth));
        continue;
      }
      std::uint32_t& end = ends[frame.name];
      notes_[i].repeats = i < end;
      end = std::max(end, frame.end);
      std::uint32_t& heaviest = notes_[frame.parent].heaviest_callee;
      if (heaviest == 0 || frame.width > frames_[heaviest].width) heaviest = i;
      wide.push_back(i);
    }
    return wide;
  }

  /// Returns the rows that the wide frames need when all is folded that can be. The first frame of
  /// a run names it and the last does its work, so neither is foldable.
  int FindFolds() {
    const std::vector<std::uint32_t> wide = FindWideFrames();
    int least_rows = 1;
    for (const std::uint32_t i : wide) {
      const PlacedFrame& frame = frames_[i];
      Note& note = notes_[i];
      if (frame.parent != 0 && note.heaviest_callee != 0) {
        note.recurs = note.repeats && notes_[note.heaviest_callee].repeats;
        note.foldable =
            note.recurs ||
            (HasShare(frame.width, frames_[frame.parent].width, kPassedOnShare) &&
             HasShare(frames_[note.heaviest_callee].width, frame.width, kPassedOnShare) &&
             HasShare(frame.width - frame.self, frame.width, 1 - kOwnShare));
      }
      const Note& caller = notes_[frame.parent];
      note.row = caller.row + (note.foldable && caller.foldable ? 0 : 1);
      least_rows = std::max(least_rows, note.row + 1);
    }
    for (auto i = wide.rbegin(); i != wide.rend(); ++i) {
      const Note& note = notes_[*i];
      Note& caller = notes_[frames_[*i].parent];
      caller.rows = std::max(caller.rows, note.rows + 1);
      caller.folded_rows =
          std::max(caller.folded_rows, note.folded_rows + (note.recurs && caller.recurs ? 0 : 1));
    }
    return least_rows;
  }

  void PlaceAll(int rows) {
    scene_ = {.rows = rows, .hidden = frames_[0].width};
    AddBox(0);
    for (std::uint32_t frame = 1; frame < frames_.size();) {
      frame = Visit(frame) ? frame + 1 : frames_[frame].end;
    }
  }

  /// Places a frame whose caller is placed, and says whether its callees need a visit.
  bool Visit(std::uint32_t index) {
    const Note& caller = notes_[frames_[index].parent];
    Note& note = notes_[index];
    note.row = caller.row + 1;
    // Other runs are folded only if folding the recursion above them would not be enough.
    const int needed = note.recurs && caller.recurs ? note.rows : note.folded_rows;
    if (note.foldable && caller.foldable && note.row + needed > scene_.rows) {
      JoinCaller(note, caller);
    } else if (note.row < scene_.rows && IsCandidate(index)) {
      AddBox(index);
    } else {
      AddRest(index);
      return false;
    }
    return true;
  }

  void JoinCaller(Note& note, const Note& caller) {
    note.row = caller.row;
    note.box = caller.box;
    note.place = caller.place + 1;
    Scene::Box& box = scene_.boxes[note.box];
    if (box.folded == 0) scene_.hidden += frames_[box.frame].self;
    box.folded = std::max(box.folded, note.place);
  }

  void AddBox(std::uint32_t index) {
    Note& note = notes_[index];
    note.box = static_cast<std::uint32_t>(scene_.boxes.size());
    note.place = 1;
    scene_.boxes.push_back({.frame = index, .row = note.row});
    scene_.hidden -= frames_[index].self;
  }

  void AddRest(std::uint32_t index) {
    const PlacedFrame& frame = frames_[index];
    const int row = notes_[index].row;
    if (!scene_.rests.empty()) {
      Scene::Rest& last = scene_.rests.back();
      if (last.row == row && last.start + last.width == frame.start) {
        last.width += frame.width;
        return;
      }
    }
    scene_.rests.push_back({.row = row, .start = frame.start, .width = frame.width});
  }

  const std::vector<PlacedFrame>& frames_;
  const SceneLimits& limits_;
  std::vector<Note> notes_;
  FrameRank cut_off_;
  int telling_rows_ = 0;
  Scene scene_;
};

}  // namespace

Scene ChooseScene(const FlameLayout& layout, const SceneLimits& limits) {
  return SceneChooser(layout, limits).Choose();
}

}  // namespace fg
