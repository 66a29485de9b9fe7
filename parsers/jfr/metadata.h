// A chunk describes the layout of every type in it, and nothing else is assumed of a layout.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "parsers/jfr/cursor.h"

namespace fg::jfr {

struct Type;

struct Field {
  std::string name;
  const Type* type = nullptr;
  bool is_constant = false;  ///< The record holds a key into the chunk's constants.
  bool is_array = false;
  double nanoseconds = 0;  ///< In one unit of a span of time; zero for the chunk's ticks.
};

struct Type {
  enum class Shape : std::uint8_t { kStruct, kByte, kInt, kLong, kFloat, kDouble, kString };

  std::string name;
  Shape shape = Shape::kStruct;
  std::vector<Field> fields;
};

/// By id. Fields point into the map, so it may be moved but not copied.
using Types = std::map<std::uint64_t, Type>;

/// `record` is a metadata event, after its size and type. Throws Damage.
Types ReadMetadata(Cursor record);

/// These pass over one value, in time that follows its size. They throw Damage.
void SkipValue(const Type& type, Cursor& cursor, int depth = 0);
void SkipField(const Field& field, Cursor& cursor, int depth = 0);

}  // namespace fg::jfr
