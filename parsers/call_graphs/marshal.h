#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/errors.h"

namespace fg {

/// A value in Python's marshal format, of the types and the shallow depth that pstats files have.
/// Compiled code, by which `python -m profile` names the program, is passed over.
class Marshalled {
 public:
  using Id = std::uint32_t;

  struct Object {
    enum class Type : std::uint8_t { kNumber, kString, kTuple, kDictionary, kCode };

    Type type = Type::kNumber;
    std::uint32_t first_item = 0;  ///< A string's items are its bytes.
    std::uint32_t item_count = 0;
    std::uint32_t byte = 0;  ///< Where it starts.
    double number = 0;
  };

  /// Both views must outlive this. Throws ParseError.
  Marshalled(std::string_view bytes, std::string_view file_name);

  Id root() const { return root_; }

  /// Throws ParseError if the object has another type.
  const Object& Get(Id id, Object::Type type) const;
  bool Is(Id id, Object::Type type) const { return objects_[id].type == type; }

  /// Throws ParseError unless it is a string.
  std::string_view Text(Id id) const;
  /// Throws ParseError unless it is a tuple of `size` items.
  std::span<const Id> Tuple(Id id, std::size_t size) const;
  /// Keys and values in turn.
  std::span<const Id> Dictionary(Id id) const;

  ParseError ErrorAt(Id id, std::string_view problem) const;

 private:
  Id ReadObject(int depth);
  void ReadPayload(char code, int depth, Object& object);
  void ReadItems(std::size_t count, int depth, Object& object);
  void SkipCode(int depth);
  bool SkipConstant(char code, int depth, Object& object);
  double ReadLong();
  void ReadText(std::size_t size, Object& object);
  std::string_view Take(std::size_t size);
  std::uint64_t TakeUnsigned(std::size_t size);
  ParseError ErrorHere(std::string_view problem) const;

  std::string_view bytes_;
  std::string_view file_name_;
  std::size_t offset_ = 0;
  std::vector<Object> objects_;
  std::vector<Id> items_;
  std::vector<Id> pending_items_;
  std::vector<Id> referable_;
  std::vector<Id> interned_;  ///< Python 2 numbers its shared strings apart.
  Id root_ = 0;
  int open_code_ = 0;
  std::size_t code_header_bytes_ = 0;
};

}  // namespace fg
