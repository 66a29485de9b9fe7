#pragma once

#include <string>
#include <vector>

#include "base/output.h"
#include "emitters/flame/picture.h"

namespace fg {

struct ReportPage {
  std::string title;
  std::vector<Swatch> swatches;     ///< Of all its flame graphs.
  std::string still;                ///< An SVG, for a browser that runs no scripts.
  std::vector<std::string> graphs;  ///< Call graphs as SVG, for the first few choices.
  std::string data;                 ///< JSON: report_data.js describes it.
  bool is_diff = false;             ///< Then diff.js does.
};

/// The options for a report's flame graphs, which are always live and fill the page.
EmitOptions ReportOptions(const EmitOptions& options);

/// A small picture with no script.
std::string StillPicture(const FlameTree& tree, const EmitOptions& options);

void WritePage(const ReportPage& page, const EmitOptions& options, Output& out);

}  // namespace fg
