#include "parsers/firefox/firefox.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "base/checked.h"
#include "base/text.h"
#include "model/names/word_lists.h"
#include "model/units.h"
#include "parsers/firefox/document.h"
#include "parsers/firefox/frames.h"
#include "parsers/firefox/stacks.h"
#include "parsers/firefox/threads.h"
#include "parsers/json/stream.h"

namespace fg {
namespace firefox {
namespace {

constexpr std::int64_t kOldestGecko = 3;
constexpr std::int64_t kNewestGecko = 36;
constexpr std::int64_t kNewestProcessed = 75;
/// From this processed version on, a caller's address is inside its call.
constexpr std::int64_t kFirstWithCallAddresses = 38;
constexpr std::string_view kSlabsMagic = "\xDC\xDFJSLB";

struct Version {
  bool processed = false;
  std::int64_t number = 0;

  std::int64_t newest() const { return processed ? kNewestProcessed : kNewestGecko; }
};

Version VersionOf(const ProcessPart& root) {
  const auto number = [&](std::string_view key) {
    return ParseFixed(root.field(key), 0).value_or(0);
  };
  // The first processed profiles have no version of their own.
  const bool processed = !root.field("preprocessedProfileVersion").empty() ||
                         (!root.threads.empty() && root.threads[0].tables.contains("funcTable"));
  return {processed, number(processed ? "preprocessedProfileVersion" : "version")};
}

/// What in a document of a later version may give its numbers another meaning; empty if nothing.
std::string UnknownLayout(const Document& document) {
  std::set<const CellTable*> checked;
  for (const ProcessPart& process : document) {
    for (const ThreadPart& thread : process.threads) {
      const Part* const tables =
          thread.tables.contains("stackTable") ? static_cast<const Part*>(&thread) : &process;
      for (const CellTable* table : {&thread.table("samples"), &tables->table("stackTable")}) {
        if (!checked.insert(table).second) continue;
        std::set<std::int64_t> sizes;
        for (const std::string_view name : table->ColumnNames()) {
          if (!IsAny(name,
                     {"stack", "time", "timeDeltas", "weight", "threadCPUDelta", "eventDelay",
                      "responsiveness", "argumentValues", "frame", "prefix", "prefixOffset"})) {
            return fmt::format("it has the unknown column {}", Excerpt(name));
          }
          sizes.insert(table->Column(name).size());
        }
        sizes.erase(0);
        if (sizes.size() > 1) return "the columns of a table differ in length";
      }
      if (thread.table("samples").ColumnNames().empty()) return "a thread has no table of samples";
    }
  }
  return {};
}

class DocumentCosts {
 public:
  DocumentCosts(const Document& document, Version version, std::string_view input_name,
                const ParseOptions& options, ProfileBuilder& out)
      : document_(document),
        root_(document.front()),
        version_(version),
        input_name_(input_name),
        options_(options),
        out_(out),
        namer_(options, out) {}

  void Add() {
    // All frames are announced before the first is named.
    for (const ProcessPart& process : document_) {
      for (const ThreadPart& thread : process.threads) StacksOf(thread, process);
    }
    std::int64_t stackless = 0;
    for (const ProcessPart& process : document_) {
      const ThreadContext context = ContextOf(process);
      for (const ThreadPart& thread : process.threads) {
        stackless += AddThreadCosts(thread, StacksOf(thread, process), context, out_);
      }
    }
    if (stackless > 0) {
      out_.Report(DiagnosticCode::kPartNotShown,
                  fmt::format("left out {} with no stack, as the Firefox Profiler does",
                              Plural(stackless, "sample")),
                  stackless);
    }
    AddInfo();
  }

 private:
  static std::int64_t StartOf(const ProcessPart& process) {
    return ParseFixed(process.field("startTime"), kTimeDecimals).value_or(0);
  }

  StackRows& StacksOf(const ThreadPart& thread, const ProcessPart& process) {
    const Part& tables =
        thread.tables.contains("stackTable") ? static_cast<const Part&>(thread) : process;
    if (const auto known = stacks_.find(&tables); known != stacks_.end()) return known->second;
    const bool return_addresses = !version_.processed || version_.number < kFirstWithCallAddresses;
    const auto sites_of = version_.processed ? ProcessedSites : GeckoSites;
    return stacks_
        .try_emplace(&tables, tables.table("stackTable"), sites_of(tables, process),
                     root_.categories, return_addresses, namer_, out_)
        .first->second;
  }

  ThreadContext ContextOf(const ProcessPart& process) const {
    const bool has_start = StartOf(process) != 0 && StartOf(root_) != 0;
    return {.input_name = input_name_,
            .timeline = options_.detail.timeline,
            .categories = root_.categories,
            .shared_strings = process.strings,
            .cpu_unit = root_.field("threadCPUDelta"),
            .has_clock = root_.field("time") != "bytes",
            .time_shift = has_start ? CheckedSubtract(StartOf(process), StartOf(root_)) : 0};
  }

