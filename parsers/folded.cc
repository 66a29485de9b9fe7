#include "parsers/folded.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/chunk_pipeline.h"
#include "base/text.h"
#include "model/schemas/two_columns.h"
#include "parsers/folded_prose.h"
#include "parsers/folded_stacks.h"

namespace fg {
namespace {

/// Finer weights are rounded; more decimals would leave too few of the 64 bits for the sum.
constexpr int kMostDecimals = 9;
/// Half of what 64 bits hold, which leaves room for rounding.
constexpr double kLargestSum = 0x1p62;

struct Weight {
  std::int64_t value = 0;
  int decimals = 0;
};

/// Reads a number with the fewest decimals that hold it. A difference of profiles has negative
/// ones.
std::optional<Weight> ParseWeight(std::string_view text) {
  const std::string_view size = text.substr(text.starts_with('-') ? 1 : 0);
  if (size.empty() || (!IsDigit(size.front()) && size.front() != '.')) return std::nullopt;
  if (const auto whole = ParseInteger(text)) return Weight{*whole, 0};
  for (int decimals = kMostDecimals; decimals >= 0; --decimals) {
    if (const auto value = ParseFixed(text, decimals)) {
      Weight weight{*value, decimals};
      for (; weight.decimals > 0 && weight.value % 10 == 0; --weight.decimals) weight.value /= 10;
      return weight;
    }
  }
  return std::nullopt;
}

/// `weight` in units of 10^-decimals, rounded to the nearest.
std::int64_t WithDecimals(Weight weight, int decimals) {
  if (weight.decimals <= decimals)
    return ScaleByPowerOfTen(weight.value, decimals - weight.decimals);
  const std::int64_t divisor = ScaleByPowerOfTen(1, weight.decimals - decimals);
  return weight.value / divisor + 2 * (weight.value % divisor) / divisor;
}

struct FoldedLine {
  std::string_view stack;
  Weight weight;
};

std::optional<FoldedLine> SplitLine(std::string_view line) {
  const std::optional<Weight> weight = ParseWeight(TakeLastWord(line));
  if (!weight || line.empty()) return std::nullopt;
  return FoldedLine{Trim(line), *weight};
}

/// The stack and weight of the first column, if `line` may have two.
std::optional<FoldedLine> FirstColumnOf(const FoldedLine& line) {
  // Most stacks have no space, and are not to be searched for one.
  const auto may_be_in_number = [](char c) {
    return IsDigit(c) || c == '.' || c == 'e' || c == 'E' || c == '+' || c == '-';
  };
  const auto before = std::find_if_not(line.stack.rbegin(), line.stack.rend(), may_be_in_number);
  if (before == line.stack.rend() || !IsSpace(*before)) return std::nullopt;
  const std::optional<FoldedLine> first = SplitLine(line.stack);
  return first && !first->stack.empty() && !first->stack.ends_with(';') ? first : std::nullopt;
}

bool IsComment(std::string_view line) { return line.starts_with('#') && !Contains(line, ";"); }

class FoldedReader {
 public:
  FoldedReader(Detail detail, ProfileBuilder& out) : detail_(detail), out_(out) {}

  /// Takes a line that has a FirstColumnOf.
  void AddAmbiguous(const FoldedLine& line) {
    if (!two_columns_) return AddStack(stacks_.Add(line.stack, out_), line.weight, weights_);
    const FoldedLine before = *FirstColumnOf(line);
    held_.push_back({std::string(line.stack), before.stack.size(), before.weight, line.weight});
  }

  /// Takes any other, whose stack is the next of `stacks`.
  void Add(Weight weight, FoldedStacks& stacks) {
    if (std::exchange(two_columns_, false)) {
      for (const HeldLine& held : std::exchange(held_, {}))
        AddStack(stacks_.Add(held.text, out_), held.weight, weights_);
    }
    AddStack(stacks.InternNext(out_), weight, weights_);
  }

  void Finish(std::string_view name) {
    Column before{.name = kBeforeMetric};
    for (const HeldLine& held : held_) {
      const std::string_view text = std::string_view(held.text).substr(0, held.stack_size);
      const StackId stack = stacks_.Add(text, out_);
      AddStack(stack, held.weight, weights_);
      AddStack(stack, held.before, before);
    }
    AddFractions(weights_, name);
    AddFractions(before, name);
  }

 private:
  /// A line with two numbers, kept until it is known whether the first is part of a name.
  struct HeldLine {
    std::string text;
    std::size_t stack_size;
    Weight before;
    Weight weight;
  };

  struct Column {
    std::string_view name;
    std::optional<MetricId> metric;
    int decimals = 0;
    double sum = 0;
    /// The weights from the first fraction on. Only the sum tells how many decimals fit.
    std::vector<std::pair<StackId, Weight>> waiting;
  };

  void AddStack(StackId stack, Weight weight, Column& column) {
    if (!column.metric) DeclareMetric(column, 0);
    column.decimals = std::max(column.decimals, weight.decimals);
    column.sum += std::abs(static_cast<double>(weight.value)) /
                  static_cast<double>(ScaleByPowerOfTen(1, weight.decimals));
    if (column.decimals == 0) {
      AddSample({.stack = stack, .metric = *column.metric, .value = weight.value});
    } else {
      column.waiting.emplace_back(stack, weight);
    }
  }

