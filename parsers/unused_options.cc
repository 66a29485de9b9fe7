#include "parsers/unused_options.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace fg {

void ReportUnusedOptions(const Parser& parser, const ReadOptions& options, Profile& profile) {
  // Nothing is known of what a parser from outside reads.
  if (std::ranges::count(BuiltInParsers(), parser.parse, &Parser::parse) == 0) return;
  const auto check = [&](std::string_view flag, bool is_set, std::string_view formats) {
    if (!is_set || std::ranges::count(SplitWords(formats), parser.name) > 0) return;
    Report(profile,
           {DiagnosticCode::kUnusedOption,
            fmt::format("{} has no effect on {} input, only on: {}", flag, parser.name, formats)});
  };
  constexpr std::string_view kWithAddresses =
      "perf-data gmon pprof pprof-legacy heaptrack jemalloc sysprof-capture firefox";
  const std::string named_later = fmt::format("{} etrace native", kWithAddresses);
  const ParseOptions& given = options.parse;
  check("--binary", !given.binary.empty() && !options.lists_code, named_later);
  check("--debug-dir", !given.debug_dirs.empty(), named_later);
  check("--symfs", !given.symfs.empty() && !options.lists_code, kWithAddresses);
  check("--kallsyms", !given.kallsyms.empty(), "perf-data sysprof-capture");
  check("--inline", given.always_inline, "perf-data");
  check("--snapshot", !given.snapshot.empty(), "massif");
}

}  // namespace fg
