#include "parsers/common/places.h"

#include <algorithm>

namespace fg {
namespace {

bool IsAddress(std::string_view text) { return text.starts_with("0x") && ParseHex(text); }

}  // namespace

FrameId AddPlace(const Place& place, const Detail& detail, ProfileBuilder& out) {
  const FunctionId function =
      out.AddFunction(place.name, out.AddModule(place.module),
                      place.file_of_line_only ? kNoFile : out.AddFile(place.file));
  if (place.verbatim && !out.profile().functions[function].verbatim) {
    Function flagged = out.profile().functions[function];
    flagged.verbatim = true;
    out.AddFunction(flagged);
  }
  Frame frame{.function = function, .inlined = place.inlined};
  if (detail.lines && place.line != 0) {
    frame.file = out.AddFile(place.file);
    frame.line = place.line;
  }
  return out.AddFrame(frame);
}

FrameId AddLabel(std::string_view text, ProfileBuilder& out) {
  return AddPlace({.name = text, .verbatim = true}, {}, out);
}

StackId TakeLeafFirstStack(std::vector<FrameId>& frames, ProfileBuilder& out) {
  std::reverse(frames.begin(), frames.end());
  const StackId stack = out.AddStack(frames);
  frames.clear();
  return stack;
}

std::uint32_t ParseLineNumber(std::string_view text) {
  const std::int64_t line = ParseInteger(text).value_or(0);
  return line > 0 && line < UINT32_MAX ? static_cast<std::uint32_t>(line) : 0;
}

bool SetSourceLine(std::string_view text, Place& place) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || !IsDigits(text.substr(colon + 1))) return false;
  place.file = text.substr(0, colon);
  place.line = ParseLineNumber(text.substr(colon + 1));
  return true;
}

Place ParseValgrindFrame(std::string_view text) {
  if (text.starts_with("0x")) TakeWord(text);
  Place place{.name = Trim(text)};
  if (ConsumeSuffix(text, ")")) {
    const std::size_t module = text.rfind(" (in ");
    const std::size_t open = module != std::string_view::npos ? module : text.rfind(" (");
    if (module != std::string_view::npos) place.module = text.substr(module + 5);
    if (open != std::string_view::npos &&
        (!place.module.empty() || SetSourceLine(text.substr(open + 2), place))) {
      place.name = Trim(text.substr(0, open));
    }
  }
  if (place.name == "???") place.name = {};
  return place;
}

std::string_view SymbolOf(std::string_view text) {
  std::size_t end = text.size();
  while (end > 0 && (IsHexDigit(text[end - 1]) || text[end - 1] == 'x' || text[end - 1] == '/')) {
    --end;
  }
  if (end > 0 && end < text.size() && text[end - 1] == '+' && IsDigit(text[end])) {
    text = text.substr(0, end - 1);
  }
  return IsAddress(text) ? std::string_view() : text;
}

}  // namespace fg
