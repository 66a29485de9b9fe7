// The parts of a Firefox Profiler file that we use, in one shape for all its versions. Keys come in
// any order and tables refer to one another, so nothing is interpreted until all is read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/errors.h"
#include "base/input.h"
#include "parsers/json/own_fields.h"

namespace fg::firefox {

/// A column of numbers. Truth values are 0 and 1.
class Numbers {
 public:
  static constexpr std::int64_t kNull = INT64_MIN;
  static constexpr std::int64_t kBad = INT64_MIN + 1;  ///< No number, or past the column's end.

  Numbers() = default;
  explicit Numbers(std::vector<std::int64_t> cells) : cells_(std::move(cells)) {}

  static bool IsNumber(std::int64_t cell) { return cell > kBad; }

  std::int64_t operator[](std::int64_t row) const { return has(row) ? cells_[row] : kBad; }
  bool has(std::int64_t row) const { return row >= 0 && row < size(); }
  std::int64_t size() const { return std::ssize(cells_); }
  bool empty() const { return cells_.empty(); }

 private:
  std::vector<std::int64_t> cells_;
};

/// Gecko writes a table as rows and a schema, and the processed format as named columns.
/// Cells are kept as text, since their column's meaning says how many decimals count.
class CellTable {
 public:
  /// In units of 10^-decimals; empty if there is no such column.
  Numbers Column(std::string_view name, int decimals = 0) const;
  /// The fewest decimals, up to `most`, that keep all of a column.
  int Decimals(std::string_view name, int most) const;
  std::vector<std::string_view> ColumnNames() const;

  std::map<std::string, std::string, std::less<>> fields;  ///< Such as "weightType".
  Position position;

 private:
  friend class DocumentReader;

  std::string_view CellsOf(std::string_view name) const;

  std::map<std::string, std::string, std::less<>> named_;
  std::map<std::string, std::size_t, std::less<>> schema_;
  std::vector<std::string> numbered_;
  std::size_t rows_ = 0;
};

struct Lib {
  std::string name;
  std::string path;
  std::string code_id;
  std::string breakpad_id;
  // Where it was mapped; only Gecko's matter.
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
};

/// A thread, or what all threads share. Which of the two has a table depends on the version.
struct Part {
  /// An empty one if there is none.
  const CellTable& table(std::string_view name) const;
  std::string_view field(std::string_view name) const;

  std::map<std::string, std::string, std::less<>> fields;
  std::map<std::string, CellTable, std::less<>> tables;
  std::vector<std::string> strings;
  std::vector<Lib> libs;
};

/// What a marker's data says, for the few types that we use.
struct Payload {
  enum class Type : std::uint8_t { kOther, kNativeAllocation, kJsAllocation, kUserTiming };

  Type type = Type::kOther;
  std::int64_t marker = 0;  ///< Its row.
  std::int64_t size = Numbers::kBad;
  std::int64_t address = Numbers::kNull;
  std::int64_t stack = Numbers::kNull;
  std::string name;
};

struct ThreadPart : Part {
  std::vector<Payload> payloads;
  std::unique_ptr<OwnFields> own;
};

/// Its fields are those of "meta" and of its "sampleUnits", and its tables those of "shared".
struct ProcessPart : Part {
  std::vector<std::string> categories;
  std::vector<ThreadPart> threads;
};

/// The first is the document itself, and the others are Gecko's child processes.
using Document = std::deque<ProcessPart>;

/// Throws ParseError unless the input is one whole JSON document.
Document ReadDocument(Input& input);

}  // namespace fg::firefox
