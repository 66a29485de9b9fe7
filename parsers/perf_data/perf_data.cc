#include "parsers/perf_data/perf_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "parsers/common/code_frames.h"
#include "parsers/perf_data/address_stacks.h"
#include "parsers/perf_data/format.h"
#include "parsers/perf_data/pipeline.h"
#include "parsers/perf_data/sample_reader.h"
#include "symbols/elf/file_age.h"

namespace fg {
namespace {

// Without a build id, a file that the user named is taken on trust.
void NoteNewerBinaries(const ModuleSet& modules, std::span<const CodeLocation> locations,
                       ProfileBuilder& out) {
  if (modules.paths().binaries.empty() && modules.paths().symfs.empty()) return;
  std::set<const CodeModule*> seen;
  for (const CodeLocation& location : locations) {
    const CodeModule* const module = location.module;
    if (seen.insert(module).second && module->identity().build_id.empty() &&
        module->object() != nullptr &&
        ChangedAfter(module->object()->path(), modules.origin().end_time)) {
      out.Report(DiagnosticCode::kUncheckedBinary, NewerBinaryWarning(module->object()->path()));
    }
  }
}

void NoteUnusedBinary(const std::string& binary, std::span<const CodeLocation> locations,
                      ProfileBuilder& out) {
  if (binary.empty() || locations.empty()) return;
  const std::string build_id = ObjectFile::Open(binary)->build_id();
  const bool used = std::ranges::any_of(locations, [&](const CodeLocation& location) {
    const ObjectFile* const object = location.module->object();
    // One that was tried and refused has a note of its own.
    if (object == nullptr) return location.module->refused_path() == binary;
    return object->path() == binary || (!build_id.empty() && object->build_id() == build_id);
  });
  if (used) return;
  out.Report(DiagnosticCode::kUnusedOption,
             fmt::format("{} is not used: no sample is in that build of it. Where perf recorded no "
                         "build id, as with "
                         "-z or -o -, a copy must have the recorded file name",
                         binary));
}

}  // namespace

Confidence SniffPerfData(std::string_view head) {
  const bool magic = head.starts_with(perf_data::kMagic) ||
                     head.starts_with(perf_data::kBigEndianMagic) ||
                     head.starts_with(perf_data::kVersion1Magic);
  return magic ? Confidence::kCertain : Confidence::kNo;
}

void ParsePerfData(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  ModuleSet modules(SymbolPathsOf(options),
                    {.end_time = WrittenAt(input.seekable_descriptor(), input.path())});
  perf_data::SampleReader reader(input, options.detail, modules, out);
  perf_data::AddressStacks sums(options);
  perf_data::SumSamples(reader, options.jobs, sums);
  reader.Finish();
  for (const auto& entry : reader.switches_in())
    sums.scheduling().AddSwitchIn(entry.tid, entry.time);
  modules.DisownReplacedFiles();
  NoteUnusedBinary(options.binary, sums.locations(), out);
  NoteNewerBinaries(modules, sums.locations(), out);
  std::move(sums).Finish(reader.recording(), out);
  out.info().thread_roots = true;
}

}  // namespace fg
