#include "emitters/html/page.h"

#include <fmt/format.h>

#include <utility>

#include "assets/html/assets/cells.js.h"
#include "assets/html/assets/chart.js.h"
#include "assets/html/assets/command.js.h"
#include "assets/html/assets/compare.js.h"
#include "assets/html/assets/costs.js.h"
#include "assets/html/assets/details.js.h"
#include "assets/html/assets/diff.js.h"
#include "assets/html/assets/filter_bar.js.h"
#include "assets/html/assets/flame_pane.js.h"
#include "assets/html/assets/flame_views.js.h"
#include "assets/html/assets/function_table.js.h"
#include "assets/html/assets/graph_layout.js.h"
#include "assets/html/assets/graph_pane.js.h"
#include "assets/html/assets/graph_view.js.h"
#include "assets/html/assets/heading.js.h"
#include "assets/html/assets/keys.js.h"
#include "assets/html/assets/page.html.h"
#include "assets/html/assets/report.css.h"
#include "assets/html/assets/report.js.h"
#include "assets/html/assets/slice.js.h"
#include "assets/html/assets/source.js.h"
#include "assets/html/assets/state.js.h"
#include "assets/html/assets/table.js.h"
#include "assets/html/assets/time_axis.js.h"
#include "assets/html/assets/timeline.css.h"
#include "assets/html/assets/timeline.js.h"
#include "assets/html/assets/toolbar.js.h"
#include "assets/html/assets/track_painter.js.h"
#include "assets/html/assets/tracks.js.h"
#include "assets/html/assets/tree_view.js.h"
#include "assets/html/assets/trees.js.h"
#include "assets/html/assets/views.css.h"
#include "base/escape.h"
#include "emitters/flame/flame.h"
#include "emitters/flame/flame_script.h"
#include "emitters/html/short_paths.h"
#include "emitters/svg/assets.h"
#include "emitters/svg/document.h"

namespace fg {
namespace {

std::string EscapeText(std::string_view text) {
  std::string escaped;
  for (const char c : Printable(text)) {
    escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : std::string_view(&c, 1);
  }
  return escaped;
}

/// An SVG file without its XML declaration.
std::string_view Inlined(std::string_view svg) {
  return svg.substr(std::min(svg.find("<svg"), svg.size()));
}

/// The theme's variables hold for the page, but its rules for shapes only in the drawings that
/// use its colours: they would turn the white labels of a call graph dark.
std::string ThemeCss(const ReportPage& page, const FlameOptions& flame) {
  std::string css = Theme(flame, !flame.palette.empty()).Css(page.swatches);
  for (std::size_t at = 0; (at = css.find(" [fill=", at)) != std::string::npos;) {
    constexpr std::string_view kWithin = " :where(.fg-view, .themed, #still)";
    css.insert(at, kWithin);
    at += kWithin.size() + 1;
  }
  return css;
}

std::string PageScript(bool is_diff) {
  using namespace assets;
  const std::string frame =
      FrameBrowserScript() +
      BundleAssets({kHtmlAssetsHeadingJs, kHtmlAssetsKeysJs, kHtmlAssetsStateJs, kHtmlAssetsTableJs,
                    kHtmlAssetsToolbarJs, kHtmlAssetsGraphPaneJs, kHtmlAssetsFlamePaneJs});
  if (is_diff) return frame + BundleAssets({kHtmlAssetsDiffJs});
  return frame + BundleAssets(
                     {kHtmlAssetsCellsJs,     kHtmlAssetsTreesJs,        kHtmlAssetsCostsJs,
                      kHtmlAssetsCompareJs,   kHtmlAssetsSliceJs,        kHtmlAssetsCommandJs,
                      kHtmlAssetsTracksJs,    kHtmlAssetsTrackPainterJs, kHtmlAssetsTimeAxisJs,
                      kHtmlAssetsTimelineJs,  kHtmlAssetsFilterBarJs,    kHtmlAssetsFlameViewsJs,
                      kHtmlAssetsChartJs,     kHtmlAssetsTreeViewJs,     kHtmlAssetsFunctionTableJs,
                      kHtmlAssetsDetailsJs,   kHtmlAssetsSourceJs,       kHtmlAssetsGraphLayoutJs,
                      kHtmlAssetsGraphViewJs, kHtmlAssetsReportJs});
}

}  // namespace

EmitOptions ReportOptions(const EmitOptions& options) {
  EmitOptions report = options;
  report.extension = ".svg";
  report.embed = false;
  report.flame.script = true;
  if (std::exchange(report.flame.total, std::nullopt)) {
    options.note("--total has no effect on a report, whose shares are all of the profile's total");
  }
  return report;
}

std::string StillPicture(const FlameTree& tree, const EmitOptions& options) {
  EmitOptions still = ReportOptions(options);
  still.embed = true;
  Output out;
  WriteFlame(tree, still, out);
  return out.Take();
}

void WritePage(const ReportPage& page, const EmitOptions& options, Output& out) {
  using namespace assets;
  std::string graphs;
  for (const std::string& graph : page.graphs) {
    graphs += fmt::format("<figure{}>{}</figure>\n", graphs.empty() ? "" : " hidden",
                          WithShortTooltips(Inlined(graph)));
  }
  const std::string css =
      ScopeCss(ThemeCss(page, options.flame) + FlameCss(true), "fg-report") +
      BundleAssets({kHtmlAssetsReportCss, kHtmlAssetsTimelineCss, kHtmlAssetsViewsCss});
  out.Write(fmt::format(fmt::runtime(kHtmlAssetsPageHtml),
                        fmt::arg("title", EscapeText(page.title)), fmt::arg("css", css),
                        fmt::arg("still", Inlined(page.still)), fmt::arg("graphs", graphs),
                        fmt::arg("script", CallMain(PageScript(page.is_diff), page.data))));
}

}  // namespace fg
