#include "analysis/explain/subject.h"

#include <algorithm>

#include "base/text.h"
#include "model/names.h"
#include "model/names/word_lists.h"

namespace fg::explain {
namespace {

void EraseAll(std::string& text, std::string_view part) {
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos;)
    text.erase(at, part.size());
}

void EraseTags(std::string& name, std::string_view opening) {
  for (std::size_t at = 0; (at = name.find(opening, at)) != std::string::npos;) {
    const std::size_t end = name.find(']', at);
    name.erase(at, end == std::string::npos ? end : end - at + 1);
  }
}

/// What is between the last brackets of `name`, without template arguments.
std::string ArgumentsOf(std::string_view name) {
  if (!ConsumeSuffix(name, ")")) return {};
  std::string arguments;
  int depth = 0;
  for (std::size_t i = name.size(); i-- > 0;) {
    const char c = name[i];
    if (c == '(' && depth == 0) break;
    if (c == '>' || c == ')') ++depth;
    if (depth == 0) arguments += c;
    if (c == '<' || c == '(') --depth;
  }
  std::ranges::reverse(arguments);
  return arguments;
}

std::string_view LastPart(std::string_view name) {
  const std::size_t colons = name.rfind("::");
  return colons == std::string_view::npos ? name : name.substr(colons + 2);
}

}  // namespace

std::string_view WithoutScriptLine(std::string_view name) {
  const std::size_t open = name.rfind(" (");
  const std::size_t colon = name.rfind(':');
  const bool has_line = open != std::string_view::npos && colon != std::string_view::npos &&
                        colon > open && name.ends_with(')') &&
                        ParseInteger(name.substr(colon + 1, name.size() - colon - 2));
  return has_line ? name.substr(0, open) : name;
}

std::string SubjectOf(std::string_view name) {
  if (IsBracketed(name)) return std::string(name);
  std::string full(name.substr(0, name.find('@', 1)));
  EraseTags(full, "[abi:");
  EraseTags(full, " [clone ");
  for (const std::string_view space : {"__cxx11::", "__1::", "__ndk1::", "__Cr::", "_V2::"})
    EraseAll(full, space);

  const std::string brief = StyleName(full, NameStyle::kShort);
  std::string_view subject = brief;
  for (const std::string_view clone : {".isra.", ".part.", ".constprop.", ".cold", ".lto_priv."})
    subject = subject.substr(0, subject.find(clone));
  if (const std::size_t tick = subject.find('`'); tick != std::string_view::npos)
    subject.remove_prefix(tick + 1);
  ConsumePrefix(subject, "__GI_");
  ConsumePrefix(subject, "__libc_");

  if (subject == "std::operator+" && Contains(full, "basic_string") && !Contains(full, "_iter"))
    return "std::basic_string::operator+";
  const std::string_view member = LastPart(subject);
  if (member.size() == subject.size()) return std::string(subject);
  const std::string_view scope = subject.substr(0, subject.size() - member.size() - 2);
  const std::string arguments = ArgumentsOf(full);
  if (scope == "std::basic_string" && IsAny(member, {"basic_string", "_M_construct", "__init"}) &&
      arguments.starts_with("unsigned long, char")) {
    return "std::basic_string::(fill)";
  }
  std::string_view source = arguments;
  if ((member == LastPart(scope) || member == "operator=") && ConsumeSuffix(source, " const&") &&
      !Contains(source, ",") && LastPart(Trim(source)) == LastPart(scope)) {
    return std::string(scope) + "::(copy)";
  }
  return std::string(subject);
}

}  // namespace fg::explain
