// A trace is an anchor NAME.otf2, its definitions NAME.def, and a folder NAME with the events.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fg {

inline constexpr std::string_view kOtf2AnchorSuffix = ".otf2";

/// The anchor in `path`, if that is a folder with just one. Else `path` itself.
std::string AnchorIfTraceFolder(const std::string& path);

/// Takes out the files that belong to an anchor among `paths`, with those that Score-P leaves
/// beside it.
void LeaveOutPartsOfTraces(std::vector<std::string>& paths);

}  // namespace fg
