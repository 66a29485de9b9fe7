#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <protozero/varint.hpp>
#include <string>
#include <string_view>
#include <tuple>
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
  static constexpr std::size_t kMostColumnsUsed = 16;

  /// Takes the columns off `contents`, which follows the number of rows.
  explicit ColumnReader(std::string_view contents) {
    std::apply([&](auto&... columns) { (TakeColumn(contents, columns), ...); }, columns_);
  }

  /// Reads the next row. Fields that have no column are left as they are.
  template <typename... Fields>
  void operator()(Fields&&... fields) {
    [&]<std::size_t... kIndexes>(std::index_sequence<kIndexes...>) {
      ((std::get<kIndexes>(columns_).exists ? Take(std::get<kIndexes>(columns_), fields) : void()),
       ...);
    }
    (std::index_sequence_for<Fields...>());
  }

  static std::uint64_t TakeVarint(std::string_view& bytes) {
    const char* next = bytes.data();
    const char* const end = next + bytes.size();
    std::optional<std::uint64_t> value = TakeShortVarint(next, end);
    if (!value) [[unlikely]]
      std::tie(value, next) = ReadAnyVarint(next, end);
    bytes = {next, end};
    return *value;
  }

 private:
  struct Column {
    std::string_view bytes;
    std::uint64_t previous = 0;
    bool exists = false;
  };

  static void TakeColumn(std::string_view& contents, Column& column) {
    if (!contents.empty()) column = {.bytes = TakeText(contents), .exists = true};
  }

  /// By value, so that the columns stay in registers.
  [[gnu::noinline]] static std::pair<std::uint64_t, const char*> ReadAnyVarint(const char* next,
                                                                               const char* end) {
    try {
      const std::uint64_t value = protozero::decode_varint(&next, end);
      return {value, next};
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
    if (column.bytes.starts_with('\0') && sizeof(Number) == 1) {  // As flags mostly are.
      column.bytes.remove_prefix(1);
      field = {};
    } else if constexpr (std::is_signed_v<Number>) {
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

  std::array<Column, kMostColumnsUsed> columns_{};
};

template <typename Row>
[[gnu::flatten]] std::vector<Row> ReadRows(std::string_view contents) {
  const std::uint64_t count = ColumnReader::TakeVarint(contents);
  if (count > kMaxRowsInChunk) throw BadChunk("too many rows");
  if (count > 0 && contents.empty()) throw BadChunk("rows but no columns");
  ColumnReader reader(contents);
  std::vector<Row> rows(count);
  for (Row& row : rows) Columns(reader, row);
  return rows;
}

}  // namespace fg::native
