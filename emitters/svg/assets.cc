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
  while (true) {
    const auto bracket = std::ranges::find_if(json, [](char c) { return c == '<' || c == '>'; });
    script.append(json.begin(), bracket);
    if (bracket == json.end()) break;
    script += *bracket == '<' ? "\\x3c" : "\\x3e";
    json = {bracket + 1, json.end()};
  }
  script += ");\n})();\n";
  return script;
}

}  // namespace fg
