#pragma once

#include <string>
#include <string_view>

namespace fg {

/// A module's file name without its folder, version or process id: "libssl.so", "perf.map".
std::string StableModuleName(std::string_view path);

}  // namespace fg
