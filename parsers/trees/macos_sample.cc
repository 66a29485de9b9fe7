#include "parsers/trees/macos_sample.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/line_reader.h"
#include "parsers/common/numbers.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"

namespace fg {
namespace {

/// A line of a tree, such as "+ ! 12 main  (in app) + 4  [0x1000]".
struct CountedLine {
  std::size_t column = 0;  ///< Of the count.
  std::int64_t count = 0;
  bool in_kernel = false;  ///< spindump puts a star before the count.
  std::string_view text;
};

std::optional<CountedLine> SplitCountedLine(std::string_view line) {
  const std::size_t column = line.find_first_not_of(" \t+!:|*");
  if (column == std::string_view::npos) return std::nullopt;
  std::string_view text = line.substr(column);
  const std::int64_t count = ParseInteger(TakeWord(text)).value_or(-1);
  if (count < 0 || Trim(text).empty()) return std::nullopt;
  return CountedLine{column, count, column > 0 && line[column - 1] == '*', Trim(text)};
}

/// Removes and returns what follows the last `separator`; empty if there is none.
std::string_view TakeAfterLast(std::string_view& text, std::string_view separator) {
  const std::size_t at = text.rfind(separator);
  if (at == std::string_view::npos) return {};
  const std::string_view tail = text.substr(at + separator.size());
  text = TrimRight(text.substr(0, at));
  return tail;
}

/// "main  (in app) + 910  [0x1000017be]  main.cpp:353".
Place SampleFrame(std::string_view text) {
  Place place{.file_of_line_only = true};
  std::string_view source = TakeAfterLast(text, " [0x");
  TakeUntil(source, ']');
  SetSourceLine(Trim(source), place);
  std::string_view module = TakeAfterLast(text, " (in ");
  TakeAfterLast(module, ")");
  if (module != "<unknown binary>") place.module = module;
  if (text != "???" && !text.starts_with("0x")) place.name = text;
  return place;
}

/// "main + 64 (main.c:12,3 in app + 16448) [0x100004040] (running)".
Place SpindumpFrame(std::string_view text) {
  Place place{.file_of_line_only = true};
  TakeAfterLast(text, " [0x");
  // A module's name may hold parentheses, as in "Helper (GPU)".
  std::size_t open = text.size();
  for (int depth = 0; text.ends_with(')') && open > 0;) {
    --open;
    depth += text[open] == ')' ? 1 : text[open] == '(' ? -1 : 0;
    if (depth == 0) break;
  }
  if (open > 0 && open < text.size() && text[open - 1] == ' ') {
    std::string_view inside = text.substr(open + 1, text.size() - open - 2);
    text = TrimRight(text.substr(0, open));
    TakeAfterLast(inside, " + ");
    std::string_view source = inside;
    const std::string_view module = TakeAfterLast(source, " in ");
    place.module = SetSourceLine(TakeUntil(source, ','), place) ? module : inside;
  }
  if (std::string_view name = text; IsDigits(TakeAfterLast(name, " + "))) text = name;
  if (!text.starts_with("???")) place.name = text;
  return place;
}

bool IsSampleHeading(std::string_view line) {
  return TrimLeft(line).starts_with("Analysis of sampling ") && Contains(line, " every ");
}

bool IsSampleThread(std::string_view line) {
  const std::optional<CountedLine> counted = SplitCountedLine(line);
  return counted && counted->text.starts_with("Thread_");
}

bool IsSpindumpSteps(std::string_view line) {
  return TakeWord(line) == "Steps:" && Contains(line, "sampling interval)");
}

/// A queue whose work moved between threads is listed as one, with several ids or none.
bool IsSpindumpThread(std::string_view line) {
  if (TakeWord(line) != "Thread") return false;
  const std::string_view id = TakeWord(line);
  return (id == "<multiple>" || id.starts_with("0x")) &&
         (Contains(line, " sample") || Contains(line, " priority "));
}

/// Heads a process in a report of excess use of a resource, which has one tree for all threads.
constexpr std::string_view kPowerstats = "Powerstats for:";

bool IsPowerstats(std::string_view line) { return TrimLeft(line).starts_with(kPowerstats); }

/// The text between `opening` and the next quote.
std::string_view QuotedAfter(std::string_view text, std::string_view opening) {
  const std::size_t at = text.find(opening);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + opening.size());
  return TakeUntil(text, '"');
}

class MacosSampleReader {
 public:
  MacosSampleReader(Input& input, const Detail& detail, ProfileBuilder& out)
      : lines_(input), detail_(detail), out_(out) {}

