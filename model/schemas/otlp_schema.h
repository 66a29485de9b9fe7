// OpenTelemetry's profiles.proto, as of opentelemetry-proto 1.10 and 1.11, which a parser reads and
// an emitter writes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "base/checked.h"
#include "model/profile.h"
#include "model/units.h"

namespace fg::otlp {

// The numbers of each message's fields.
// clang-format off
struct DataField { enum : std::uint32_t { kResourceProfiles = 1, kDictionary }; };
struct ResourceProfilesField { enum : std::uint32_t { kResource = 1, kScopeProfiles }; };
struct ResourceField { enum : std::uint32_t { kAttributes = 1 }; };
struct ScopeProfilesField { enum : std::uint32_t { kScope = 1, kProfiles }; };
struct ScopeField { enum : std::uint32_t { kName = 1 }; };
struct DictionaryField {
  enum : std::uint32_t {
    kMappings = 1, kLocations, kFunctions, kLinks, kStrings, kAttributes, kStacks
  };
};
struct ProfileField {
  enum : std::uint32_t {
    kSampleType = 1, kSamples, kTime, kDuration, kPeriodType, kPeriod,
    kPayloadFormat = 9, kPayload, kAttributes
  };
};
struct ValueTypeField { enum : std::uint32_t { kType = 1, kUnit }; };
struct SampleField { enum : std::uint32_t { kStack = 1, kAttributes, kLink, kValues, kTimes }; };
struct MappingField { enum : std::uint32_t { kStart = 1, kLimit, kOffset, kFile, kAttributes }; };
struct StackField { enum : std::uint32_t { kLocations = 1 }; };
struct LocationField { enum : std::uint32_t { kMapping = 1, kAddress, kLines, kAttributes }; };
struct LineField { enum : std::uint32_t { kFunction = 1, kLine }; };
struct FunctionField { enum : std::uint32_t { kName = 1, kSystemName, kFile }; };
struct LinkField { enum : std::uint32_t { kTrace = 1, kSpan }; };
/// Both KeyValue, whose key is a string or else field 3, and KeyValueAndUnit, whose is an index.
struct AttributeField { enum : std::uint32_t { kKey = 1, kValue, kKeyIndex }; };
struct AnyValueField {
  enum : std::uint32_t { kString = 1, kBool, kInt, kDouble, kArray, kMap, kBytes, kStringIndex };
};
struct ArrayField { enum : std::uint32_t { kValues = 1 }; };
// clang-format on

// Attributes of the semantic conventions.
inline constexpr std::string_view kThreadNameKey = "thread.name";
inline constexpr std::string_view kThreadIdKey = "thread.id";
inline constexpr std::string_view kPidKey = "process.pid";
inline constexpr std::string_view kHostKey = "host.name";
inline constexpr std::string_view kCommandKey = "process.command_line";
inline constexpr std::string_view kBuildIdKey = "process.executable.build_id.gnu";
inline constexpr std::string_view kFrameTypeKey = "profile.frame.type";

inline constexpr std::string_view kKernelFrame = "kernel";
inline constexpr auto kFrameTypes = std::to_array<std::pair<std::string_view, Language>>({
    {"jvm", Language::kJava},
    {"cpython", Language::kPython},
    {"go", Language::kGo},
    {"v8js", Language::kJavaScript},
    {"ruby", Language::kRuby},
    {"php", Language::kPhp},
    {"dotnet", Language::kDotNet},
    {"rust", Language::kRust},
});

/// The name of the scope in what we write. Only there do the attributes below have a meaning.
inline constexpr std::string_view kOwnScope = "fgkit";
inline constexpr std::string_view kOwnPrefix = "fgkit.";

// Of a profile. Those that are flags have the value 1.
inline constexpr std::string_view kUnitKey = "fgkit.unit";
inline constexpr std::string_view kDecimalsKey = "fgkit.decimals";
inline constexpr std::string_view kKindKey = "fgkit.kind";
inline constexpr std::string_view kSampledKey = "fgkit.sampled";
inline constexpr std::string_view kMoreIsBetterKey = "fgkit.more_is_better";
inline constexpr std::string_view kEstimatedKey = "fgkit.estimated";
inline constexpr std::string_view kThreadRootsKey = "fgkit.thread_roots";
inline constexpr std::string_view kLostSamplesKey = "fgkit.lost_samples";
// Of a sample.
inline constexpr std::string_view kCountKey = "fgkit.samples";  ///< If it is not ImpliedCount.
inline constexpr std::string_view kCutKey = "fgkit.cut";
inline constexpr std::string_view kSpanKey = "fgkit.span";  ///< Each lasts as long as its value.
// Of a location.
inline constexpr std::string_view kVerbatimKey = "fgkit.verbatim";

/// The values of kKindKey, in the order of MetricKind.
inline constexpr std::array<std::string_view, 6> kKindNames{"",     "cpu",    "wait",
                                                            "wall", "memory", "count"};

/// A writer that knows no date counts from some other moment, such as the machine's start.
inline constexpr std::int64_t kEarliestDate = 1'000'000'000'000'000'000;

/// The nanoseconds in a stored value; zero unless it is a positive time that fits.
inline std::int64_t DurationOf(std::int64_t value, const Metric& metric) {
  const std::int64_t step = static_cast<std::int64_t>(NanosecondsPer(metric.unit).value_or(0)) /
                            ScaleByPowerOfTen(1, metric.decimals);
  return value > 0 && step > 0 && value <= INT64_MAX / step ? value * step : 0;
}

/// How many samples one value stands for.
inline std::int64_t ImpliedCount(const Metric& metric, std::int64_t value, bool has_time) {
  if (!metric.sampled) return 0;
  if (metric.unit == "samples" && metric.decimals == 0) return value;
  return has_time ? 1 : 0;
}

}  // namespace fg::otlp
