#include "parsers/reports/massif.h"

#include <fmt/format.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/line_reader.h"
#include "model/units.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"

namespace fg {
namespace {

struct Snapshot {
  std::int64_t number = 0;
  std::int64_t time = 0;
  std::int64_t heap = 0;
  std::int64_t overhead = 0;
  std::int64_t stacks = 0;
  bool peak = false;
  std::uint64_t tree_line = 0;  ///< The line before the tree's first; zero if there is no tree.
  std::string tree;
};

Place ParsePlace(std::string_view text) {
  if (text.starts_with("in ") && Contains(text, "threshold")) {
    return {.name = "[below threshold]", .verbatim = true};
  }
  return ParseValgrindFrame(text);
}

/// Turns the tree, whose root is the allocator and whose children are callers, into stacks.
class TreeReader {
 public:
  TreeReader(const Input& input, const Detail& detail, ProfileBuilder& out)
      : input_(input),
        detail_(detail),
        out_(out),
        metric_(out.AddMetric({.name = "heap", .unit = "bytes"})) {}

  void Read(const Snapshot& snapshot) {
    at_.line = snapshot.tree_line;
    for (std::string_view rest = snapshot.tree; !rest.empty();) {
      ++at_.line;
      const std::string_view line = Trim(TakeLine(rest));
      if (!line.empty()) ReadNode(line);
    }
    if (!open_.empty()) Skip("the tree stops short; the file may have been cut");
    while (!open_.empty()) Close();
  }

 private:
  struct Node {
    std::int64_t unread_children = 0;
    std::int64_t own_bytes = 0;  ///< Those that no caller was listed for.
  };

  /// Reads "n2: 72704 0x4004A1D: call_init (dl-init.c:74)".
  void ReadNode(const std::string_view line) {
    std::string_view text = line.substr(1);
    const std::optional<std::int64_t> children = ParseInteger(TakeUntil(text, ':'));
    const std::optional<std::int64_t> bytes = ParseInteger(TakeWord(text));
    if (!line.starts_with('n') || children.value_or(-1) < 0 || bytes.value_or(-1) < 0) {
      throw ParseError(
          input_.name(), at_,
          fmt::format("expected a node, as in `n1: 512 0x4005D6: main (app.c:9)`, not {}",
                      Excerpt(line)));
    }
    if (!open_.empty()) {
      --open_.back().unread_children;
      open_.back().own_bytes = CheckedSubtract(open_.back().own_bytes, *bytes);
      PushFrame(frames_, AddPlace(ParsePlace(TrimLeft(text)), detail_, out_));
    }
    open_.push_back({*children, *bytes});
    while (!open_.empty() && open_.back().unread_children == 0) Close();
  }

  void Close() {
    const std::int64_t bytes = open_.back().own_bytes;
    if (bytes < 0) Skip("a node has fewer bytes than its callers");
    if (bytes > 0) {
      // An honest tree is indented by its depth, so its stacks hold no more frames than it has
      // bytes.
      stacked_frames_ += frames_.size();
      if (stacked_frames_ > input_.offset()) {
        throw ParseError(input_.name(), at_, "the tree is deeper than its indentation");
      }
      std::vector<FrameId> stack = frames_;
      out_.AddSample({.stack = TakeLeafFirstStack(stack, out_), .metric = metric_, .value = bytes});
    }
    open_.pop_back();
    if (!frames_.empty()) frames_.pop_back();
  }

  void Skip(std::string_view problem) { out_.Skip({input_.name(), at_, problem}); }

  const Input& input_;
  Detail detail_;
  ProfileBuilder& out_;
  MetricId metric_;
  Position at_;
  std::vector<Node> open_;
  std::vector<FrameId> frames_;  ///< One for each open node but the root.
  std::uint64_t stacked_frames_ = 0;
};

/// Keeps the snapshot that was asked for, out of all that stream by.
class SnapshotChooser {
 public:
  explicit SnapshotChooser(const std::string& wanted)
      : number_(ParseInteger(wanted)), last_(wanted == "last") {
    if (!number_ && !last_ && !wanted.empty() && wanted != "peak") {
      throw UsageError(
          fmt::format("--snapshot takes a number, peak or last, not {}", Excerpt(wanted)));
    }
  }