  void Run() {
    for (std::string_view line; lines_.Next(line);) {
      if (!Trim(line).empty() && !ReadOutsideTree(Trim(line)) && in_tree_) ReadTreeLine(line);
    }
    if (in_tree_) {
      out_.Report(DiagnosticCode::kTruncatedInput,
                  "the report ends inside its call graph, so threads and callees may be missing");
    }
    AddSamples();
  }

 private:
  static constexpr std::size_t kNoRow = SIZE_MAX;
  static constexpr std::string_view kTruncated = "<truncated backtrace>";

  /// A thread, if it has no parent, or else a frame.
  struct Row {
    std::size_t parent = kNoRow;
    ThreadId thread = kNoThread;
    std::uint32_t text = 0;  ///< Its place in `texts_`.
    std::int64_t self = 0;
    bool in_kernel = false;
    bool cut = false;
  };

  struct OpenRow {
    std::size_t column = 0;
    std::size_t row = 0;
  };

  bool ReadOutsideTree(std::string_view line) {
    if (IsSampleHeading(line)) {
      std::string_view every = TakeAfterLast(line, " every ");
      const std::string_view number = TakeWord(every);
      SetInterval(number, Contains(every, "micro") ? "us" : Contains(every, "milli") ? "ms" : "s");
      ConsumePrefix(line, "Analysis of sampling ");
      SetProcess(line, " (pid ", ')');
    } else if (IsSpindumpSteps(line)) {
      is_spindump_ = true;
      std::string_view rest = TakeAfterLast(line, "(");
      const std::string_view word = TakeWord(rest);
      const std::size_t unit = word.find_last_of("0123456789") + 1;
      SetInterval(word.substr(0, unit), word.substr(unit));
    } else if (ConsumePrefix(line, "Command:")) {
      if (out_.info().command.empty()) out_.info().command = Trim(line);
    } else if (ConsumePrefix(line, "Event:")) {
      is_of_cpu_use_ = Trim(line).starts_with("cpu usage");
    } else if (ConsumePrefix(line, "Process:")) {
      SetProcess(Trim(line), " [", ']');
    } else if (ConsumePrefix(line, kPowerstats)) {
      is_spindump_ = is_powerstats_ = true;
      SetProcess(Trim(line), " [", ']');
      in_tree_ = true;
      OpenThread(std::nullopt, {}, {}, {});
    } else if (line == "Call graph:") {
      in_tree_ = true;
      open_.clear();
    } else if (IsSpindumpThread(line)) {
      in_tree_ = is_spindump_ = true;
      const std::string_view name = QuotedAfter(line, "Thread name \"");
      const std::string_view queue = QuotedAfter(line, "DispatchQueue \"");
      TakeWord(line);
      OpenThread(std::optional<std::int64_t>(ParseHex(TakeWord(line))), name, queue, {});
    } else if (line.starts_with("Total number in stack") || line.starts_with("Sort by top of") ||
               line.starts_with("Binary Images")) {
      in_tree_ = false;
    } else if (!in_tree_ && (line.starts_with("0x") || line.starts_with("*0x"))) {
      TakeUntil(line, '>');  // The path follows the UUID, and perhaps the name of a segment.
      const std::string_view path = line.substr(std::min(line.find('/'), line.size()));
      if (!path.empty()) paths_.try_emplace(std::string(Basename(path)), path);
    } else {
      return false;
    }
    return true;
  }

