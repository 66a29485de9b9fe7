// What makes an SVG safe to inline in a page, beside any number of others.
#pragma once

#include <string>
#include <string_view>

namespace pugi {
class xml_document;
}

namespace fg {

struct SvgDressing {
  std::string title;  ///< With the description, what a screen reader says.
  std::string description;
  /// Every selector starts with `:scope`, which stands for this picture's root. Keep the light
  /// colours in attributes: converters such as rsvg-convert ignore @media and CSS variables.
  std::string css;
  std::string script;  ///< From CallMain. Runs after the rest of the picture is parsed.
};

/// Gives the bytes of `document`, which must have no ids, with the dressing. The CSS is confined by
/// a class that is made from the content, so the same picture gives the same bytes.
std::string FinishSvg(pugi::xml_document& document, const SvgDressing& dressing);

/// `css` with `.name` for each `:scope`.
std::string ScopeCss(std::string_view css, std::string_view name);

}  // namespace fg
