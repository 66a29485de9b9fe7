#include "parsers/call_graphs/marshal.h"

#include <fmt/format.h>

#include <bit>
#include <cstdlib>

#include "base/text.h"

namespace fg {
namespace {

using Type = Marshalled::Object::Type;

/// The stats, a function's entry, its callers, a caller's key, and a part of that.
constexpr int kDeepest = 5;
/// Compiled code holds that of each function within it, and constants.
constexpr int kDeepestInCode = 200;
/// Longer than any path. References make a string cost its size many times over.
constexpr std::size_t kLongestString = std::size_t{16} << 10;
constexpr std::size_t kUntilEndMark = SIZE_MAX;
constexpr unsigned kReferableFlag = 0x80;

}  // namespace

Marshalled::Marshalled(std::string_view bytes, std::string_view file_name)
    : bytes_(bytes), file_name_(file_name) {
  // Growing by steps would copy and touch twice as much memory.
  constexpr std::size_t kUsualObjectBytes = 7;
  objects_.reserve(bytes.size() / kUsualObjectBytes);
  items_.reserve(bytes.size() / kUsualObjectBytes);
  root_ = ReadObject(1);
  if (offset_ != bytes_.size()) throw ErrorHere("more follows the end of the statistics");
}

const Marshalled::Object& Marshalled::Get(Id id, Type type) const {
  if (!Is(id, type)) throw ErrorAt(id, "this value is not of the type that pstats has here");
  return objects_[id];
}

std::string_view Marshalled::Text(Id id) const {
  const Object& string = Get(id, Type::kString);
  if (string.item_count > kLongestString) {
    throw ErrorAt(id,
                  fmt::format("a name is longer than the limit of {} KiB", kLongestString >> 10));
  }
  return bytes_.substr(string.first_item, string.item_count);
}

std::span<const Marshalled::Id> Marshalled::Tuple(Id id, std::size_t size) const {
  const Object& tuple = Get(id, Type::kTuple);
  if (tuple.item_count != size) throw ErrorAt(id, fmt::format("expected a tuple of {}", size));
  return std::span(items_).subspan(tuple.first_item, size);
}

std::span<const Marshalled::Id> Marshalled::Dictionary(Id id) const {
  const Object& dictionary = Get(id, Type::kDictionary);
  if (dictionary.item_count % 2 != 0) throw ErrorAt(id, "a key has no value");
  return std::span(items_).subspan(dictionary.first_item, dictionary.item_count);
}

Marshalled::Id Marshalled::ReadObject(int depth) {
  if (depth > (open_code_ > 0 ? kDeepestInCode : kDeepest))
    throw ErrorHere("values nest deeper than in any pstats file");
  Object object{.byte = static_cast<std::uint32_t>(offset_)};
  const std::uint64_t flagged = TakeUnsigned(1);
  const auto code = static_cast<char>(flagged & ~kReferableFlag);
  if (code == 'r' || code == 'R') {
    const std::vector<Id>& table = code == 'r' ? referable_ : interned_;
    const std::uint64_t index = TakeUnsigned(4);
    if (index >= table.size()) throw ErrorHere("this refers to a value that is not there");
    return table[index];
  }
  const auto id = static_cast<Id>(objects_.size());
  objects_.push_back(object);
  if ((flagged & kReferableFlag) != 0) referable_.push_back(id);
  if (code == 't') interned_.push_back(id);
  ReadPayload(code, depth, object);
  objects_[id] = object;
  return id;
}

void Marshalled::ReadPayload(char code, int depth, Object& object) {
  if (code == 'z' || code == 'Z' || code == 'a' || code == 'A' || code == 's' || code == 'u' ||
      code == 't') {
    object.type = Type::kString;
    ReadText(TakeUnsigned(code == 'z' || code == 'Z' ? 1 : 4), object);
  } else if (code == '(' || code == ')') {
    object.type = Type::kTuple;
    ReadItems(TakeUnsigned(code == ')' ? 1 : 4), depth, object);
  } else if (code == '{') {
    object.type = Type::kDictionary;
    ReadItems(kUntilEndMark, depth, object);
  } else if (code == 'i') {
    object.number = static_cast<std::int32_t>(TakeUnsigned(4));
  } else if (code == 'I') {
    object.number = static_cast<double>(static_cast<std::int64_t>(TakeUnsigned(8)));
  } else if (code == 'l') {
    object.number = ReadLong();
  } else if (code == 'g') {
    object.number = std::bit_cast<double>(TakeUnsigned(8));
  } else if (code == 'f') {
    object.number = ParseDouble(Take(TakeUnsigned(1))).value_or(-1);
  } else if (code == 'c') {
    object.type = Type::kCode;
    SkipCode(depth);
  } else if (open_code_ == 0 || !SkipConstant(code, depth, object)) {
    throw ErrorHere("this is a type of value that pstats files do not have");
  }
}

/// Compiled code is a few numbers, eight objects, a line number, and one or two more objects. All
/// are read, since later values may refer to them.
void Marshalled::SkipCode(int depth) {
  constexpr int kObjects = 8;
  constexpr int kVariableKinds = 4;
  if (open_code_++ == 0) {
    // The count of numbers depends on Python's version. The bytecode, a string, follows them.
    const auto bytecode_at = [&](std::size_t place) {
      return place < bytes_.size() - offset_ && (bytes_[offset_ + place] & 0x7f) == 's';
    };
    code_header_bytes_ = bytecode_at(20) ? 20 : bytecode_at(24) ? 24 : 16;
  }
  Take(code_header_bytes_);
  bool has_exception_table = false;
  for (int i = 0; i < kObjects; ++i) {
    const Id part = ReadObject(depth + 1);
    // From Python 3.11 on, this one is a string and no tuple.
    if (i == kVariableKinds) has_exception_table = Is(part, Type::kString);
  }
  Take(4);
  ReadObject(depth + 1);
  if (has_exception_table) ReadObject(depth + 1);
  --open_code_;
}

bool Marshalled::SkipConstant(char code, int depth, Object& object) {
  if (code == '<' || code == '>' || code == '[' || code == ':') {  // Sets, a list and a slice.
    ReadItems(code == ':' ? 3 : TakeUnsigned(4), depth, object);
  } else if (code == 'y') {  // A complex number.
    Take(16);
  } else if (code != 'N' && code != 'T' && code != 'F' && code != '.') {
    return false;
  }
  return true;
}

void Marshalled::ReadItems(std::size_t count, int depth, Object& object) {
  const std::size_t start = pending_items_.size();
  for (std::size_t i = 0; i < count; ++i) {
    if (count == kUntilEndMark && bytes_.substr(offset_).starts_with('0')) {
      ++offset_;
      break;
    }
    const Id item = ReadObject(depth + 1);
    pending_items_.push_back(item);
  }
  object.first_item = static_cast<std::uint32_t>(items_.size());
  object.item_count = static_cast<std::uint32_t>(pending_items_.size() - start);
  items_.insert(items_.end(), pending_items_.begin() + start, pending_items_.end());
  pending_items_.resize(start);
}

/// A count of digits with the number's sign, then digits of 15 bits, the lowest first.
double Marshalled::ReadLong() {
  const std::int64_t digits = static_cast<std::int32_t>(TakeUnsigned(4));
  double value = 0;
  double weight = digits < 0 ? -1 : 1;
  for (std::int64_t i = 0; i < std::abs(digits); ++i, weight *= 1 << 15) {
    value += weight * static_cast<double>(TakeUnsigned(2));
  }
  return value;
}

void Marshalled::ReadText(std::size_t size, Object& object) {
  object.first_item = static_cast<std::uint32_t>(offset_);
  object.item_count = static_cast<std::uint32_t>(Take(size).size());
}

std::string_view Marshalled::Take(std::size_t size) {
  if (size > bytes_.size() - offset_) throw ErrorHere("the file stops short; it may have been cut");
  offset_ += size;
  return bytes_.substr(offset_ - size, size);
}

std::uint64_t Marshalled::TakeUnsigned(std::size_t size) {
  const std::string_view bytes = Take(size);
  std::uint64_t value = 0;
  for (std::size_t i = size; i > 0; --i)
    value = value << 8 | static_cast<unsigned char>(bytes[i - 1]);
  return value;
}

ParseError Marshalled::ErrorAt(Id id, std::string_view problem) const {
  return {file_name_, {.byte = objects_[id].byte}, problem};
}

ParseError Marshalled::ErrorHere(std::string_view problem) const {
  return {file_name_, {.byte = offset_}, problem};
}

}  // namespace fg
