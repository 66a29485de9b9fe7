#include "analysis/filters/printed_names.h"
#include "base/errors.h"
#include "base/text.h"
#include "cli/write_flags.h"

namespace fg {
namespace {

void ChooseListing(WriteRequest& request, const std::string& type, const std::string& pattern) {
  if (!request.type.empty() && request.type != type) {
    throw UsageError("--" + type + " cannot be combined with the output type " + request.type);
  }
  // A slip in the pattern shows before a long read or recording.
  CheckFunctionPattern(pattern, "--" + type);
  request.type = type;
  std::string& patterns = request.emit.listing.pattern;
  patterns += (patterns.empty() ? "" : "|") + pattern;
}

}  // namespace

void AddListingFlags(Flags& flags, WriteRequest& request) {
  ListingOptions& listing = request.emit.listing;
  flags.Section("Listings");
  flags.Value("--list", "PATTERN", "Print the source of matching functions, with each line's cost",
              [&](const std::string& pattern) { ChooseListing(request, "list", pattern); });
  flags.Value("--disasm", "PATTERN", "The same with instructions, through objdump",
              [&](const std::string& pattern) { ChooseListing(request, "disasm", pattern); });
  const auto add_folders = [&](const std::string& folders) {
    for (const std::string_view folder : Split(folders, ':')) {
      if (!folder.empty()) listing.source_paths.emplace_back(folder);
    }
  };
  flags.Value("--source-path", "DIR", "Look for sources in DIR too; may be repeated", add_folders);
  flags.Value("--source_path", "DIR", "", add_folders);
  flags.Switch("--intel-syntax", "Write x86 instructions in Intel's syntax", listing.intel_syntax);
  flags.Switch("--intel_syntax", "", listing.intel_syntax);
}

}  // namespace fg
