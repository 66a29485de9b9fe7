#include "emitters/svg/document.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <cassert>
#include <cstdint>
#include <pugixml.hpp>

#include "base/escape.h"
#include "base/text.h"

namespace fg {
namespace {

class StringWriter final : public pugi::xml_writer {
 public:
  explicit StringWriter(std::string& out) : out_(out) {}
  void write(const void* data, std::size_t size) override {
    out_.append(static_cast<const char*>(data), size);
  }

 private:
  std::string& out_;
};

/// Stands for the scope's name until the content, and so the name, is known.
constexpr std::string_view kUnnamedScope = "fg-0000000000";

void ReplaceAll(std::string& text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

}  // namespace

std::string ScopeCss(std::string_view css, std::string_view name) {
  std::string scoped(css);
  ReplaceAll(scoped, ":scope", fmt::format(".{}", name));
  return scoped;
}

std::string FinishSvg(pugi::xml_document& document, const SvgDressing& dressing) {
  pugi::xml_node root = document.document_element();
  root.append_attribute("class") = kUnnamedScope.data();
  root.append_attribute("role") = "img";
  pugi::xml_node style = root.prepend_child("style");
  style.append_child(pugi::node_cdata).set_value(ScopeCss(dressing.css, kUnnamedScope).c_str());
  root.prepend_child("desc").text() = Printable(dressing.description).c_str();
  root.prepend_child("title").text() = Printable(dressing.title).c_str();

  std::string svg = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  svg.reserve(2 * dressing.script.size());
  StringWriter writer(svg);
  root.print(writer, "", pugi::format_raw, pugi::encoding_utf8);
  if (!dressing.script.empty()) {
    // It is most of the file, and pugixml would copy it twice, byte by byte.
    assert(!Contains(dressing.script, "]]>"));
    svg.resize(svg.rfind("</"));
    svg.append("<script><![CDATA[").append(dressing.script).append("]]></script></svg>");
  }
  svg += '\n';

  const std::uint64_t hash = XXH3_64bits(svg.data(), svg.size());
  const std::string name = fmt::format("fg-{:010x}", hash >> 24);
  svg.replace(svg.find(kUnnamedScope), name.size(), name);
  const std::size_t css_start = svg.find("<style>");
  const std::size_t css_size = svg.find("</style>", css_start) - css_start;
  std::string css = svg.substr(css_start, css_size);
  ReplaceAll(css, kUnnamedScope, name);
  return svg.replace(css_start, css_size, css);
}

}  // namespace fg
