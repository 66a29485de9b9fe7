#include "model/names/module_name.h"

#include "base/text.h"

namespace fg {
namespace {

/// Whether `text` has something, and only digits and `others`.
bool IsNumeric(std::string_view text, char others) {
  return !text.empty() &&
         text.find_first_not_of(std::string("0123456789") + others) == std::string_view::npos;
}

}  // namespace

std::string StableModuleName(std::string_view path) {
  std::string_view name = Basename(path);
  if (name != " (deleted)") ConsumeSuffix(name, " (deleted)");
  if (std::string_view pid = name;
      ConsumePrefix(pid, "perf-") && ConsumeSuffix(pid, ".map") && IsDigits(pid)) {
    return "perf.map";
  }
  if (std::string_view ids = name;
      ConsumePrefix(ids, "jitted-") && ConsumeSuffix(ids, ".so") && IsNumeric(ids, '-')) {
    return "jitted.so";
  }
  const std::size_t ending = name.rfind(".so");
  if (ending == std::string_view::npos) return std::string(name);
  const std::string_view version = name.substr(ending + 3);
  if (!version.empty() && !(version.starts_with('.') && IsNumeric(version, '.')))
    return std::string(name);
  std::string_view stem = name.substr(0, ending);
  const std::size_t dash = stem.rfind('-');
  if (dash != std::string_view::npos && IsNumeric(stem.substr(dash + 1), '.'))
    stem = stem.substr(0, dash);
  return std::string(stem).append(".so");
}

}  // namespace fg
