#include "model/diagnostics.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/checked.h"
#include "model/profile.h"
#include "model/units.h"

namespace fg {

std::span<const DiagnosticKind> DiagnosticKinds() {
  using enum DiagnosticCode;
  using enum Severity;
  // In the order of the codes. Captions count lost samples from ProfileInfo.
  static constexpr auto kKinds = std::to_array<DiagnosticKind>({
      {kNote, "note", kInfo, ""},
      {kDamagedRecord, "damaged-record", kDataLoss,
       "--strict stops at the first one; save the profile again if you can", "{} skipped",
       "damaged record"},
      {kTruncatedInput, "truncated-input", kDataLoss,
       "let the profiler finish, and copy the whole file", "the input is cut short"},
      {kLostSamples, "lost-samples", kDataLoss, "a lower rate (-F) or a larger buffer avoids that"},
      {kLostEvents, "lost-events", kDataLoss, "record at a lower rate, or with a larger buffer",
       "the profiler lost events"},
      {kUnpairedRecord, "unpaired-record", kDataLoss,
       "start the trace before the work, and end it after", "{} left out", "unpaired record"},
      {kUnreadData, "unread-data", kDataLoss, "the message says which part, and why",
       "part of the input is left out"},
      {kEmptyInput, "empty-input", kDataLoss, "see the profiler's own messages for that run", "{}",
       "empty input"},
      {kUnsampledTime, "unsampled-time", kDataLoss, "try another back end or a higher rate",
       "some CPU time was not sampled"},
      {kCrashed, "crashed", kDataLoss,
       "fix the crash first, as the profile holds only the work before it", "the program crashed"},
      {kRepairedRecord, "repaired-record", kEstimate, "check the tool that wrote the input"},
      {kAmbiguousInput, "ambiguous-input", kEstimate,
       "save the profile again, with nothing else in the file and with the usual fields"},
      {kRoundedValues, "rounded-values", kEstimate, "scale the weights to whole numbers"},
      {kEstimatedCosts, "estimated-costs", kEstimate, "use a profiler that records whole stacks"},
      {kInexactFilter, "inexact-filter", kEstimate, "use a profiler that records whole stacks"},
      {kBiasedSampling, "biased-sampling", kEstimate, "try another back end or rate"},
      {kFewSamples, "few-samples", kEstimate, "record for longer, or at a higher rate"},
      {kCutStacks, "cut-stacks", kEstimate, "copy more of the stack, or build with frame pointers"},
      {kLostCallers, "lost-callers", kEstimate,
       "keep frame pointers, or record with DWARF unwinding"},
      {kMissingSymbols, "missing-symbols", kInfo,
       "install debug symbols, or use a build that is not stripped"},
      {kUnusableBinary, "unusable-binary", kInfo,
       "point to the right file with --binary or --symfs"},
      {kUncheckedBinary, "unchecked-binary", kInfo,
       "make sure that the binary is the build that was recorded"},
      {kNoSymbolColumn, "no-symbol-column", kInfo, "add symbol to perf report's --sort"},
      {kMissingDetail, "missing-detail", kInfo, "record again with that detail"},
      {kPartNotShown, "part-not-shown", kInfo, "the message says which part, and why"},
      {kTotalMismatch, "total-mismatch", kInfo, "trust the sum of the costs, not the stated total"},
      {kProfilerMessage, "profiler-message", kInfo,
       "keep the profiler's standard error out of the file"},
      {kMixedBuilds, "mixed-builds", kInfo,
       "--keep-builds-apart gives each build its own functions"},
      {kOtherMetrics, "other-metrics", kInfo, "--event chooses another metric"},
      {kTwoColumns, "two-columns", kInfo, "fg-diff compares the two"},
      {kNoMatch, "no-match", kInfo, "--list-functions '*' shows the functions' names"},
      {kUnusedOption, "unused-option", kInfo, "leave the option out"},
      {kSampledHeap, "sampled-heap", kEstimate, "--heap-interval 1 records every allocation"},
      {kLostFrees, "lost-frees", kDataLoss, "record again with a larger --heap-interval",
       "some frees were not recorded"},
      {kHeapUnavailable, "heap-unavailable", kInfo,
       "start a dynamically linked program as fg-record's command"},
      {kIdleLeftOut, "idle-left-out", kInfo, "--idle shows it"},
      {kDeadlock, "deadlock", kInfo, "take the locks in one order everywhere"},
      {kContendedLock, "contended-lock", kInfo, "--event lock-held shows who held it"},
      {kThrottled, "throttled", kInfo, "raise the CPU quota, or run fewer threads"},
      {kUnexplainedWaits, "unexplained-waits", kEstimate, "record for longer, or at a higher rate"},
      {kUnknownRuntime, "unknown-runtime", kInfo, "use a version that is supported"},
      {kStaleFrames, "stale-frames", kEstimate, "record on a machine with a free core"},
      {kRuntimeOptions, "runtime-options", kInfo,
       "--no-runtime-options leaves the command as it is"},
      {kPageFaults, "page-faults", kInfo, "fg-record -e page-faults shows where they happen"},
      {kUnreadableInput, "unreadable-input", kDataLoss,
       "convert that file alone to see what is wrong", "{} left out", "unreadable input"},
  });
  return kKinds;
}

const DiagnosticKind& KindOf(DiagnosticCode code) {
  return DiagnosticKinds()[static_cast<std::size_t>(code)];
}

DiagnosticCode DiagnosticCodeNamed(std::string_view name) {
  const auto kind = std::ranges::find(DiagnosticKinds(), name, &DiagnosticKind::name);
  return kind == DiagnosticKinds().end() ? DiagnosticCode::kNote : kind->code;
}

std::string_view SeverityName(Severity severity) {
  return std::array{"info", "estimate", "data-loss"}.at(static_cast<std::size_t>(severity));
}

void Report(Profile& profile, Diagnostic diagnostic) {
  profile.notes.push_back(diagnostic.message);
  profile.diagnostics.push_back(std::move(diagnostic));
}

std::vector<Diagnostic> DiagnosticsOf(const Profile& profile) {
  absl::flat_hash_map<std::string_view, const Diagnostic*> coded;
  for (const Diagnostic& row : profile.diagnostics) coded.emplace(row.message, &row);
  std::vector<Diagnostic> all;
  for (const std::string& note : profile.notes) {
    const auto row = coded.find(note);
    all.push_back(row != coded.end() ? *row->second : Diagnostic{.message = note});
  }
  return all;
}

std::vector<Diagnostic> SumByCode(std::span<const Diagnostic> diagnostics) {
  std::vector<Diagnostic> sums;
  for (const Diagnostic& diagnostic : diagnostics) {
    const auto sum = std::ranges::find(sums, diagnostic.code, &Diagnostic::code);
    if (sum == sums.end()) {
      sums.push_back(diagnostic);
    } else {
      Accumulate(sum->count, diagnostic.count);
    }
  }
  return sums;
}

std::vector<std::string> DescribeLosses(std::span<const Diagnostic> diagnostics) {
  std::vector<std::string> phrases;
  for (const Diagnostic& sum : SumByCode(diagnostics)) {
    const DiagnosticKind& kind = KindOf(sum.code);
    if (kind.face.empty()) continue;
    phrases.push_back(fmt::format(fmt::runtime(kind.face), Plural(sum.count, kind.noun)));
  }
  return phrases;
}

}  // namespace fg
