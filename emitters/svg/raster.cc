#include "emitters/svg/raster.h"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "base/errors.h"
#include "base/escape.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace fg {

std::string RasterizeSvg(std::string_view svg, RasterFormat format) {
  const bool png = format == RasterFormat::kPng;
  const std::string_view name = png ? "PNG" : "PDF";
  // Twice the pixels keep small labels sharp. A PDF would hold the time of its making otherwise.
  std::optional<ProcessResult> result =
      png ? RunProcess({"rsvg-convert", "--format=png", "--zoom=2"}, svg)
          : RunProcess({"env", "SOURCE_DATE_EPOCH=0", "rsvg-convert", "--format=pdf"}, svg);
  constexpr int kNotFoundByEnv = 127;
  if (!result || result->status == kNotFoundByEnv) {
    throw Error(fmt::format(
        "{} output needs rsvg-convert, which is not on PATH. Install it (librsvg2-bin on Debian "
        "and Ubuntu), or write an .svg file",
        name));
  }
  if (result->status != 0 || result->out.empty()) {
    throw Error(fmt::format("rsvg-convert could not make the {} (exit status {}): {}", name,
                            result->status, Printable(Trim(result->err))));
  }
  return std::move(result->out);
}

}  // namespace fg
