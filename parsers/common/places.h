#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "model/builder.h"

namespace fg {

/// A frame as a text format spells it.
struct Place {
  std::string_view name;  ///< Empty for an unknown symbol.
  std::string_view module;
  std::string_view file;
  std::uint32_t line = 0;
  bool inlined = false;
  bool verbatim = false;  ///< See Function::verbatim.
  /// The line may be that of inlined code, so its file does not identify the function.
  bool file_of_line_only = false;
};

/// Keeps the line only if `detail` asks for it.
FrameId AddPlace(const Place& place, const Detail& detail, ProfileBuilder& out);

/// A frame for free text that names no code.
FrameId AddLabel(std::string_view text, ProfileBuilder& out);

/// Adds the stack of `frames`, which run from the leaf to the root, and empties them.
StackId TakeLeafFirstStack(std::vector<FrameId>& frames, ProfileBuilder& out);

/// Appends to a stack that is being read. Throws Error past kMaxStackDepth.
inline void PushFrame(std::vector<FrameId>& frames, FrameId frame) {
  frames.push_back(frame);
  CheckStackDepth(frames.size());
}

/// Zero for text that is no line number.
std::uint32_t ParseLineNumber(std::string_view text);

/// Sets the file and line from "main.c:12". False, with no change, for text of another form.
bool SetSourceLine(std::string_view text, Place& place);

/// Reads "0x1093B0: big() (app.cc:15)" and "0x48FC7B9: ??? (in /lib/libc.so.6)".
Place ParseValgrindFrame(std::string_view text);

/// "read+0x4f", "read+0x4f/0x90" and "read+79" give "read". A bare address gives "".
std::string_view SymbolOf(std::string_view text);

/// How many spaces and tabs `line` starts with.
inline std::size_t IndentOf(std::string_view line) {
  constexpr std::string_view kRun = "        ";
  std::string_view rest = line;
  while (rest.size() >= kRun.size() && std::memcmp(rest.data(), kRun.data(), kRun.size()) == 0) {
    rest.remove_prefix(kRun.size());
  }
  return line.size() - TrimLeft(rest).size();
}

}  // namespace fg
