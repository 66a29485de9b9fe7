#pragma once

#include <string>
#include <vector>

#include "viewer/sheet.h"

namespace fg::viewer {

/// Every key, and what it does.
Sheet HelpSheet();

/// Paragraphs in lines of at most `columns`.
Sheet TextSheet(const char* heading, const std::vector<std::string>& paragraphs, int columns);

}  // namespace fg::viewer