  void AddFractions(Column& column, std::string_view name) {
    if (column.waiting.empty()) return;
    int decimals = column.decimals;
    while (decimals > 0 && column.sum * std::pow(10.0, decimals) > kLargestSum) --decimals;
    if (decimals < column.decimals) {
      out_.Report(
          DiagnosticCode::kRoundedValues,
          fmt::format("{}: weights are rounded to {} decimals, so that their sum fits in 64 bits",
                      name, decimals));
    }
    const MetricId metric = DeclareMetric(column, decimals);
    for (const auto& [stack, weight] : column.waiting) {
      AddSample({.stack = stack, .metric = metric, .value = WithDecimals(weight, decimals)});
    }
  }

  /// With more decimals than before, the builder scales the values that it has.
  MetricId DeclareMetric(Column& column, int decimals) {
    const MetricId metric =
        out_.AddMetric({.name = std::string(column.name), .unit = "count", .decimals = decimals});
    column.metric = metric;
    return metric;
  }

  void AddSample(const Sample& sample) {
    out_.AddSample(sample);
    // The lines have an order, though no times.
    if (detail_.timeline) out_.AddMoment({.sample = sample});
  }

  Detail detail_;
  ProfileBuilder& out_;
  Column weights_{.name = "weight"};
  bool two_columns_ = true;
  std::vector<HeldLine> held_;
  FoldedStacks stacks_;
};

class FoldedWorker : public ChunkWorker {
 public:
  FoldedWorker(std::string_view name, FoldedReader& reader, ProseFinder& prose, ProfileBuilder& out)
      : name_(name), reader_(reader), prose_(prose), out_(out) {}

  void Scan(std::string_view chunk) override {
    lines_.clear();
    stacks_.Clear();
    for (line_count_ = 0; !chunk.empty(); ++line_count_) {
      std::string_view text = TakeLine(chunk);
      ConsumePrefix(text, "\xEF\xBB\xBF");  // Files joined with cat keep their byte-order marks.
      if (Trim(text).empty() || IsComment(TrimLeft(text))) continue;
      Line& line = lines_.emplace_back(text, line_count_);
      if (!line.folded) continue;
      line.is_ambiguous = FirstColumnOf(*line.folded).has_value();
      if (!line.is_ambiguous) stacks_.Split(line.folded->stack);
    }
  }

  std::uint64_t Commit(std::uint64_t first_line) override {
    for (const auto& [text, index, folded, is_ambiguous] : lines_) {
      const Position at{.line = first_line + index};
      if (!folded) {
        out_.Skip(
            ParseError(name_, at,
                       fmt::format("expected a stack and a weight, as in `main;work 12`, not {}",
                                   Excerpt(text))));
        continue;
      }
      if (is_ambiguous) {
        reader_.AddAmbiguous(*folded);
      } else {
        reader_.Add(folded->weight, stacks_);
      }
      prose_.Add(text, folded->stack, at);
      if (std::string_view rest = text;
          folded->weight.value == 0 && ParseDouble(TakeLastWord(rest)).value_or(0) != 0) {
        out_.Report(DiagnosticCode::kRoundedValues,
                    fmt::format("{}: some weights are too small for {} decimals, and count as 0",
                                name_, kMostDecimals),
                    1, at);
      }
    }
    return line_count_;
  }

 private:
  struct Line {
    Line(std::string_view whole, std::uint64_t place)
        : text(whole), index(place), folded(SplitLine(whole)) {}

    std::string_view text;
    std::uint64_t index = 0;  ///< In the chunk.
    std::optional<FoldedLine> folded;
    bool is_ambiguous = false;
  };

  std::string_view name_;
  FoldedReader& reader_;
  ProseFinder& prose_;
  ProfileBuilder& out_;
  FoldedStacks stacks_;
  std::vector<Line> lines_;
  std::uint64_t line_count_ = 0;
};

}  // namespace

Confidence SniffFolded(std::string_view head) {
  const bool may_be_binary = Contains(head, std::string_view("\0", 1));
  if (head.size() == kSniffBytes) {
    const std::size_t end = head.rfind('\n');
    // One stack can be longer than the whole head.
    if (end == std::string_view::npos) {
      const bool is_markup = head.starts_with('{') || head.starts_with('<');
      return Contains(head, ";") && !is_markup && !may_be_binary ? Confidence::kPossible
                                                                 : Confidence::kNo;
    }
    head = head.substr(0, end);
  }
  constexpr int kLinesToJudge = 100;
  int stacks = 0;
  int single_frames = 0;
  int others = 0;
  while (!head.empty() && stacks + single_frames + others < kLinesToJudge) {
    const std::string_view line = Trim(TakeLine(head));
    if (line.empty() || IsComment(line)) continue;
    const std::optional<FoldedLine> folded = SplitLine(line);
    ++(!folded ? others : Contains(folded->stack, ";") ? stacks : single_frames);
  }
  if (may_be_binary) return stacks > 0 && others == 0 ? Confidence::kPossible : Confidence::kNo;
  if (stacks > 0 && stacks + single_frames > 4 * others) return Confidence::kLikely;
  const bool possible = stacks > 0 ? 2 * stacks >= others : single_frames > 4 * others;
  return possible ? Confidence::kPossible : Confidence::kNo;
}

void ParseFolded(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  FoldedReader reader(options.detail, out);
  ProseFinder prose;
  constexpr std::size_t kChunkBytes = std::size_t{256} << 10;  // Short lines grow twentyfold.
  const auto make_worker = [&] {
    return std::make_unique<FoldedWorker>(input.name(), reader, prose, out);
  };
  ProcessChunks(input, {.jobs = options.jobs,
                        .chunk_bytes = kChunkBytes,
                        .last_record_start = [](std::string_view lines) { return lines.size(); },
                        .make_worker = make_worker});
  reader.Finish(input.name());
  prose.Report(input.name(), out);
}

}  // namespace fg