  void SetInterval(std::string_view number, std::string_view unit) {
    const std::optional<int> decimals = DecimalsToNanoseconds(unit);
    const std::int64_t interval = decimals ? ParseDecimal(number, *decimals).value_or(0) : 0;
    intervals_differ_ |= interval_ != 0 && interval != interval_;
    interval_ = interval;
  }

  void SetProcess(std::string_view text, std::string_view opening, char closing) {
    std::string_view pid = TakeAfterLast(text, opening);
    process_ = {.name = std::string(text), .pid = ParseInteger(TakeUntil(pid, closing))};
    if (out_.info().command.empty() && !is_spindump_) out_.info().command = text;
    in_tree_ = false;
  }

  void OpenThread(std::optional<std::int64_t> tid, std::string_view name, std::string_view queue,
                  const CountedLine& line) {
    Thread thread = process_;
    thread.tid = tid;
    // A spindump has many processes, and its pictures part them by name.
    if (!name.empty() && !is_spindump_) thread.name = name;
    if (!queue.empty()) thread.labels.emplace_back("queue", queue);
    if (!name.empty() && is_spindump_) thread.labels.emplace_back("thread", name);
    open_ = {{line.column, rows_.size()}};
    rows_.push_back({.thread = out_.AddThread(thread), .self = line.count});
  }

  /// "Thread_15: Worker   DispatchQueue_1: com.apple.main-thread  (serial)".
  void ReadThread(const CountedLine& line) {
    std::string_view text = line.text;
    std::string_view queue = TakeAfterLast(text, " DispatchQueue_");
    TakeUntil(queue, ':');
    TakeAfterLast(queue, " (");
    ConsumePrefix(text, "Thread_");
    const std::optional<std::int64_t> tid = ParseInteger(TakeUntil(text, ':'));
    OpenThread(tid, Trim(text), Trim(queue), line);
  }

  void ReadTreeLine(std::string_view text) {
    const std::optional<CountedLine> line = SplitCountedLine(text);
    // spindump notes states between angle brackets. Under a frame, they share out its own samples.
    if (is_spindump_ && (line ? line->text : TrimLeft(text)).starts_with('<') &&
        (!line || (line->text.ends_with('>') && line->text != kTruncated))) {
      return;
    }
    const bool is_process_field = is_powerstats_ && open_.size() == 1 && Contains(text, ":");
    if (!line && is_process_field) return;
    const bool is_outermost = line && (open_.empty() || line->column <= open_.front().column);
    if (is_outermost && line->text.starts_with("Thread_")) return ReadThread(*line);
    if (!line || open_.empty() || (is_outermost && !is_spindump_)) {
      return out_.Skip(
          lines_.ErrorHere(fmt::format("{} is no frame of a thread", Excerpt(Trim(text)))));
    }
    while (open_.size() > 1 && open_.back().column >= line->column) open_.pop_back();
    CheckStackDepth(open_.size());
    Row& parent = rows_[open_.back().row];
    std::int64_t count = line->count;
    if (!is_spindump_ || open_.size() > 1) {
      if (count > parent.self) {
        out_.Report(DiagnosticCode::kRepairedRecord,
                    "some callees have more samples than their callers, and were cut to fit", 1,
                    lines_.position());
      }
      count = std::min(count, parent.self);
      parent.self -= count;
    }
    const auto [known, added] =
        numbers_.try_emplace(std::string(line->text), static_cast<std::uint32_t>(texts_.size()));
    if (added) texts_.emplace_back(line->text);
    const Row row{.parent = open_.back().row,
                  .thread = parent.thread,
                  .text = known->second,
                  .self = count,
                  .in_kernel = line->in_kernel,
                  .cut = parent.cut || line->text == kTruncated};
    open_.push_back({line->column, rows_.size()});
    rows_.push_back(row);
  }

