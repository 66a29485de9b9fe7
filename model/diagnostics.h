// What a user should hear about a profile, in a form that programs can act on.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.h"

namespace fg {

struct Profile;

enum class Severity : std::uint8_t {
  kInfo,
  kEstimate,  ///< Some numbers are not exact.
  kDataLoss,  ///< Some of what happened is not in the profile. Pictures say so on their face.
};

/// "info", "estimate" or "data-loss".
std::string_view SeverityName(Severity severity);

/// Each has a row in the table in diagnostics.cc. Files hold the names, never these numbers.
enum class DiagnosticCode : std::uint8_t {
  kNote,
  kDamagedRecord,
  kTruncatedInput,
  kLostSamples,
  kLostEvents,
  kUnpairedRecord,
  kUnreadData,
  kEmptyInput,
  kUnsampledTime,
  kCrashed,
  kRepairedRecord,
  kAmbiguousInput,
  kRoundedValues,
  kEstimatedCosts,
  kInexactFilter,
  kBiasedSampling,
  kFewSamples,
  kCutStacks,
  kLostCallers,
  kMissingSymbols,
  kUnusableBinary,
  kUncheckedBinary,
  kNoSymbolColumn,
  kMissingDetail,
  kPartNotShown,
  kTotalMismatch,
  kProfilerMessage,
  kMixedBuilds,
  kOtherMetrics,
  kTwoColumns,
  kNoMatch,
  kUnusedOption,
  kSampledHeap,
  kLostFrees,
  kHeapUnavailable,
  kIdleLeftOut,
  kDeadlock,
  kContendedLock,
  kThrottled,
  kUnexplainedWaits,
  kUnknownRuntime,
  kStaleFrames,
  kRuntimeOptions,
  kPageFaults,
  kUnreadableInput,
};

/// One row in the table of codes.
struct DiagnosticKind {
  DiagnosticCode code{};
  std::string_view name;  ///< Stable, as in "damaged-record".
  Severity severity = Severity::kInfo;
  std::string_view advice;
  /// What a caption says; empty for nothing. A "{}" in it stands for a count of `noun`.
  std::string_view face;
  std::string_view noun;
};

std::span<const DiagnosticKind> DiagnosticKinds();
const DiagnosticKind& KindOf(DiagnosticCode code);

/// kNote for a name that this release does not know.
DiagnosticCode DiagnosticCodeNamed(std::string_view name);

struct Diagnostic {
  DiagnosticCode code = DiagnosticCode::kNote;
  std::string message;     ///< A whole sentence, ready to print. Its wording may change.
  std::int64_t count = 1;  ///< Of the records, samples or files that it is about.
  Position position;       ///< Of the first in its input; all zero if it has no place there.
  bool operator==(const Diagnostic&) const = default;
};

/// Adds a note and its code to a finished profile.
void Report(Profile& profile, Diagnostic diagnostic);

/// One for each of the profile's notes, in their order. A note that has no code gets kNote.
std::vector<Diagnostic> DiagnosticsOf(const Profile& profile);

/// One for each code among `diagnostics`: the first, with the sum of their counts.
std::vector<Diagnostic> SumByCode(std::span<const Diagnostic> diagnostics);

/// Phrases for a caption that say what is missing, such as "3 damaged records skipped".
std::vector<std::string> DescribeLosses(std::span<const Diagnostic> diagnostics);

}  // namespace fg
