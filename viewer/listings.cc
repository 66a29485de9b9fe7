#include "viewer/listings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.h"
#include "emitters/listing/annotate.h"
#include "emitters/listing/assembly.h"
#include "model/units.h"

namespace fg::viewer {
namespace {

/// A comparison's functions may lie in another folder than those of any one run.
Table<FunctionId, bool> FindListed(const Profile& profile, const FunctionName& function) {
  Table<FunctionId, bool> chosen(profile.functions.size());
  const std::optional<FunctionId> exact = function.In(profile);
  for (const FunctionId id : chosen.ids()) {
    chosen[id] = exact ? id == *exact : profile.functions[id].name == function.name;
  }
  return chosen;
}

class ListingRows {
 public:
  explicit ListingRows(const View& view) : metric_(view.profile->metrics[view.metric]) {}

  void Heading(std::string text, std::int64_t total) {
    rows_.push_back(Sheet::Text(std::move(text), Tone::kStrong));
    total_ = total;
  }

  void Aside(std::string position, std::string text) {
    rows_.push_back({{"", "", "", std::move(position), std::move(text)}, Tone::kFaint});
  }

  void Add(PlaceCost cost, std::string position, std::string text) {
    cost.total = std::min(cost.total, total_);
    const auto share = [&](std::int64_t part) {
      return part == 0 ? "" : FormatPercent(part, total_);
    };
    rows_.push_back({.cells = {share(cost.self), share(cost.total),
                               cost.total == 0 ? "" : FormatValue(cost.total, metric_),
                               std::move(position), std::move(text)},
                     .tone = HeatOf(Percent(cost.total, total_) / 100),
                     .cost = static_cast<double>(cost.total)});
  }

  Sheet Finish(const char* position, const char* text) && {
    const auto start = std::ranges::max_element(rows_, {}, &Sheet::Row::cost) - rows_.begin();
    // The first rows seldom have a cost, and the columns must not come and go.
    for (Sheet::Row& row : rows_) {
      for (std::size_t i = 0; i < 3 && row.cells.size() > 1; ++i) {
        row.cells[i] = fmt::format("{:>{}}", row.cells[i], i < 2 ? 6 : 8);
      }
    }
    Sheet sheet = Sheet::Of({{"Self"},
                             {"Total"},
                             {"", Sheet::Content::kNumber, 100},
                             {position},
                             {text, Sheet::Content::kCode}},
                            std::move(rows_), static_cast<int>(start));
    sheet.note = "shares of the function";
    return sheet;
  }

 private:
  const Metric& metric_;
  std::int64_t total_ = 0;
  std::vector<Sheet::Row> rows_;
};

}  // namespace

Sheet SourceSheet(const View& view, const FunctionName& function, const ListingOptions& options) {
  const Table<FunctionId, bool> chosen = FindListed(*view.profile, function);
  const std::vector<AnnotatedFunction> found =
      AnnotateSource(view, options, [&](FunctionId id) { return chosen[id]; });
  if (found.empty()) throw Error("no source: that function has no samples here");
  const AnnotatedFunction& annotated = found.front();
  if (annotated.files.empty()) {
    throw Error("no source: " + (annotated.problem.empty()
                                     ? "the profile has no lines for it; build with -g"
                                     : annotated.problem));
  }
  ListingRows rows(view);
  for (const AnnotatedFile& file : annotated.files) {
    rows.Heading(file.path, annotated.total);
    if (!file.problem.empty()) rows.Aside("", "(" + file.problem + ")");
    for (std::size_t i = 0; i < file.lines.size(); ++i) {
      const AnnotatedLine& line = file.lines[i];
      if (i != 0 && line.number != file.lines[i - 1].number + 1) rows.Aside("…", "");
      rows.Add({line.self, line.total}, std::to_string(line.number), line.text);
    }
  }
  if (const std::int64_t rest = annotated.self_without_line; rest != 0) {
    rows.Add({rest, rest}, "?", "(on no known line)");
  }
  return std::move(rows).Finish("Line", "Source");
}

Sheet AssemblySheet(const View& view, const FunctionName& function, const ListingOptions& options) {
  ListingRows rows(view);
  const Assembly assembly = AnnotateAssembly(view, options, FindListed(*view.profile, function));
  for (const AnnotatedRoutine& routine : assembly.routines) {
    rows.Heading(routine.symbol, routine.cost.total);
    for (const AnnotatedInstruction& instruction : routine.instructions) {
      if (!instruction.source.empty()) rows.Aside("", instruction.source);
      rows.Add(instruction.cost, fmt::format("{:x}", instruction.address), "  " + instruction.text);
    }
  }
  return std::move(rows).Finish("Address", "Instruction");
}

}  // namespace fg::viewer
