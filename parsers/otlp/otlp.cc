#include "parsers/otlp/otlp.h"

#include <string>
#include <utility>

#include "base/text.h"
#include "parsers/otlp/json.h"
#include "parsers/otlp/loader.h"
#include "parsers/otlp/protobuf.h"

namespace fg {

Confidence SniffOtlp(std::string_view head) {
  return otlp::StartsProtobuf(head) || otlp::StartsJson(head) ? Confidence::kCertain
                                                              : Confidence::kNo;
}

void ParseOtlp(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  std::string bytes = input.ReadAll();
  const std::size_t size = bytes.size();
  otlp::Loader loader(input.name(), options, out);
  const auto add = [&loader](const otlp::Message& message) { loader.Add(message); };
  // Protobuf starts with a line feed, and the size that follows may read as a brace.
  const bool is_json = TrimLeft(bytes).starts_with('{') &&
                       !otlp::StartsProtobuf(std::string_view(bytes).substr(0, kSniffBytes));
  const std::size_t whole = is_json ? otlp::DecodeJson(std::move(bytes), input.name(), add)
                                    : otlp::DecodeProtobuf(bytes, input.name(), add);
  if (whole == 0) {
    throw ParseError(input.name(), {.byte = size},
                     "this OpenTelemetry profile is cut short; copy the whole file");
  }
  if (whole < size) {
    out.Report(DiagnosticCode::kTruncatedInput,
               ParseError(input.name(), {.byte = whole},
                          "a message is cut short, so the rest of the file is left out"));
  }
  loader.Finish();
}

}  // namespace fg
