#include "emitters/listing/listing_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/filters/printed_names.h"
#include "base/errors.h"
#include "base/escape.h"
#include "base/pattern.h"
#include "base/text.h"
#include "emitters/listing/listing.h"
#include "fgkit/emitter.h"
#include "model/builder.h"
#include "model/names.h"
#include "model/names/familiar.h"
#include "model/units.h"

namespace fg {
namespace {

constexpr std::string_view kPlain;
constexpr std::string_view kBold = "\x1b[1m";
constexpr std::string_view kFaint = "\x1b[2m";
constexpr std::string_view kHot = "\x1b[1;31m";

std::string Cells(std::string_view self, std::string_view total, std::string_view position,
                  std::string_view text) {
  return fmt::format("{:>10} {:>10} {:>8}  {}", self, total, position, text);
}

[[noreturn]] void ThrowNoMatch(const Profile& profile, const std::string& pattern,
                               std::string_view flag) {
  std::vector<std::string_view> names;
  for (const Function& function : profile.functions) names.push_back(OwnName(function.name));
  const std::string_view closest = ClosestWord(pattern, names);
  throw Error(fmt::format("{}: no function with a cost matches {}; {}", flag, Excerpt(pattern),
                          closest.empty() || closest == pattern
                              ? "-t top lists them"
                              : fmt::format("did you mean {}?", Excerpt(closest))));
}

}  // namespace

void CheckListingExtension(std::string_view extension, std::string_view flag) {
  const Emitter* const usual = EmitterForFile(extension, BuiltInEmitters());
  if (usual != nullptr && usual->name != "top") {
    throw UsageError(fmt::format("{} writes text, not a {} file", flag, extension));
  }
}

Table<FunctionId, bool> ListedFunctions(const View& view, const EmitOptions& options,
                                        std::string_view flag) {
  constexpr std::size_t kCostliestFew = 10;
  CheckListingExtension(options.extension, flag);
  const Profile& profile = *view.profile;
  const std::string& text = options.listing.pattern;
  const FunctionSet printed = FunctionsPrintedAs(profile, text);
  const bool is_only_name = HasPatternSyntax(text) && !IsEmpty(printed);
  const Pattern pattern(is_only_name ? "" : text, flag);
  std::vector<FunctionCost> costs = CostsByFunction(view, [&](FunctionId id) -> bool {
    const Function& function = profile.functions[id];
    if (text.empty()) return !IsUnknownSymbol(function.name, profile.modules[function.module].path);
    if (printed[id] || is_only_name) return printed[id];
    // A script's function is known by its name, without the file that follows it.
    const std::string familiar = FamiliarName(profile, function).value_or(function.name);
    const std::size_t file = familiar.ends_with(')') ? familiar.rfind(" (") : std::string::npos;
    if ((file != std::string::npos || familiar != function.name) &&
        pattern.FoundIn(familiar.substr(0, file)))
      return true;
    if (function.language == Language::kPython && !Contains(text, ".py"))
      return pattern.FoundIn(familiar.substr(0, file));
    // Types in the arguments would match far more than the user means.
    return pattern.FoundIn(Contains(text, "\\(") || function.verbatim
                               ? function.name
                               : StyleName(function.name, NameStyle::kNoArguments));
  });
  std::erase_if(costs, [&](const FunctionCost& cost) {
    return Percent(cost.total, view.whole) < view.thresholds.node;
  });
  if (costs.empty()) ThrowNoMatch(profile, text, flag);
  const std::size_t most = view.node_count.value_or(text.empty() ? kCostliestFew : 0);
  if (most != 0 && costs.size() > most) costs.resize(most);
  Table<FunctionId, bool> chosen(profile.functions.size());
  for (const FunctionCost& cost : costs) chosen[cost.function] = true;
  return chosen;
}

ListingWriter::ListingWriter(const View& view, const EmitOptions& options, Output& out)
    : view_(view), metric_(view.profile->metrics[view.metric]), color_(options.color), out_(out) {
  if (!options.title.empty()) Write(kBold, options.title);
  if (!options.subtitle.empty()) Write(kPlain, options.subtitle);
  Write(kPlain, Join(Caption(view), " · "));
}

void ListingWriter::Write(std::string_view style, std::string_view line) {
  const bool styled = color_ && !style.empty();
  out_.Print("{}{}{}\n", styled ? style : "", Printable(TrimRight(line)), styled ? "\x1b[0m" : "");
}

std::string ListingWriter::Cell(std::int64_t cost) const {
  return cost == 0 ? "." : FormatValue(cost, metric_);
}

void ListingWriter::Function(std::string_view name, std::string_view module, PlaceCost cost) {
  function_total_ = cost.total;
  out_.Put('\n');
  Write(kBold, module.empty() ? name : fmt::format("{}  [{}]", name, Basename(module)));
  Write(kPlain,
        fmt::format("self {} ({}), total {} ({})", FormatValueWithUnit(cost.self, metric_),
                    FormatPercent(cost.self, view_.whole), FormatValueWithUnit(cost.total, metric_),
                    FormatPercent(cost.total, view_.whole)));
}

void ListingWriter::Remark(std::string_view text) { Write(kPlain, fmt::format("({})", text)); }

void ListingWriter::Columns(std::string_view position, std::string_view text) {
  Write(kBold, Cells("self", "total", position, text));
}

void ListingWriter::Row(PlaceCost cost, std::string_view position, std::string_view text) {
  constexpr double kHotPercent = 10;
  Write(Percent(cost.total, function_total_) >= kHotPercent ? kHot : kPlain,
        Cells(Cell(cost.self), Cell(std::min(cost.total, function_total_)), position, text));
}

void ListingWriter::Aside(std::string_view position, std::string_view text) {
  Write(kFaint, Cells("", "", position, text));
}

}  // namespace fg