  /// Whether the tree of `snapshot`, which comes next, should be kept in place of the one so far.
  bool Prefers(const Snapshot& snapshot) {
    constexpr std::size_t kMostListed = 40;
    if (detailed_.size() < kMostListed) detailed_.push_back(std::to_string(snapshot.number));
    if (number_) return snapshot.number == *number_;
    return last_ || snapshot.peak || !chosen || (!chosen->peak && snapshot.heap > chosen->heap);
  }

  std::string WhyNone() const {
    if (detailed_.empty()) {
      return "this massif profile is empty: no snapshot has a tree, as when nothing is allocated";
    }
    return fmt::format(
        "there is no snapshot {} with a tree; choose one of {}, or record with "
        "--detailed-freq=1",
        number_.value_or(0), Join(detailed_, ", "));
  }

  std::string_view Describe() const {
    if (chosen->peak) return ", the peak";
    return number_ || last_ ? "" : ", the largest with a tree, as none is marked as the peak";
  }

  std::optional<Snapshot> chosen;

 private:
  std::optional<std::int64_t> number_;
  bool last_;
  std::vector<std::string> detailed_;
};

/// `scale` turns the file's unit of time into nanoseconds.
void AddReadings(const Snapshot& snapshot, std::int64_t scale, Activity& activity) {
  const auto add = [&](const char* name, std::int64_t bytes) {
    activity.counters.push_back({.counter = name,
                                 .unit = "bytes",
                                 .time = CheckedMultiply(snapshot.time, scale),
                                 .value = bytes});
  };
  add("heap", snapshot.heap);
  add("heap overhead", snapshot.overhead);
  if (snapshot.stacks != 0) add("stacks", snapshot.stacks);
}

void ReadSnapshots(Input& input, const Detail& detail, SnapshotChooser& chooser,
                   ProfileBuilder& out) {
  LineReader lines(input);
  Snapshot current;
  bool keeping = false;
  std::int64_t time_scale = 1;  // An instruction or a byte, which have no length, counts as 1 ns.
  for (std::string_view line; lines.Next(line);) {
    line = Trim(line);
    const auto read = [&](std::string_view key, std::int64_t& field) {
      if (ConsumePrefix(line, key)) field = ParseInteger(line).value_or(0);
    };
    if (line.starts_with('#') || line.starts_with("snapshot=")) keeping = false;
    if (detail.timeline && line.starts_with("heap_tree="))
      AddReadings(current, time_scale, out.activity());
    if (keeping) {
      chooser.chosen->tree.append(line).push_back('\n');
    } else if (line == "heap_tree=peak" || line == "heap_tree=detailed") {
      current.peak = line.ends_with("peak");
      current.tree_line = lines.position().line;
      keeping = chooser.Prefers(current);
      if (keeping) chooser.chosen = current;
    } else if (ConsumePrefix(line, "cmd: ")) {
      out.info().command = line;
    } else if (line == "time_unit: ms") {
      time_scale = 1'000'000;
    } else {
      read("snapshot=", current.number);
      read("time=", current.time);
      read("mem_heap_B=", current.heap);
      read("mem_heap_extra_B=", current.overhead);
      read("mem_stacks_B=", current.stacks);
    }
  }
}

}  // namespace

Confidence SniffMassif(std::string_view head) {
  const bool fits =
      HasLine(head, "=", [](auto line) { return TrimLeft(line).starts_with("mem_heap_B="); });
  return fits ? Confidence::kCertain : Confidence::kNo;
}

void ParseMassif(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  SnapshotChooser chooser(options.snapshot);
  ReadSnapshots(input, options.detail, chooser, out);
  if (!chooser.chosen) throw Error(chooser.WhyNone());
  const Snapshot& snapshot = *chooser.chosen;
  TreeReader(input, options.detail, out).Read(snapshot);

  const Metric bytes{.unit = "bytes"};
  std::string note = fmt::format(
      "{}: read snapshot {}{}. Not in its tree: {} of the allocator's overhead", input.name(),
      snapshot.number, chooser.Describe(), FormatValue(snapshot.overhead, bytes));
  if (snapshot.stacks > 0)
    note += fmt::format(", {} of stacks", FormatValue(snapshot.stacks, bytes));
  out.Report(DiagnosticCode::kPartNotShown, std::move(note), 1, {.line = snapshot.tree_line});
}

}  // namespace fg
