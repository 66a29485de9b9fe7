// The flame graph's embedded assets, bundled.
#pragma once

#include <string>

namespace fg {

/// FrameBrowser, the search, and all that they need.
std::string FrameBrowserScript();

/// The same, with a `main` that brings the SVG around it to life.
std::string FlamePictureScript();

/// The rules for a still picture or a live one, with `:scope` for an ancestor.
std::string FlameCss(bool live);

}  // namespace fg
