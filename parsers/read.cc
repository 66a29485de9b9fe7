#include "fgkit/read.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/errors.h"
#include "base/text.h"
#include "model/facts.h"
#include "model/merge.h"
#include "model/metrics.h"
#include "parsers/archives/archives.h"
#include "parsers/common/pasted_text.h"
#include "parsers/empty_profile.h"
#include "parsers/native/later_names.h"
#include "parsers/native/native.h"
#include "parsers/unused_options.h"
#include "parsers/waits/off_cpu.h"

namespace fg {
namespace {

bool HoldsNothing(const Profile& profile) {
  if (profile.metrics.empty()) return true;
  return profile.has_stacks() ? profile.stacks().samples.empty() : profile.edges().nodes.empty();
}

const Parser& ChooseParser(Input& input, const ReadOptions& options) {
  const Parser* named =
      options.format.empty() ? nullptr : &FindParser(options.format, options.parsers);
  const std::string_view head = input.Peek(kSniffBytes);
  if (head.size() < kSniffBytes && Trim(head).empty()) {
    throw EmptyProfile(fmt::format(
        "{}: the input is empty, so there are no samples. The profiler may have failed, or the "
        "program ended before the first sample; see the profiler's own messages",
        input.name()));
  }
  const Confidence fit = named != nullptr ? named->sniff(head) : Confidence::kNo;
  if (fit >= Confidence::kLikely) return *named;

  const Parser* detected = DetectParser(head, options.parsers);
  if (named == nullptr && detected != nullptr) return *detected;
  if (named == nullptr) {
    std::string_view rest = TrimLeft(head);
    throw Error(
        fmt::format("{}: not a profile in any format that fgkit reads; it starts {}. "
                    "--help lists the formats, and -f names one",
                    input.name(), Excerpt(TakeLine(rest))));
  }
  if (detected == nullptr || detected == named) return *named;
  const Confidence rival = detected->sniff(head);
  if (fit == Confidence::kPossible && rival != Confidence::kCertain) return *named;
  // A format that is only refused explains itself best, and `-f perf` is fair for perf.data.
  const bool same_tool = detected->name.starts_with(fmt::format("{}-", named->name));
  if (detected->summary.empty() || (same_tool && rival == Confidence::kCertain)) return *detected;
  throw Error(fmt::format("{}: this looks like {} input, not {}; use -f {}, or leave -f out",
                          input.name(), detected->name, named->name, detected->name));
}

Profile ParseWith(const Parser& parser, Input& input, const ParseOptions& options) {
  ProfileBuilder builder(options.strict);
  if (options.joins_threads) builder.JoinThreadsOfOneName();
  try {
    parser.parse(input, options, builder);
    return std::move(builder).Finish();
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    // The model refuses some values without knowing which file they came from.
    if (std::string_view(error.what()).starts_with(input.name())) throw;
    throw Error(fmt::format("{}: {}", input.name(), error.what()));
  }
}

/// A label replaces those of the same key that the input has.
void AddLabels(const std::vector<std::pair<std::string, std::string>>& labels, Profile& profile) {
  if (labels.empty()) return;
  if (!profile.has_stacks()) {
    return Report(profile, {DiagnosticCode::kUnusedOption,
                            "--label has no effect on a call graph, which has no samples to label; "
                            "convert it with -t folded first"});
  }
  // kNoThread can have no labels, so its samples move to a row that can.
  ThreadId nameless = kNoThread;
  const auto move_off_no_thread = [&](Sample& sample) {
    if (sample.thread != kNoThread) return;
    if (nameless == kNoThread) nameless = profile.threads.Add({});
    sample.thread = nameless;
  };
  for (Sample& sample : profile.stacks().samples) move_off_no_thread(sample);
  for (Moment& moment : profile.stacks().timeline) move_off_no_thread(moment.sample);
  bool replaced = false;
  for (const ThreadId id : profile.threads.ids()) {
    if (id == kNoThread) continue;
    auto& own = profile.threads[id].labels;
    for (const auto& label : labels) {
      replaced |= std::erase_if(own, [&](const auto& old) { return old.first == label.first; }) > 0;
      const auto is_later = [&](const auto& old) { return old.first > label.first; };
      own.insert(std::ranges::find_if(own, is_later), label);
    }
  }
  if (replaced) Rebuild(profile);
}

}  // namespace

Profile ReadProfile(Input& input, const ReadOptions& options) {
  if (NeedsUnpacking(input, options)) return ReadUnpacked(input, options);
  std::optional<PlainText> plain = AsWritten(input, options.parsers);
  Input& written = plain ? plain->input : input;
  const Parser& parser = ChooseParser(written, options);
  Profile profile = ParseWith(parser, written, options.parse);
  if (plain && plain->left_out) Report(profile, *plain->left_out);
  if (HoldsNothing(profile)) {
    std::string message = fmt::format("{}: this {} profile is empty", input.name(), parser.name);
    if (!parser.if_empty.empty()) message += fmt::format(": {}", parser.if_empty);
    for (const std::string& note : profile.notes) message += fmt::format("\n{}", note);
    throw EmptyProfile(message);
  }
  if (parser.parse == ParseNative) NameLater(profile, options.parse, options.lists_code);
  ReportUnusedOptions(parser, options, profile);
  MergeHybridMetrics(profile);
  if (!options.keep_marks) TakeMarksFromNames(profile);
  ExplainWaits(profile, parser.name);
  AddLabels(options.labels, profile);
  return profile;
}

}  // namespace fg
