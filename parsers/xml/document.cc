#include "parsers/xml/document.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace fg {

std::string_view XmlRootName(std::string_view head) {
  for (head = TrimLeft(head); ConsumePrefix(head, "<"); head = TrimLeft(head)) {
    if (!head.starts_with('?') && !head.starts_with('!')) {
      return head.substr(0, head.find_first_of(" \t\r\n/>"));
    }
    const std::string_view closer = head.starts_with("!--") ? "-->" : ">";
    const std::size_t end = head.find(closer);
    if (end == std::string_view::npos) break;
    head.remove_prefix(end + closer.size());
  }
  return {};
}

XmlDocument::XmlDocument(const Input& input, std::string text, std::string_view root_name,
                         std::uint64_t offset)
    : name_(input.name()), offset_(offset), text_(std::move(text)) {
  // Input has made the text UTF-8, whatever its declaration says.
  const pugi::xml_parse_result result = document_.load_buffer_inplace(
      text_.data(), text_.size(), pugi::parse_default | pugi::parse_embed_pcdata,
      pugi::encoding_utf8);
  if (!result) {
    const auto byte = static_cast<std::uint64_t>(result.offset);
    const bool at_end = byte + 2 >= text_.size();
    throw ParseError(name_, {.byte = offset_ + byte},
                     fmt::format("bad XML: {}{}", result.description(),
                                 at_end ? "; the file may have been cut" : ""));
  }
  if (root().name() != root_name) {
    throw ErrorAt(root(), fmt::format("expected <{}>, not {}", root_name, Excerpt(root().name())));
  }
}

ParseError XmlDocument::ErrorAt(pugi::xml_node node, std::string_view problem) const {
  const auto byte = static_cast<std::uint64_t>(std::max<std::ptrdiff_t>(node.offset_debug(), 0));
  return {name_, {.byte = offset_ + byte}, problem};
}

}  // namespace fg
