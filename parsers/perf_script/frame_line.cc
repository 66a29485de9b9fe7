#include "parsers/perf_script/frame_line.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/text.h"
#include "parsers/perf_script/trailing_fields.h"

namespace fg::perf_script {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

/// perf pads an address to one width, so reading it needs no branch on its length.
std::optional<std::uint64_t> TakeAddress(std::string_view& line) {
  using Bytes = std::uint8_t __attribute__((vector_size(16)));
  using Words = std::array<std::uint64_t, 2>;
  constexpr std::size_t kEnd = 1 + sizeof(Bytes);
  if (std::endian::native == std::endian::little && line.size() > kEnd && line[0] == '\t' &&
      line[kEnd] == ' ') {
    Bytes bytes;
    Bytes next;
    std::memcpy(&bytes, &line[1], sizeof bytes);
    std::memcpy(&next, &line[2], sizeof next);
    const Bytes letters = bytes - 'a' < 6;
    const Bytes digits = (bytes - '0' < 10) | letters;
    constexpr Bytes kLast = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF};
    const Bytes fits = (digits & ((next != ' ') | kLast)) | ((bytes == ' ') & ~kLast);
    if (std::bit_cast<Words>(fits) == Words{UINT64_MAX, UINT64_MAX}) {
      std::uint64_t address = 0;
      for (std::uint64_t word : std::bit_cast<Words>(Bytes((bytes & 15) + (letters & 9)))) {
        word = (word << 4 | word >> 8) & 0x00FF00FF00FF00FF;
        word = (word << 8 | word >> 16) & 0x0000FFFF0000FFFF;
        address = address << 32 | static_cast<std::uint32_t>(word << 16 | word >> 32);
      }
      line.remove_prefix(kEnd);
      return address;
    }
  }
  return ParseHex(TakeWord(line));
}

/// Where the parenthesis that closes `text` was opened.
std::size_t OpeningOfLast(std::string_view text) {
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    if (text[at] == ')') ++depth;
    if (text[at] == '(' && --depth == 0) return at;
  }
  return kNowhere;
}

/// With -F sym but no dso, a name such as `call<void (int)> (int)` also ends in parentheses.
bool LooksLikeModule(std::string_view text) {
  return text.empty() || text.starts_with('[') || text == "inlined" || text == "unknown" ||
         text.find_first_of("/.") != kNowhere || text.ends_with("vmlinux");
}

/// Where the last "+0x" is. rfind would call memcmp at every byte.
std::size_t FindOffset(std::string_view text) {
  for (std::size_t end = text.size(); end != 0;) {
    const void* plus = memrchr(text.data(), '+', end);
    if (plus == nullptr) break;
    end = static_cast<const char*>(plus) - text.data();
    if (text.substr(end).starts_with("+0x")) return end;
  }
  return kNowhere;
}

/// Where the hex digits after the "+0x" at `plus` end. `text` ends in another character.
std::size_t EndOfOffset(std::string_view text, std::size_t plus) {
  static constexpr auto kIsHexDigit = [] {  // The plain test branches on digit or letter.
    std::array<bool, 256> all{};
    for (std::size_t c = 0; c < all.size(); ++c) all[c] = IsHexDigit(static_cast<char>(c));
    return all;
  }();
  std::size_t end = plus + 3;
  while (kIsHexDigit[static_cast<unsigned char>(text[end])]) ++end;
  return end;
}

