#include "parsers/otf2/trace_files.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"

namespace fg {

std::string AnchorIfTraceFolder(const std::string& path) {
  std::vector<std::string> anchors;
  std::error_code error;
  if (path == "-") return path;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().native().ends_with(kOtf2AnchorSuffix)) anchors.push_back(entry->path());
  }
  return anchors.size() == 1 ? anchors.front() : path;
}

void LeaveOutPartsOfTraces(std::vector<std::string>& paths) {
  std::set<std::string, std::less<>> stems;
  std::set<std::string, std::less<>> parts;
  for (std::string_view stem : paths) {
    if (!ConsumeSuffix(stem, kOtf2AnchorSuffix)) continue;
    stems.emplace(stem);
    for (const char* suffix : {".def", ".marker"}) parts.insert(std::string(stem) + suffix);
    const std::string folder(stem.substr(0, stem.size() - Basename(stem).size()));
    for (const char* name :
         {"MANIFEST.md", "profile.cubex", "scorep.cfg", "scorep.filter", "scorep.log"}) {
      parts.insert(folder + name);
    }
  }
  if (stems.empty()) return;
  std::erase_if(paths, [&](std::string_view path) {
    const bool of_location =
        path.ends_with(".evt") || path.ends_with(".def") || path.ends_with(".snap");
    if (of_location && stems.contains(path.substr(0, path.rfind('/')))) return true;
    // Thumbnails are NAME.0.thumb and so on.
    if (ConsumeSuffix(path, ".thumb")) return stems.contains(path.substr(0, path.rfind('.')));
    return parts.contains(path);
  });
}

}  // namespace fg
