#include "parsers/pprof/pprof.h"

#include <string>

#include "parsers/pprof/decode.h"
#include "parsers/pprof/legacy_cpu.h"
#include "parsers/pprof/legacy_text.h"
#include "parsers/pprof/load.h"
#include "symbols/elf/file_age.h"

namespace fg {

Confidence SniffPprof(std::string_view head) {
  constexpr int kBeyondChance = 100;
  const int records = pprof::CountLeadingRecords(head);
  if (records >= kBeyondChance) return Confidence::kCertain;
  return records > 0 ? Confidence::kLikely : Confidence::kNo;
}

void ParsePprof(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  const std::string bytes = input.ReadAll();
  pprof::Message message;
  pprof::Decode(bytes, input.name(), message);
  if (message.end_time == 0)
    message.end_time = WrittenAt(input.seekable_descriptor(), input.path());
  pprof::Load(message, input.name(), options, out);
}

Confidence SniffPprofLegacy(std::string_view head) {
  return pprof::IsLegacyCpu(head) || pprof::IsLegacyText(head) ? Confidence::kCertain
                                                               : Confidence::kNo;
}

void ParsePprofLegacy(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  pprof::Message message = pprof::IsLegacyCpu(input.Peek(kSniffBytes))
                               ? pprof::ReadLegacyCpu(input, out)
                               : pprof::ReadLegacyText(input, out);
  message.end_time = WrittenAt(input.seekable_descriptor(), input.path());
  pprof::Load(message, input.name(), options, out);
}

}  // namespace fg
