#include "parsers/trees/etrace.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/line_reader.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/trees/etrace_raw.h"

namespace fg {
namespace {

constexpr std::string_view kEtraceArrow = "\\--";

/// "|   |   f", "|   \-- f" or " \t\--f", and perhaps " (total: 5 times)".
struct EtraceLine {
  std::size_t column = 0;  ///< Of the name.
  bool has_bars = false;
  bool has_arrow = false;
  std::string_view name;
  std::int64_t total = 0;  ///< Zero if it states none.
};

std::optional<EtraceLine> SplitEtraceLine(std::string_view text) {
  text = TrimRight(text);
  std::string_view name = text.substr(std::min(text.find_first_not_of(" \t|"), text.size()));
  EtraceLine line{.has_bars = TrimLeft(text).starts_with('|')};
  line.has_arrow = ConsumePrefix(name, kEtraceArrow);
  name = TrimLeft(name);
  line.column = text.size() - name.size();
  if (const std::size_t at = name.rfind(" (total: "); at != std::string_view::npos) {
    std::string_view total = name.substr(at + 9);
    line.total = ConsumeSuffix(total, " times)") ? ParseInteger(total).value_or(0) : 0;
    if (line.total <= 0) return std::nullopt;
    name = TrimRight(name.substr(0, at));
  }
  const auto is_in_symbol = [](char c) {
    return IsLetter(c) || IsDigit(c) || Contains("_.$@?", std::string_view(&c, 1));
  };
  // c++filt may have been run over the tree.
  const bool is_demangled = (line.has_bars || line.has_arrow) && Contains(name, "(") &&
                            (name.ends_with(')') || name.ends_with(" const"));
  if (name.empty() || IsDigit(name.front())) return std::nullopt;
  if (!is_demangled && !std::ranges::all_of(name, is_in_symbol)) return std::nullopt;
  line.name = name;
  return line;
}

bool HasEtraceArrow(std::string_view text) {
  const std::optional<EtraceLine> line = SplitEtraceLine(text);
  return line && line->has_arrow;
}

class EtraceTreeReader {
 public:
  EtraceTreeReader(Input& input, MetricId calls, ProfileBuilder& out)
      : has_arrows_(HasLine(input.Peek(kSniffBytes), kEtraceArrow, HasEtraceArrow)),
        lines_(input),
        calls_(calls),
        out_(out) {}

  void Run() {
    for (std::string_view text; lines_.Next(text);) {
      const std::optional<EtraceLine> line = SplitEtraceLine(text);
      if (line && line->has_arrow == has_arrows_) {
        Add(*line);
      } else if (!open_.empty() && !Trim(text).empty()) {
        out_.Skip(lines_.ErrorHere(fmt::format("{} is no call", Excerpt(Trim(text)))));
      }
    }
    CountRepeats();
  }

 private:
  struct OpenCall {
    std::size_t column = 0;
    StackId stack{};
  };

  /// etrace prints the first two of a row of calls to one function, and then their total.
  void Add(const EtraceLine& line) {
    UnfoldRecursion(line.column);
    CountRepeats();
    const FrameId frame =
        AddPlace({.name = line.name.starts_with("??") ? "" : line.name}, {}, out_);
    const std::int64_t printed = !open_.empty() && frame == last_ ? 2 : 1;
    while (!open_.empty() && open_.back().column >= line.column) open_.pop_back();
    last_ = frame;
    Enter(line.column);
    repeats_ = std::max<std::int64_t>(line.total - printed, 0);
  }

  /// The calls of a row may be recursive, which shows only if a deeper one follows.
  void UnfoldRecursion(std::size_t column) {
    if (open_.size() < 2) return;
    const std::size_t step = open_.back().column - open_[open_.size() - 2].column;
    for (; repeats_ > 0 && open_.back().column + 2 * step <= column; --repeats_) {
      Enter(open_.back().column + step);
    }
  }

  void Enter(std::size_t column) {
    open_.push_back(
        {column, out_.AddStack(open_.empty() ? kRootStack : open_.back().stack, last_)});
    CheckStackDepth(open_.size());
    out_.AddSample({.stack = open_.back().stack, .metric = calls_, .value = 1});
  }

  void CountRepeats() {
    if (repeats_ > 0) {
      out_.AddSample({.stack = open_.back().stack, .metric = calls_, .value = repeats_});
    }
    repeats_ = 0;
  }

  bool has_arrows_;
  LineReader lines_;
  MetricId calls_;
  ProfileBuilder& out_;
  std::vector<OpenCall> open_;
  FrameId last_{};
  std::int64_t repeats_ = 0;  ///< Calls of `last_` that are yet to be counted.
};

}  // namespace

Confidence SniffEtrace(std::string_view head) {
  if (IsRawEtrace(head)) return Confidence::kLikely;
  constexpr int kLinesToJudge = 100;
  constexpr int kBannerLines = 5;
  int nested = 0;
  int roots = 0;
  int others = 0;
  while (!head.empty() && nested + roots + others < kLinesToJudge) {
    const std::string_view text = TakeLine(head);
    if (Trim(text).empty()) continue;
    const std::optional<EtraceLine> line = SplitEtraceLine(text);
    ++(!line ? others : line->has_bars || line->has_arrow ? nested : roots);
  }
  const bool fits = nested > 0 && nested >= others && others <= kBannerLines + nested / 4;
  return fits ? Confidence::kLikely : Confidence::kNo;
}

void ParseEtrace(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  const MetricId calls = out.AddMetric({.name = "calls", .unit = "calls"});
  if (IsRawEtrace(input.Peek(kSniffBytes))) {
    ReadRawEtrace(input, options, calls, out);
  } else {
    EtraceTreeReader(input, calls, out).Run();
  }
}

}  // namespace fg
