// The line tables are described in CPython's Objects/lnotab_notes.txt and
// InternalDocs/code_objects.md.

#include "sampler/runtimes/python_code.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

namespace fg {
namespace {

constexpr std::uint64_t kInstructionBytes = 2;

void AppendCodePoint(std::uint32_t point, std::string& text) {
  constexpr std::array<std::uint32_t, 4> kLeads = {0, 0xc0, 0xe0, 0xf0};
  if (point >= 0xd800 && (point < 0xe000 || point > 0x10ffff)) point = 0xfffd;
  unsigned more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>(kLeads[more] | point >> (6 * more));
  while (more-- > 0) text += static_cast<char>(0x80U | (point >> (6 * more) & 0x3fU));
}

// As UTF-8. The compiler makes only compact strings, whose characters follow their header.
std::string ReadPythonText(RemoteMemory& memory, const PythonLayout& layout, std::uint64_t text) {
  constexpr std::uint64_t kLongest = 4096;
  const std::uint32_t state =
      memory.Read<std::uint32_t>(text + layout.text.state) >> layout.text.kind_bit;
  const std::size_t width = state & 7U;
  const bool is_compact = (state & 8U) != 0;
  const bool is_ascii = (state & 16U) != 0;
  if (!is_compact || width == 0 || width > sizeof(std::uint32_t)) return "?";
  const std::string characters =
      memory.Bytes(text + (is_ascii ? layout.text.ascii : layout.text.wide),
                   std::min(memory.Word(text + layout.text.length), kLongest) * width);
  std::string utf8;
  for (std::size_t at = 0; at < characters.size(); at += width) {
    std::uint32_t point = 0;
    std::memcpy(&point, &characters[at], width);
    AppendCodePoint(point, utf8);
  }
  return utf8;
}

// Before 3.11: pairs of steps, in bytes and in lines. In 3.9 a line begins after its pair's bytes,
// and in 3.10 it covers them.
std::int64_t LinesBeforeInPairs(std::string_view table, std::uint64_t offset, bool covers) {
  constexpr int kNoLine = -128;
  std::int64_t lines = 0;
  std::uint64_t reached = 0;
  for (std::size_t at = 0; at + 1 < table.size(); at += 2) {
    reached += static_cast<std::uint8_t>(table[at]);
    if (!covers && reached > offset) break;
    const int step = (static_cast<std::uint8_t>(table[at + 1]) ^ 0x80) - 0x80;
    if (!covers || step != kNoLine) lines += step;
    if (reached > offset) break;
  }
  return lines;
}

// From 3.11 on: only the first byte of an entry has its top bit set, with a form and a length.
std::int64_t LinesBeforeInEntries(std::string_view table, std::uint64_t offset) {
  std::int64_t lines = 0;
  std::uint64_t reached = 0;
  for (std::size_t at = 0; at < table.size() && reached <= offset; ++at) {
    const unsigned first = static_cast<std::uint8_t>(table[at]);
    if (first < 0x80) continue;
    reached += ((first & 7U) + 1) * kInstructionBytes;
    const unsigned form = first >> 3U & 15U;
    if (form >= 10 && form <= 12) lines += form - 10;
    if (form != 13 && form != 14) continue;
    std::int64_t number = 0;
    for (unsigned shift = 0; shift < 36 && ++at < table.size(); shift += 6) {
      number |= static_cast<std::int64_t>(table[at] & 0x3f) << shift;
      if ((table[at] & 0x40) == 0) break;
    }
    lines += number % 2 == 0 ? number / 2 : -(number / 2);
  }
  return lines;
}

}  // namespace

PythonCode::Header PythonCode::ReadHeader(RemoteMemory& memory, const PythonLayout& layout,
                                          std::uint64_t address) {
  return {.file = memory.Word(address + layout.code.file),
          .name = memory.Word(address + layout.code.name),
          .lines = memory.Word(address + layout.code.lines),
          .first_line = memory.Read<std::int32_t>(address + layout.code.first_line)};
}

PythonCode PythonCode::Read(RemoteMemory& memory, const PythonLayout& layout,
                            std::uint64_t address) {
  const auto size_of = [&](std::uint64_t object) {
    constexpr std::uint64_t kLargest = 1 << 20;
    return std::min(memory.Word(object + layout.object.size), kLargest);
  };
  PythonCode code{.header = ReadHeader(memory, layout, address), .minor = layout.minor};
  code.name = ReadPythonText(memory, layout, code.header.name);
  code.file = ReadPythonText(memory, layout, code.header.file);
  code.line_table =
      memory.Bytes(code.header.lines + layout.object.bytes, size_of(code.header.lines));
  if (layout.minor < 11) {
    const std::uint64_t bytes = memory.Word(address + layout.code.bytecode);
    code.start = bytes + layout.object.bytes;
    code.end = code.start + size_of(bytes);
  } else {
    code.start = address + layout.code.bytecode;
    code.end = code.start + size_of(address) * kInstructionBytes;
  }
  return code;
}

const PythonCode::Context* PythonCode::NoteContext(const Context& seen) {
  constexpr std::size_t kMostContexts = 64;
  for (Context& known : contexts) {
    if (known.caller != seen.caller || known.caller_line != seen.caller_line ||
        known.outside != seen.outside)
      continue;
    ++known.sightings;
    return &known;
  }
  if (contexts.size() < kMostContexts) contexts.emplace_back(seen).sightings = 1;
  return &contexts.back();
}

std::uint32_t PythonCode::LineAt(std::uint64_t address) const {
  std::int64_t line = header.first_line;
  if (Holds(address)) {
    line += minor < 11 ? LinesBeforeInPairs(line_table, address - start, minor == 10)
                       : LinesBeforeInEntries(line_table, address - start);
  }
  return static_cast<std::uint32_t>(std::max<std::int64_t>(line, 1));
}

}  // namespace fg
