#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/input.h"
#include "model/builder.h"
#include "model/profile.h"

namespace fg {

/// How sure a parser is that some bytes start its format. The surest parser gets the input.
enum class Confidence {
  kNo,
  kPossible,  ///< Nothing speaks against it, but the shape is a common one.
  kLikely,    ///< Several lines have a shape that is peculiar to the format.
  kCertain,   ///< A magic number, or a heading that only this format has.
};

/// The most that a sniffer is shown. The last line may be cut.
inline constexpr std::size_t kSniffBytes = std::size_t{64} << 10;

struct ParseOptions {
  Detail detail;
  int jobs = 0;          ///< Threads to use; zero for all cores. The result does not depend on it.
  bool strict = false;   ///< A damaged record is an error.
  std::string binary;    ///< The program, for formats that hold only addresses.
  std::string symfs;     ///< A folder that stands for the root of the recording machine.
  std::string kallsyms;  ///< A copy of the recording machine's /proc/kallsyms.
  bool inlines = true;   ///< Look up inlined frames, in formats that hold only addresses.
  bool always_inline = false;  ///< Also in perf.data that has no DWARF stacks.
  std::string snapshot;        ///< Which of a file's snapshots to read; empty for the peak.
  /// Folders with debug files or unstripped programs, which are matched by their build ids.
  std::vector<std::string> debug_dirs;
  bool joins_threads = false;  ///< See ProfileBuilder::JoinThreadsOfOneName.
};

/// One row in the table of input formats.
struct Parser {
  std::string_view name;     ///< For -f.
  std::string_view aliases;  ///< Other names, with spaces between them.
  std::string_view summary;  ///< A few words for --help; empty for a format that is only refused.

  /// Judges a peeked prefix, so that detection works on pipes.
  Confidence (*sniff)(std::string_view head);

  /// Adds the input's costs to a new builder. Throws ParseError where it cannot go on, and passes
  /// damaged records to ProfileBuilder::Skip.
  void (*parse)(Input& input, const ParseOptions& options, ProfileBuilder& out);

  /// Why a file of this format may hold nothing, and what to do about it.
  std::string_view if_empty;
};

using ParserTable = std::span<const Parser>;

/// The formats that fgkit reads. A program adds its own by passing a longer copy to ReadProfile.
ParserTable BuiltInParsers();

/// The parser with this name or alias. Throws UsageError, with a suggestion.
const Parser& FindParser(std::string_view name, ParserTable table = BuiltInParsers());

/// The parser that is surest of `head`, the earliest of equals; null if none knows it.
const Parser* DetectParser(std::string_view head, ParserTable table = BuiltInParsers());

}  // namespace fg