  void AddInfo() {
    // perf counts from the machine's start instead.
    constexpr std::int64_t kYear2001 = 1'000'000'000'000'000'000;
    ProfileInfo& info = out_.info();
    if (StartOf(root_) >= kYear2001) info.start_time = StartOf(root_);
    if (root_.field("importedFrom") != "fgkit") info.command = root_.field("product");
    const Table<MetricId, Metric>& metrics = out_.profile().metrics;
    for (const MetricId metric : metrics.ids()) {
      if (metrics[metric].name == "samples") info.default_metric = metric;
    }
  }

  const Document& document_;
  const ProcessPart& root_;
  Version version_;
  std::string_view input_name_;
  const ParseOptions& options_;
  ProfileBuilder& out_;
  SiteNamer namer_;
  std::map<const Part*, StackRows> stacks_;
};

/// Versions come every few weeks, and most change only what we do not read. So a later one is read
/// if its tables are laid out as we know them, and nothing in them seems damaged.
void AddLaterVersion(const Document& document, Version version, std::string_view input_name,
                     const ParseOptions& options, ProfileBuilder& out) {
  const std::string later = fmt::format(
      "this is version {} of the Firefox Profiler's {} format, and fgkit knows up to {}",
      version.number, version.processed ? "processed" : "Gecko", version.newest());
  std::string problem = UnknownLayout(document);
  if (problem.empty()) {
    DocumentCosts(document, version, input_name, options, out).Add();
    const std::vector<Diagnostic>& told = out.profile().diagnostics;
    if (out.profile().functions.empty() ||
        std::ranges::count(told, DiagnosticCode::kDamagedRecord, &Diagnostic::code) > 0) {
      problem = "its stacks are written in another way";
    }
  }
  if (!problem.empty()) {
    throw Error(fmt::format("{}; {}. Use a later fgkit, or an earlier profiler", later, problem));
  }
  out.Note(later + "; its samples and stacks have the known columns, so they were read");
}

}  // namespace
}  // namespace firefox

Confidence SniffFirefox(std::string_view head) {
  if (head.starts_with(firefox::kSlabsMagic)) return Confidence::kCertain;
  const JsonOutline outline(head);
  const auto has_any = [&](std::string_view prefix, std::string_view keys) {
    return std::ranges::any_of(SplitWords(keys), [&](std::string_view key) {
      return outline.Has(fmt::format("{}{}", prefix, key));
    });
  };
  if (!has_any("",
               "meta libs threads shared counters pages processes sources pausedRanges "
               "profilerOverhead profilingLog profileGatheringLog jsTracerDictionary "
               "profileJSON symbolicationTable")) {
    return Confidence::kNo;
  }
  if (has_any("meta/", "preprocessedProfileVersion markerSchema stackwalk") ||
      has_any("libs//", "breakpadId") || has_any("shared/", "stringArray") ||
      has_any("threads//", "stringArray stringTable stackTable frameTable funcTable") ||
      has_any("shared/", "stackTable frameTable funcTable resourceTable nativeSymbols")) {
    return Confidence::kCertain;
  }
  // Any one of these can fill the head by itself.
  const bool fits =
      has_any("threads//",
              "samples markers resourceTable nativeSymbols nativeAllocations "
              "jsAllocations jsTracer jsTracerEvents pausedRanges libs fgkit "
              "tracedValues tracedValuesBuffer tracedObjectShapes") ||
      has_any("shared/", "sources sourceLocationTable") || has_any("sources/", "schema data") ||
      has_any("counters//", "samples sampleGroups sample_groups") ||
      has_any("pages//", "innerWindowID embedderInnerWindowID docshellId favicon") ||
      has_any("processes//", "meta libs threads counters pages sources profilingLog") ||
      has_any("meta/", "categories extensions visualMetrics") ||
      has_any("",
              "pausedRanges profilerOverhead profilingLog profileGatheringLog "
              "jsTracerDictionary profileJSON symbolicationTable");
  return fits ? Confidence::kLikely : Confidence::kNo;
}

void ParseFirefox(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  if (input.Peek(firefox::kSlabsMagic.size()) == firefox::kSlabsMagic) {
    throw Error(
        "this is a Firefox Profiler file in the binary form JSLB, which fgkit does not read. Have "
        "the profiler write a file whose name ends in .json or .json.gz");
  }
  const firefox::Document document = firefox::ReadDocument(input);
  const firefox::Version version = firefox::VersionOf(document.front());
  const bool is_too_old =
      !version.processed && version.number > 0 && version.number < firefox::kOldestGecko;
  if (is_too_old || document.front().field("format").starts_with("profileJSON")) {
    throw Error(
        "this profile is in a format of Cleopatra, the Firefox Profiler's forerunner, which "
        "neither that nor fgkit reads. Record it again with a current Firefox");
  }
  if (version.number > version.newest()) {
    return firefox::AddLaterVersion(document, version, input.name(), options, out);
  }
  firefox::DocumentCosts(document, version, input.name(), options, out).Add();
}

}  // namespace fg