/// Cuts ` (MODULE)` off `text`, and gives it without the `+0x1c` of -F dsoff. Both symbols and
/// paths may hold spaces and parentheses.
std::optional<std::string_view> TakeModule(std::string_view& text) {
  if (!text.ends_with(')')) return std::nullopt;
  std::size_t close = text.size() - 1;
  const auto take_from = [&](std::size_t start) {
    const std::string_view module = text.substr(start + 2, close - start - 2);
    text = text.substr(0, start);
    return module;
  };
  // An offset marks the symbol's end beyond doubt.
  for (std::size_t plus = FindOffset(text); plus != kNowhere;
       plus = FindOffset(text.substr(0, plus))) {
    const std::size_t end = EndOfOffset(text, plus);
    if (text.substr(end).starts_with(" (")) return take_from(end);
    if (end + 1 != text.size()) break;
    close = plus;
  }
  const std::size_t open = OpeningOfLast(text);
  if (open != kNowhere && open > 0 && text[open - 1] == ' ' &&
      LooksLikeModule(text.substr(open + 1, close - open - 1))) {
    return take_from(open - 1);
  }
  const std::size_t start = text.rfind(" (/");
  return start == kNowhere ? std::nullopt : std::optional(take_from(start));
}

bool IsJavaMethod(std::string_view name) {
  const std::string_view path = name.substr(0, name.find('('));
  if (path.ends_with("operator") || Contains(path, " ")) return false;
  // V8 and Python put a tag in front, as in "RegExp:a.b->c" and "py::f:/a->b.py".
  const std::size_t separator = path.find_first_of("/.;:");
  if (separator == kNowhere || path.starts_with("py::")) return false;
  return path[separator] != ':' || path.substr(separator).starts_with("::");
}

}  // namespace

[[gnu::flatten]] std::optional<FrameLine> ParseFrameLine(std::string_view line) {
  std::optional<FrameLine> result;  // Filled in place: a copy would wait for each field's store.
  line = TrimRight(line);
  const std::optional<std::uint64_t> address = TakeAddress(line);
  if (!address) return result;
  FrameLine& frame = result.emplace();
  frame.address = *address;
  if (const std::optional<std::string_view> module = TakeModule(line)) {
    frame.complete = true;
    frame.inlined = *module == "inlined";
    if (!frame.inlined && *module != "[unknown]" && *module != "unknown") frame.module = *module;
  }
  if (const std::size_t plus = FindOffset(line); plus != kNowhere) {
    if (const std::optional<std::uint64_t> offset = ParseHex(line.substr(plus + 1))) {
      frame.offset.emplace(*offset);
      line = line.substr(0, plus);
    }
  }
  line = Trim(line);
  if (line != "[unknown]") frame.symbol = line;
  return result;
}

std::optional<SourceLine> ParseSourceLine(std::string_view line) {
  line = WithoutTrailingFields(line);
  if (!ConsumePrefix(line, "  ") || line.empty() || IsSpace(line.front())) return std::nullopt;
  SourceLine source{.inlined = ConsumeSuffix(line, " (inlined)")};
  const std::size_t colon = line.rfind(':');
  std::string_view number = colon == kNowhere ? "" : line.substr(colon + 1);
  number = TakeWord(number);
  if (IsDigits(number) || number == "?") {
    source.line = static_cast<std::uint32_t>(ParseInteger(number).value_or(0));
    if (source.line != 0 && !line.starts_with("??")) source.file = line.substr(0, colon);
    return source;
  }
  // With no line table, perf prints `module[address]` or `symbol+offset`.
  const bool is_address = line.ends_with(']') && Contains(line, "[");
  const bool is_offset = IsDigits(line.substr(line.rfind('+') + 1)) && Contains(line, "+");
  return is_address || is_offset ? std::optional(source) : std::nullopt;
}

std::vector<std::string_view> SplitJavaInlining(const FrameLine& frame) {
  const bool is_jit_map =
      frame.module.ends_with(".map") && Basename(frame.module).starts_with("perf-");
  if (!is_jit_map || !Contains(frame.symbol, "->")) return {};
  std::vector<std::string_view> methods;
  std::string_view rest = frame.symbol;
  for (std::size_t arrow = rest.find("->"); arrow != kNowhere; arrow = rest.find("->")) {
    methods.push_back(rest.substr(0, arrow));
    rest.remove_prefix(arrow + 2);
  }
  methods.push_back(rest);
  if (!std::all_of(methods.begin(), methods.end(), IsJavaMethod)) methods.clear();
  return methods;
}

}  // namespace fg::perf_script
