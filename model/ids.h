#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace fg {

/// Handles to the rows of a Profile's tables. Each is its own type, so they cannot be mixed up.
enum class ModuleId : std::uint32_t {};
enum class FileId : std::uint32_t {};
enum class FunctionId : std::uint32_t {};
enum class FrameId : std::uint32_t {};
enum class MetricId : std::uint32_t {};
enum class ThreadId : std::uint32_t {};
enum class StackId : std::uint32_t {};

/// The first row of these tables is always there, and stands for "not recorded".
inline constexpr ModuleId kNoModule{0};
inline constexpr FileId kNoFile{0};
inline constexpr ThreadId kNoThread{0};

/// The stack of no frames, from which all others grow.
inline constexpr StackId kRootStack{0};

template <typename Id>
constexpr std::uint32_t Index(Id id) {
  return static_cast<std::uint32_t>(id);
}

/// The ids of a table in rising order, for a range-based loop.
template <typename Id>
class IdRange {
 public:
  struct Iterator {
    std::uint32_t index;
    Id operator*() const { return Id{index}; }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };

  explicit IdRange(std::size_t size) : size_(static_cast<std::uint32_t>(size)) {}
  Iterator begin() const { return {0}; }
  Iterator end() const { return {size_}; }

 private:
  std::uint32_t size_;
};

/// A vector that is indexed by one kind of id.
template <typename Id, typename Row>
class Table {
 public:
  Table() = default;
  explicit Table(std::size_t size, const Row& fill = Row{}) : rows_(size, fill) {}

  Id Add(Row row) {
    rows_.push_back(std::move(row));
    return Id{static_cast<std::uint32_t>(rows_.size() - 1)};
  }

  /// Adds a row to be filled in place. A copy of one whose fields were just written is slow.
  Row& AddBlank() { return rows_.emplace_back(); }

  decltype(auto) operator[](Id id) {
    assert(has(id));
    return rows_[Index(id)];
  }
  decltype(auto) operator[](Id id) const {
    assert(has(id));
    return rows_[Index(id)];
  }

  bool has(Id id) const { return Index(id) < rows_.size(); }
  std::size_t size() const { return rows_.size(); }
  bool empty() const { return rows_.empty(); }
  void reserve(std::size_t size) { rows_.reserve(size); }
  void resize(std::size_t size) { rows_.resize(size); }
  void resize(std::size_t size, const Row& fill) { rows_.resize(size, fill); }

  IdRange<Id> ids() const { return IdRange<Id>(size()); }
  auto begin() { return rows_.begin(); }
  auto end() { return rows_.end(); }
  auto begin() const { return rows_.begin(); }
  auto end() const { return rows_.end(); }

  bool operator==(const Table&) const = default;

 private:
  std::vector<Row> rows_;
};

}  // namespace fg
