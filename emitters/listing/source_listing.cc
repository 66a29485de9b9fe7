#include <fmt/format.h>

#include <algorithm>

#include "analysis/labels.h"
#include "analysis/tiers.h"
#include "base/errors.h"
#include "emitters/listing/annotate.h"
#include "emitters/listing/listing.h"
#include "emitters/listing/listing_text.h"

namespace fg {
namespace {

std::string WhyNoLines(const AnnotatedFunction& function) {
  if (!function.problem.empty()) return function.problem;
  return "no lines were recorded; build with -g, and use a format that has lines or addresses";
}

void WriteFile(const AnnotatedFile& file, ListingWriter& writer) {
  writer.Columns("line", file.path);
  if (!file.problem.empty()) writer.Remark(file.problem);
  const bool has_text =
      std::ranges::any_of(file.lines, [](const AnnotatedLine& line) { return !line.text.empty(); });
  for (std::size_t i = 0; i < file.lines.size(); ++i) {
    const AnnotatedLine& line = file.lines[i];
    if (has_text && i != 0 && line.number != file.lines[i - 1].number + 1) writer.Aside("...", "");
    writer.Row({line.self, line.total}, std::to_string(line.number), line.text);
  }
}

}  // namespace

Detail ListingDetail(const EmitOptions& /*options*/) { return kSourceDetail; }

void EmitSourceListing(const View& given, const EmitOptions& options, Output& out) {
  const View view = WithScriptLinesJoined(given);
  const Profile& profile = *view.profile;
  const Table<FunctionId, bool> chosen = ListedFunctions(view, options, "--list");
  const std::vector<AnnotatedFunction> functions =
      AnnotateSource(view, options.listing, [&](FunctionId id) { return chosen[id]; });
  if (std::ranges::all_of(functions, [](const AnnotatedFunction& f) { return f.files.empty(); })) {
    throw Error(fmt::format("cannot list {}: {}",
                            Excerpt(profile.functions[functions.front().function].name),
                            WhyNoLines(functions.front())));
  }

  ListingWriter writer(view, options, out);
  std::vector<FunctionId> ids;
  ids.reserve(functions.size());
  for (const AnnotatedFunction& annotated : functions) ids.push_back(annotated.function);
  const std::vector<std::string> labels = DistinctLabels(view, ids);
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const AnnotatedFunction& annotated = functions[i];
    writer.Function(labels[i], profile.modules[profile.functions[ids[i]].module].path,
                    {annotated.self, annotated.total});
    for (const AnnotatedFile& file : annotated.files) WriteFile(file, writer);
    if (annotated.files.empty()) {
      writer.Remark(WhyNoLines(annotated));
    } else if (annotated.self_without_line != 0) {
      writer.Row({annotated.self_without_line, annotated.self_without_line}, "?",
                 "(on no known line)");
    }
  }
}

}  // namespace fg
