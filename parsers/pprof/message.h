#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fg::pprof {

/// The content of a profile.proto, with its references checked. The older formats of pprof and
/// gperftools are read into this form too. Views point into the input, or into `strings`.
struct Message {
  static constexpr std::uint32_t kNone = 0xffffffff;

  /// A run of elements in one of the flat vectors below.
  struct Range {
    std::uint32_t start = 0;
    std::uint32_t size = 0;

    template <typename T>
    std::span<const T> In(const std::vector<T>& all) const {
      return std::span(all).subspan(start, size);
    }
  };

  struct ValueType {
    std::string_view type;
    std::string_view unit;
  };

  struct Mapping {
    std::uint64_t start = 0;
    std::uint64_t limit = 0;
    std::uint64_t offset = 0;
    std::string_view file;
    std::string_view build_id;
    std::uint64_t inode = 0;  ///< Only the older formats have it.

    /// Some writers put one mapping over all of memory; addresses are then the linker's.
    bool is_identity() const { return start == 0 && offset == 0; }
    std::uint64_t FileOffset(std::uint64_t address) const { return address - start + offset; }
  };

  struct Function {
    std::string_view name;
    std::string_view file;
    std::int64_t start_line = 0;
  };

  struct Line {
    std::uint32_t function = kNone;
    std::int64_t line = 0;
  };

  struct Location {
    std::uint32_t mapping = kNone;
    std::uint64_t address = 0;
    Range lines;  ///< Innermost first; empty if the address is still to be named.
  };

  struct Label {
    std::string_view key;
    std::string_view text;  ///< Empty for a number.
    std::int64_t number = 0;
  };

  struct Sample {
    Range stack;  ///< Leaf first.
    Range values;
    Range labels;
    std::uint64_t byte = 0;  ///< Where it is in the input.
  };

  std::vector<ValueType> sample_types;
  std::string_view default_sample_type;
  std::string_view drop_frames;
  std::string_view keep_frames;
  std::vector<std::string_view> comments;
  std::int64_t end_time = 0;  ///< Of the recording, in nanoseconds since 1970; zero if unknown.
  std::int64_t duration = 0;  ///< In nanoseconds; likewise.
  ValueType period_type;
  std::int64_t period = 0;  ///< Between two samples, in the unit of `period_type`.

  std::vector<Mapping> mappings;
  std::vector<Function> functions;
  std::vector<Location> locations;
  std::vector<Line> lines;
  std::deque<std::string> strings;

  /// If set, `samples` and their stacks, values and labels are empty until it is called. It touches
  /// nothing else, and throws ParseError.
  std::function<void()> decode_samples;

  alignas(128) std::vector<Sample> samples;  // Apart from what another thread reads meanwhile.
  std::vector<std::uint32_t> stacks;  ///< Indexes into `locations`; kNone for a dangling one.
  bool has_dangling = false;
  std::vector<std::int64_t> values;
  std::vector<Label> labels;

  /// The range from `start` to the present end of `all`.
  template <typename T>
  static Range Since(std::size_t start, const std::vector<T>& all) {
    return {static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(all.size() - start)};
  }
};

}  // namespace fg::pprof
