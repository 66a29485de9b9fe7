#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.h"

namespace fg::otlp {

/// One ProfilesData of any version that is read. Its indexes are not yet checked.
struct Message {
  using Numbers = std::vector<std::int64_t>;
  static constexpr std::int64_t kNone = -1;

  /// Given in place, or as an index of `strings`.
  struct Text {
    std::string text;
    std::int64_t index = 0;
    bool is_integer = false;
  };

  struct Attribute {
    Text key;
    std::vector<Text> values;  ///< Several for an array.
    bool is_nested = false;    ///< It holds a map, or arrays in an array, which no label can.
  };

  struct ValueType {
    std::int64_t type = 0;
    std::int64_t unit = 0;
  };

  struct Mapping {
    std::uint64_t start = 0;
    std::uint64_t limit = 0;
    std::uint64_t offset = 0;
    std::int64_t file = 0;
    Numbers attributes;
  };

  struct Function {
    std::int64_t name = 0;
    std::int64_t system_name = 0;
    std::int64_t file = 0;
  };

  struct Line {
    std::int64_t function = 0;
    std::int64_t line = 0;
  };

  struct Location {
    std::int64_t mapping = kNone;
    std::uint64_t address = 0;
    std::vector<Line> lines;  ///< Innermost first.
    Numbers attributes;
  };

  struct Link {
    std::string trace;  ///< In hex.
    std::string span;
  };

  struct Sample {
    std::int64_t stack = 0;  ///< With `has_columns`, where it starts in Profile::locations.
    std::int64_t depth = 0;  ///< Only with `has_columns`.
    std::int64_t link = kNone;
    Numbers values;
    Numbers times;
    Numbers attributes;
    Position position;
  };

  struct Profile {
    std::vector<ValueType> types;
    std::int64_t default_type = 0;
    std::vector<Sample> samples;
    Numbers locations;
    std::int64_t time = 0;
    std::int64_t duration = 0;
    ValueType period_type;
    std::int64_t period = 0;
    Numbers attributes;
  };

  struct Scope {
    std::string name;
    std::vector<Profile> profiles;
  };

  struct Resource {
    std::vector<Attribute> attributes;
    std::vector<Scope> scopes;
  };

  /// Up to 1.7 a sample has a value for each of several types, and there is no table of stacks.
  bool has_columns = false;
  std::vector<Resource> resources;
  std::vector<Mapping> mappings;
  std::vector<Location> locations;
  std::vector<Function> functions;
  std::vector<Link> links;
  std::vector<std::string> strings;
  std::vector<Attribute> attributes;
  std::vector<Numbers> stacks;  ///< Leaf first.
};

/// The sentence that refuses a message of some other schema, which `what` names.
inline std::string Refusal(std::string_view what) {
  return "this OpenTelemetry profile " + std::string(what) +
         "; fgkit reads those of opentelemetry-proto 1.6 to 1.11, so export it with an agent or "
         "Collector that uses one of them";
}

inline constexpr std::string_view kWithoutDictionary =
    "has no dictionary, so it is cut short, or has the schema of opentelemetry-proto 1.5 or "
    "earlier";

}  // namespace fg::otlp
