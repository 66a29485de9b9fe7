#pragma once

#include <rapidjson/writer.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/escape.h"
#include "base/output.h"
#include "model/profile.h"
#include "model/units.h"

namespace fg {

/// RapidJSON's streaming writer, with the values that profiles hold.
class JsonWriter : public rapidjson::Writer<Output> {
 public:
  explicit JsonWriter(Output& out) : Writer(out) {}

  /// Starts a member of an object: `json.Member("name").Text(name)`.
  JsonWriter& Member(const char* key) {
    Key(key);
    return *this;
  }

  /// Any bytes: RapidJSON itself would let invalid UTF-8 through.
  void Text(std::string_view text) {
    const std::string valid = ValidUtf8(text);
    String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
  }

  void TextOrNull(std::string_view text) {
    if (text.empty()) {
      Null();
    } else {
      Text(text);
    }
  }

  /// A number that is already spelled.
  void Number(std::string_view digits) {
    RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
  }

  void Count(std::optional<std::int64_t> count) { count ? Int64(*count) : Null(); }

  /// A stored value, exactly, in the metric's unit.
  void Cost(std::optional<std::int64_t> stored, const Metric& metric) {
    if (stored && metric.decimals != 0) {
      Number(FormatExact(*stored, metric));
    } else {
      Count(stored);
    }
  }

  void MetricObject(const Metric& metric) {
    StartObject();
    Member("name").Text(metric.name);
    Member("unit").Text(metric.unit);
    EndObject();
  }

  /// An array with one object for each code.
  void Diagnostics(std::span<const Diagnostic> diagnostics) {
    StartArray();
    for (const auto& [code, message, count, first] : SumByCode(diagnostics)) {
      const DiagnosticKind& kind = KindOf(code);
      StartObject();
      Member("code").Text(kind.name);
      Member("severity").Text(SeverityName(kind.severity));
      Member("count").Int64(count);
      Member("message").Text(message);
      Member("advice").TextOrNull(kind.advice);
      first.line != 0 ? Member("line").Uint64(first.line) : Member("line").Null();
      first.byte != 0 ? Member("byte").Uint64(first.byte) : Member("byte").Null();
      EndObject();
    }
    EndArray();
  }
};

}  // namespace fg
