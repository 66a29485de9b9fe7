#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffOtlp(std::string_view head);

/// Reads ProfilesData, or an export request, of opentelemetry-proto 1.6 to 1.11: in protobuf or
/// JSON, and one message or many, as the Collector's file exporter writes them.
void ParseOtlp(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kOtlpParser{
    .name = "otlp",
    .aliases = "opentelemetry",
    .summary = "OpenTelemetry profiles (schema 1.6 to 1.11), in protobuf or JSON",
    .sniff = SniffOtlp,
    .parse = ParseOtlp,
    .if_empty = "it has no samples. The machine may have been idle while the agent reported"};

}  // namespace fg
