#include "emitters/svg/assets.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace fg {

std::string BundleAssets(std::initializer_list<std::string_view> files) {
  std::string bundle;
  for (std::string_view rest : files) {
    bool in_comment = false;
    while (!rest.empty()) {
      std::string_view line = Trim(TakeLine(rest));
      if (in_comment || (line.starts_with("/*") && !Contains(line, "*/ "))) {
        in_comment = !line.ends_with("*/");
        continue;
      }
      if (line.empty() || line.starts_with("//") || line.starts_with("import ")) continue;
      ConsumePrefix(line, "export ");
      bundle.append(line).push_back('\n');
    }
  }
  return bundle;
}

std::string CallMain(std::string_view bundle, std::string_view json) {
  std::string script = fmt::format("(() => {{\n'use strict';\n{}main(", bundle);
  script.reserve(script.size() + json.size() + json.size() / 8);
  // In JSON these two occur only inside strings.
  std::size_t less = json.find('<');
  std::size_t greater = json.find('>');
  for (std::size_t done = 0;;) {
    const std::size_t bracket = std::min(less, greater);
    script += json.substr(done, bracket - done);
    if (bracket == std::string_view::npos) break;
    script += bracket == less ? "\\x3c" : "\\x3e";
    done = bracket + 1;
    (bracket == less ? less : greater) = json.find(json[bracket], done);
  }
  script += ");\n})();\n";
  return script;
}

}  // namespace fg
