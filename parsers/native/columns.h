#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <protozero/varint.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/errors.h"
#include "model/schemas/native_schema.h"
#include "parsers/common/short_varint.h"

namespace fg::native {

/// A chunk whose checksum is right, but which its writer got wrong.
class BadChunk : public Error {
 public:
  using Error::Error;
};

inline BadChunk MissingRow() { return BadChunk{"a reference to a row that has not come"}; }

/// Takes the rows of one chunk apart. Throws BadChunk.
class ColumnReader {
 public:
  explicit ColumnReader(std::string_view contents) : rows_(TakeVarint(contents)) {
    if (rows_ > kMaxRowsInChunk) throw BadChunk("too many rows");
    while (!contents.empty() && columns_.size() < kMostColumnsUsed) {
      columns_.push_back({.bytes = TakeText(contents)});
    }
    if (rows_ > 0 && columns_.empty()) throw BadChunk("rows but no columns");
  }

  std::size_t rows() const { return rows_; }

  /// Reads the next row. Fields that have no column are left as they are.
  template <typename... Fields>
  void operator()(Fields&&... fields) {
    static_assert(sizeof...(fields) <= kMostColumnsUsed);
    std::size_t index = 0;
    ((index < columns_.size() ? Take(columns_[index++], fields) : void()), ...);
  }

 private:
  static constexpr std::size_t kMostColumnsUsed = 16;

  struct Column {
    std::string_view bytes;
    std::uint64_t previous = 0;
  };

  [[gnu::always_inline]] static std::uint64_t TakeVarint(std::string_view& bytes) {
    const char* next = bytes.data();
    if (!bytes.empty() && *next == 0) {  // Many columns hold nothing else.
      bytes.remove_prefix(1);
      return 0;
    }
    const std::optional<std::uint32_t> value = TakeShortVarint(next, next + bytes.size());
    if (!value) return TakeLongVarint(bytes);
    bytes.remove_prefix(static_cast<std::size_t>(next - bytes.data()));
    return *value;
  }

  static std::uint64_t TakeLongVarint(std::string_view& bytes) {
    const char* next = bytes.data();
    try {
      const std::uint64_t value = protozero::decode_varint(&next, next + bytes.size());
      bytes.remove_prefix(static_cast<std::size_t>(next - bytes.data()));
      return value;
    } catch (const protozero::exception&) {
      throw BadChunk("a number that does not end");
    }
  }

  static std::string_view TakeText(std::string_view& bytes) {
    const std::uint64_t size = TakeVarint(bytes);
    if (size > bytes.size()) throw BadChunk("a length that runs past its end");
    const std::string_view text = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return text;
  }

  template <typename Field, typename Wide>
  static void Narrow(Wide value, Field& field) {
    field = static_cast<Field>(value);
    if (static_cast<Wide>(field) != value) throw BadChunk("a number out of range");
  }

  template <typename Number>
  requires std::is_scalar_v<Number>
  static void Take(Column& column, Number& field) {
    if constexpr (std::is_signed_v<Number>) {
      Narrow(protozero::decode_zigzag64(TakeVarint(column.bytes)), field);
    } else {
      Narrow(TakeVarint(column.bytes), field);
    }
  }

  template <typename Number>
  static void Take(Column& column, Delta<Number> delta) {
    column.previous +=
        static_cast<std::uint64_t>(protozero::decode_zigzag64(TakeVarint(column.bytes)));
    Narrow(column.previous, delta.field);
  }

  static void Take(Column& column, std::string& text) { text = TakeText(column.bytes); }

  static void Take(Column& column, std::optional<std::int64_t>& value) {
    if (TakeVarint(column.bytes) != 0) Take(column, value.emplace());
  }

  static void Take(Column& column, std::vector<std::pair<std::string, std::string>>& labels) {
    for (std::uint64_t left = TakeVarint(column.bytes); left > 0; --left) {
      const std::string_view key = TakeText(column.bytes);
      if (!labels.empty() && key < labels.back().first) throw BadChunk("labels out of order");
      labels.emplace_back(key, TakeText(column.bytes));
    }
  }

  std::size_t rows_;
  std::vector<Column> columns_;
};

}  // namespace fg::native
