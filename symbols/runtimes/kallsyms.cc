#include "symbols/runtimes/kallsyms.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/text.h"

namespace fg {
namespace {

// kallsyms gives no sizes. A wider gap than this is no function, and the symbol before it is
// given a page.
constexpr std::uint64_t kLargestFunction = 1U << 20U;
constexpr std::uint64_t kPageSize = 4096;

// "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]".
struct Line {
  explicit Line(std::string_view text)
      : address(ParseHex(TakeWord(text)).value_or(0)), type(TakeWord(text)), name(TakeWord(text)) {}

  bool IsCode() const {
    return address != 0 && (type == "t" || type == "T" || type == "w" || type == "W") &&
           !name.empty() && name.front() != '$';
  }

  std::uint64_t End(std::uint64_t next) const {
    return next - address <= kLargestFunction ? next : address + kPageSize;
  }

  std::uint64_t address;
  std::string_view type;
  std::string_view name;
};

std::size_t LineStart(std::string_view text, std::size_t inside) {
  const void* const newline = inside == 0 ? nullptr : memrchr(text.data(), '\n', inside);
  return newline == nullptr ? 0 : static_cast<const char*>(newline) - text.data() + 1;
}

Line FirstLine(std::string_view text) { return Line(TakeLine(text)); }

// Where the first line that fails `test` starts. All that pass it must come before.
template <typename Test>
std::size_t FirstLineThatIsNot(std::string_view text, Test test) {
  std::size_t low = 0;
  for (std::size_t high = text.size(); low < high;) {
    const std::size_t start = LineStart(text, low + (high - low) / 2);
    std::string_view rest = text.substr(start);
    if (test(TakeLine(rest))) {
      low = text.size() - rest.size();
    } else {
      high = start;
    }
  }
  return low;
}

SymbolTable ParseModules(std::string_view text) {
  std::vector<Line> lines;
  while (!text.empty()) {
    if (const Line line(TakeLine(text)); line.IsCode()) lines.push_back(line);
  }
  std::ranges::stable_sort(lines, {}, &Line::address);
  std::vector<Symbol> symbols;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::uint64_t next = i + 1 < lines.size() ? lines[i + 1].address : 0;
    symbols.push_back({lines[i].address, lines[i].End(next), lines[i].name});
  }
  return SymbolTable(std::move(symbols));
}

}  // namespace

Kallsyms::Kallsyms(std::string_view text) {
  text = Trim(text);
  const std::size_t end =
      FirstLineThatIsNot(text, [](std::string_view line) { return !Contains(line, "\t"); });
  own_ = Trim(text.substr(0, end));
  modules_text_ = text.substr(end);
}

bool Kallsyms::usable() const {
  return FirstLine(own_.substr(LineStart(own_, own_.size()))).address != 0;
}

std::uint64_t Kallsyms::AddressOf(std::string_view name) const {
  for (std::string_view rest = own_; !rest.empty() && !name.empty();) {
    if (const Line line(TakeLine(rest)); line.name == name) return line.address;
  }
  return 0;
}

std::string_view Kallsyms::OwnNameAt(std::uint64_t address) const {
  std::size_t low = FirstLineThatIsNot(
      own_, [address](std::string_view line) { return ParseHex(TakeWord(line)) <= address; });
  const std::uint64_t next = FirstLine(own_.substr(low)).address;
  // Of aliases the last is taken, as perf does. A data symbol ends the function before it.
  std::uint64_t nearest = 0;
  while (low != 0) {
    low = LineStart(own_, low - 1);
    const Line line = FirstLine(own_.substr(low));
    if (line.address == 0 || line.address < nearest) break;
    if (line.IsCode()) return address < line.End(next) ? line.name : "";
    nearest = line.address;
  }
  return {};
}

std::string_view Kallsyms::NameAt(std::uint64_t address) const {
  if (const std::string_view name = OwnNameAt(address); !name.empty()) return name;
  std::call_once(modules_parsed_, [this] { modules_ = ParseModules(modules_text_); });
  const Symbol* const symbol = modules_.Find(address);
  return symbol != nullptr ? symbol->name : "";
}

}  // namespace fg
