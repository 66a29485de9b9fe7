#include "parsers/jfr/metadata.h"

#include <string_view>
#include <utility>

#include "base/text.h"

namespace fg::jfr {
namespace {

/// Real files nest their elements and their types five deep.
constexpr int kMostLevels = 32;

/// The metadata is a tree of these, as in XML.
struct Element {
  std::string_view name;
  std::vector<std::pair<std::string_view, std::string_view>> attributes;
  std::vector<Element> children;

  std::string_view operator[](std::string_view key) const {
    for (const auto& [known, value] : attributes) {
      if (known == key) return value;
    }
    return {};
  }

  std::uint64_t Id(std::string_view key) const { return ParseInteger((*this)[key]).value_or(-1); }
};

Element ReadElement(Cursor& cursor, const std::vector<std::string>& strings, int depth) {
  if (depth > kMostLevels) throw Damage("the metadata nests too deeply");
  const auto take = [&]() -> std::string_view {
    const std::uint64_t index = cursor.Number();
    if (index >= strings.size()) throw Damage("the metadata uses a string that it does not hold");
    return strings[index];
  };
  Element element{.name = take()};
  for (std::uint64_t count = cursor.Number(); count > 0; --count) {
    const std::string_view key = take();
    element.attributes.emplace_back(key, take());
  }
  for (std::uint64_t count = cursor.Number(); count > 0; --count) {
    element.children.push_back(ReadElement(cursor, strings, depth + 1));
  }
  return element;
}

Type::Shape ShapeOf(std::string_view name) {
  using enum Type::Shape;
  if (name == "boolean" || name == "byte") return kByte;
  if (name == "char" || name == "short" || name == "int") return kInt;
  if (name == "long") return kLong;
  if (name == "float") return kFloat;
  if (name == "double") return kDouble;
  return name == "java.lang.String" ? kString : kStruct;
}

double NanosecondsIn(std::string_view unit) {
  if (unit == "TICKS") return 0;
  if (unit == "SECONDS") return 1e9;
  if (unit == "MILLISECONDS") return 1e6;
  return unit == "MICROSECONDS" ? 1e3 : 1;
}

Field ReadField(const Element& element, const Types& types) {
  const auto type = types.find(element.Id("class"));
  if (type == types.end()) throw Damage("the metadata gives a field a type that it does not have");
  Field field{.name = std::string(element["name"]),
              .type = &type->second,
              .is_constant = element["constantPool"] == "true",
              .is_array = element["dimension"] == "1"};
  for (const Element& annotation : element.children) {
    const auto kind = types.find(annotation.Id("class"));
    if (kind != types.end() && kind->second.name == "jdk.jfr.Timespan") {
      field.nanoseconds = NanosecondsIn(annotation["value"]);
    }
  }
  return field;
}

}  // namespace

Types ReadMetadata(Cursor record) {
  for (int i = 0; i < 3; ++i) record.Number();  // Its time, its duration and its serial number.
  std::vector<std::string> strings;
  for (std::uint64_t count = record.Number(); count > 0; --count) {
    record.String(&strings.emplace_back());
  }
  const Element root = ReadElement(record, strings, 0);
  Types types;
  std::vector<std::pair<const Element*, Type*>> classes;
  for (const Element& section : root.children) {
    for (const Element& element : section.children) {
      if (element.name != "class") continue;
      const auto [entry, added] = types.try_emplace(
          element.Id("id"), Type{std::string(element["name"]), ShapeOf(element["name"])});
      if (added) classes.emplace_back(&element, &entry->second);
    }
  }
  for (const auto& [element, type] : classes) {
    for (const Element& child : element->children) {
      if (child.name == "field") type->fields.push_back(ReadField(child, types));
    }
  }
  return types;
}

void SkipValue(const Type& type, Cursor& cursor, int depth) {
  switch (type.shape) {
    case Type::Shape::kByte:
      cursor.Byte();
      break;
    case Type::Shape::kInt:
    case Type::Shape::kLong:
      cursor.Number();
      break;
    case Type::Shape::kFloat:
      cursor.Bytes(4);
      break;
    case Type::Shape::kDouble:
      cursor.Bytes(8);
      break;
    case Type::Shape::kString:
      cursor.String(nullptr);
      break;
    case Type::Shape::kStruct:
      // A value of no bytes could be repeated without end.
      if (depth > kMostLevels || (depth > 0 && type.fields.empty())) {
        throw Damage("a type holds itself, or nothing");
      }
      for (const Field& field : type.fields) SkipField(field, cursor, depth);
      break;
  }
}

void SkipField(const Field& field, Cursor& cursor, int depth) {
  for (std::uint64_t count = field.is_array ? cursor.Number() : 1; count > 0; --count) {
    if (field.is_constant) {
      cursor.Number();
    } else {
      SkipValue(*field.type, cursor, depth + 1);
    }
  }
}

}  // namespace fg::jfr
