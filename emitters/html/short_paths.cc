#include "emitters/html/short_paths.h"

#include <map>
#include <memory>

#include "base/text.h"

namespace fg {

std::string ShortPath(std::string_view path) {
  return std::string(path.starts_with('/') ? Basename(path) : path);
}

std::string WithShortModules(std::string message, const Profile& profile) {
  for (const Module& module : profile.modules) {
    const std::size_t folders = module.path.size() - ShortPath(module.path).size();
    for (std::size_t at = 0; folders > 0 && (at = message.find(module.path)) != std::string::npos;)
      message.erase(at, folders);
  }
  return message;
}

void ShortenModules(FlameTree& tree) {
  std::map<std::shared_ptr<const std::string>, std::shared_ptr<const std::string>> shortened;
  for (FlameName& name : tree.names) {
    std::shared_ptr<const std::string>& path = shortened[name.module_path];
    if (!path) path = std::make_shared<std::string>(ShortPath(name.module()));
    name.module_path = path;
  }
}

std::string WithShortTooltips(std::string_view svg) {
  constexpr std::string_view kBeforeFile = " — ";
  std::string shortened;
  for (std::size_t at = 0; (at = svg.find(kBeforeFile)) != std::string_view::npos;) {
    shortened += svg.substr(0, at + kBeforeFile.size());
    svg.remove_prefix(at + kBeforeFile.size());
    const std::string_view file = svg.substr(0, svg.find('<'));
    if (!svg.substr(file.size()).starts_with("</title>")) continue;
    shortened += ShortPath(file);
    svg.remove_prefix(file.size());
  }
  return shortened.append(svg);
}

}  // namespace fg
