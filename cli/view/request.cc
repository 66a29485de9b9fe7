#include "cli/view/request.h"

#include <climits>

#include "base/errors.h"
#include "base/text.h"
#include "cli/reading.h"
#include "cli/write_flags.h"

namespace fg {
namespace {

CommandInfo DescribeView() {
  return {.name = "fg-view",
          .summary = "browse a profile, a difference or a running process in a terminal",
          .usage = "FILE... | --diff BEFORE AFTER | -p PID [options]",
          .epilogue =
              "Several files are summed. In the browser, ? shows the keys and q quits.\n"
              "Exit status: 0 done, 1 bad input or failure, 2 wrong usage."};
}

void AddLiveFlags(Flags& flags, ViewRequest& request) {
  RecordOptions& options = request.record;
  flags.Section("A running process");
  flags.Integer("-p,--pid", "PID", "Sample this process and its children, and show them live", 1,
                INT_MAX, [&](int pid) { options.pid = pid; });
  flags.Number("--window", "SECONDS", "Show the samples of so many seconds (default 5)", 1, 3600,
               [&](double seconds) { request.window = std::chrono::duration<double>(seconds); });
  flags.Integer("-F,--frequency", "HZ", "Samples a second, for each thread", 1,
                RecordOptions::kMaxFrequency, [&](int hertz) {
                  options.frequency = hertz;
                  options.fixed_frequency = true;
                });
  flags.Choice("--backend", "NAME", "perf or ptrace (default: the first that works)",
               {"perf", "ptrace"}, [&](const std::string& name) {
                 options.backend = name == "perf" ? BackendKind::kPerf : BackendKind::kPtrace;
               });
}

}  // namespace

std::optional<ViewRequest> ParseViewRequest(const Arguments& arguments) {
  ViewRequest request;
  Sides<Arguments>& runs = request.runs;
  ListingOptions& listing = request.write.emit.listing;
  bool diff = false;
  Flags flags(DescribeView());
  flags.Operands(request.paths);
  flags.Section("Comparing");
  flags.Switch("--diff", "Compare the two inputs, BEFORE and AFTER, as fg-diff does", diff);
  flags.Values("--before", "FILE", "Several runs before the change", runs.before);
  flags.Values("--after", "FILE", "Several runs after it", runs.after);
  flags.Switch("--normalize", "Compare shares of each run's total", request.normalize);
  AddLiveFlags(flags, request);
  AddReadFlags(flags, request.read);
  AddSumFlags(flags, request.read);
  AddTransformFlags(flags, request.write.transforms, false);
  flags.Section("Listings");
  flags.Value("--source-path", "DIR", "Look for sources in DIR too; may be repeated",
              [&](const std::string& folders) {
                for (const std::string_view folder : Split(folders, ':')) {
                  if (!folder.empty()) listing.source_paths.emplace_back(folder);
                }
              });
  flags.Switch("--intel-syntax", "Write x86 instructions in Intel's syntax", listing.intel_syntax);
  AddRuleFlags(flags, request.write);
  if (!flags.Parse(arguments)) return std::nullopt;

  if (!request.read.keep_times && DetailFor(request.write.transforms).timeline) {
    throw UsageError("--from and --to need the times that --no-times leaves out");
  }
  request.read.lists_code = true;
  request.write.transforms.inlined_frames &= request.read.parse.inlines;
  listing.binary = request.read.parse.binary;
  listing.symfs = request.read.parse.symfs;
  const bool has_runs = !runs.before.empty() || !runs.after.empty();
  if (request.record.pid != 0) {
    if (diff || has_runs || !request.paths.empty()) throw UsageError("give files or -p, not both");
  } else if (diff || has_runs) {
    if (!has_runs && request.paths.size() == 2) {
      runs = {{request.paths.front()}, {request.paths.back()}};
      request.paths.clear();
    }
    if (runs.before.empty() || runs.after.empty() || !request.paths.empty()) {
      throw UsageError("to compare, give --diff BEFORE AFTER, or --before FILE... --after FILE...");
    }
    runs = {ExpandInputs(runs.before), ExpandInputs(runs.after)};
  } else {
    request.paths = ExpandInputs(request.paths);
  }
  return request;
}

}  // namespace fg
