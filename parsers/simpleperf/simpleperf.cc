#include "parsers/simpleperf/simpleperf.h"

#include "parsers/simpleperf/protobuf_report.h"
#include "parsers/simpleperf/text_report.h"

namespace fg {
namespace {

/// The version that follows the magic is no text.
bool IsSimpleperfProtobuf(std::string_view head) {
  const std::size_t size = simpleperf::kReportMagic.size();
  return head.starts_with(simpleperf::kReportMagic) && head.size() > size + 1 &&
         head[size + 1] == 0;
}

}  // namespace

Confidence SniffSimpleperf(std::string_view head) {
  return IsSimpleperfProtobuf(head) || simpleperf::IsTextReport(head) ? Confidence::kCertain
                                                                      : Confidence::kNo;
}

void ParseSimpleperf(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  simpleperf::SampleSink sink(options.detail, out);
  if (IsSimpleperfProtobuf(input.Peek(kSniffBytes))) {
    simpleperf::ReadProtobufReport(input, sink, out);
  } else {
    simpleperf::ReadTextReport(input, sink, out);
  }
  sink.Finish();
}

}  // namespace fg