  FrameId FrameOf(const Row& row) {
    Place place = (is_spindump_ ? SpindumpFrame : SampleFrame)(texts_[row.text]);
    if (const auto path = paths_.find(std::string(place.module)); path != paths_.end()) {
      place.module = path->second;
    }
    if (!place.module.empty() && (row.in_kernel || place.module.starts_with("/usr/lib/"))) {
      out_.AddModule({.path = std::string(place.module),
                      .kind = row.in_kernel ? ModuleKind::kKernel : ModuleKind::kLibrary});
    }
    // The number that LLVM gives a local function changes with each build.
    TakeAfterLast(place.name, " (.llvm.");
    // Objective-C's "-[View(Category) draw]" has no argument list.
    place.verbatim = place.name.starts_with("-[") || place.name.starts_with("+[");
    return AddPlace(place, detail_, out_);
  }

  /// Waits for the end, because the modules' paths come last.
  void AddSamples() {
    const auto count_of = [&](std::string name, MetricKind kind) {
      return out_.AddMetric(
          {.name = std::move(name), .unit = "samples", .sampled = true, .kind = kind});
    };
    const MetricKind of_resource = is_of_cpu_use_ ? MetricKind::kCpu : MetricKind::kCount;
    const MetricId samples = count_of("samples", is_powerstats_ ? of_resource : MetricKind::kWall);
    const bool is_timed = interval_ > 0 && !intervals_differ_;
    const MetricId time = !is_timed ? samples
                                    : out_.AddMetric({.name = "wall-clock",
                                                      .unit = "nanoseconds",
                                                      .sampled = true,
                                                      .period = interval_});
    out_.info().thread_roots = is_spindump_;
    std::vector<std::optional<FrameId>> frames(texts_.size());
    std::vector<StackId> stacks;
    for (const Row& row : rows_) {
      StackId stack = kRootStack;
      const std::string_view text = row.parent != kNoRow ? texts_[row.text] : std::string_view();
      if (!text.empty() && text != kTruncated) {
        if (!frames[row.text]) frames[row.text] = FrameOf(row);
        stack = out_.AddStack(stacks[row.parent], *frames[row.text]);
      }
      stacks.push_back(stack);
      if (row.self == 0) continue;
      const auto add = [&](MetricId metric, std::int64_t value) {
        out_.AddSample({stack, row.thread, metric, row.cut, value, row.self});
      };
      add(samples, row.self);
      if (is_timed) add(time, CheckedMultiply(row.self, interval_));
      if (Contains(text, "] (running")) add(count_of("cpu", MetricKind::kCpu), row.self);
    }
  }

  LineReader lines_;
  Detail detail_;
  ProfileBuilder& out_;
  bool in_tree_ = false;
  bool is_spindump_ = false;
  bool is_powerstats_ = false;
  bool is_of_cpu_use_ = false;
  std::int64_t interval_ = 0;      ///< In nanoseconds.
  bool intervals_differ_ = false;  ///< Between the reports in one file.
  Thread process_;
  std::vector<Row> rows_;
  std::vector<OpenRow> open_;
  std::vector<std::string> texts_;
  absl::flat_hash_map<std::string, std::uint32_t> numbers_;
  absl::flat_hash_map<std::string, std::string> paths_;  ///< By their base names.
};

}  // namespace

Confidence SniffMacosSample(std::string_view head) {
  const auto is_tree_heading = [](std::string_view line) { return Trim(line) == "Call graph:"; };
  const bool fits =
      HasLine(head, "Analysis of sampling ", IsSampleHeading) ||
      (HasLine(head, "Call graph:", is_tree_heading) && HasLine(head, "Thread_", IsSampleThread)) ||
      HasLine(head, "Steps:", IsSpindumpSteps) || HasLine(head, kPowerstats, IsPowerstats);
  if (fits) return Confidence::kCertain;
  return HasLine(head, "Thread 0x", IsSpindumpThread) ? Confidence::kLikely : Confidence::kNo;
}

void ParseMacosSample(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  MacosSampleReader(input, options.detail, out).Run();
}

}  // namespace fg
