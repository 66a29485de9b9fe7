#include "emitters/html/diff_report.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "emitters/flame/flame_data.h"
#include "emitters/html/page.h"
#include "emitters/html/short_paths.h"

namespace fg {
namespace {

constexpr std::size_t kBytesPerFlame = 1'200'000;

void WriteTable(const ReportTable& table, DataWriter& json) {
  json.Open("table");
  json.Texts("headings", table.headings);
  json.Packed("functions", table.functions);
  json.OpenArray("rows");
  for (const std::vector<ReportTable::Cell>& row : table.rows) {
    json.StartArray();
    for (const ReportTable::Cell& cell : row) {
      json.StartArray();
      json.Text(cell.text);
      if (cell.key && !std::isnan(*cell.key)) json.Double(std::clamp(*cell.key, -1e300, 1e300));
      json.EndArray();
    }
    json.EndArray();
  }
  json.EndArray();
  json.EndObject();
}

void WriteSide(FlamePicture& picture, ReportPage& page, DataWriter& json) {
  picture.layout = LayOutWithin(picture.tree, picture.options.order, kBytesPerFlame);
  json.Open("flame");
  const UsedNames used = StartFlameData(picture, json);
  FinishFlameData(picture, used, 1, json);
  json.EndObject();
  json.Packed("nameIds", std::vector<std::int64_t>(used.tree_names.begin(), used.tree_names.end()));
  std::ranges::copy(picture.palette.swatches(), std::back_inserter(page.swatches));
}

}  // namespace

void WriteDiffReport(const FlameDiff& diff, const ReportTable& table, std::string_view graph_svg,
                     const EmitOptions& options, Output& out) {
  ReportPage page{.title = options.title.empty() ? diff.headline : options.title, .is_diff = true};
  const EmitOptions live = ReportOptions(options);
  Output data;
  DataWriter json(data);
  json.StartObject();
  json.Text("title", options.title);
  json.Text("subtitle", options.subtitle);
  json.Text("headline", diff.headline);
  json.Texts("caption", diff.caption);
  json.OpenArray("choices");
  for (const auto& [side, label] :
       {std::pair(FlameSide::kDifference, "Difference"), std::pair(FlameSide::kBefore, "Before"),
        std::pair(FlameSide::kAfter, "After")}) {
    FlameTree tree = MakeFlameTree(diff, side);
    ShortenModules(tree);
    FlamePicture picture(tree, live);
    json.StartObject();
    json.Text("label", label);
    WriteSide(picture, page, json);
    json.EndObject();
    if (side == FlameSide::kDifference) page.still = StillPicture(tree, live);
  }
  json.EndArray();
  WriteTable(table, json);
  json.EndObject();
  page.graphs.emplace_back(graph_svg);
  page.data = data.Take();
  WritePage(page, options, out);
}

}  // namespace fg
