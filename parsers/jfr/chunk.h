// The reference is the JDK's own reader, in jdk.jfr.internal.consumer.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "parsers/jfr/cursor.h"
#include "parsers/jfr/metadata.h"

namespace fg::jfr {

inline constexpr std::string_view kChunkMagic{"FLR\0", 4};

struct ChunkHeader {
  static constexpr std::size_t kSize = 68;

  explicit ChunkHeader(std::string_view bytes);

  std::uint64_t major = 0;
  std::uint64_t minor = 0;
  std::uint64_t size = 0;
  std::uint64_t constants = 0;  ///< Where the last of them are; zero until some are written.
  std::uint64_t metadata = 0;
  std::int64_t start_time = 0;  ///< In nanoseconds since 1970.
  std::int64_t duration = 0;
  std::uint64_t start_ticks = 0;
  std::int64_t ticks_per_second = 0;
  bool finished = false;
};

class Chunk;

/// An event or a part of one, which is decoded as it is asked for. A null value gives zero, an
/// empty text and null fields. Any method may throw Damage.
class Value {
 public:
  Value() = default;

  explicit operator bool() const { return type_ != nullptr; }
  /// Not for a null value.
  const Type& type() const { return *type_; }
  /// Tells the constants of a chunk apart.
  const char* identity() const { return at_.rest().data(); }
  /// Whether it is null because its key is not among the constants.
  bool dangles() const { return dangles_; }

  /// Null if the type has no such field.
  Value operator[](std::string_view field) const;
  void ForEach(std::string_view array, const std::function<void(const Value&)>& visit) const;

  std::int64_t Integer() const;
  /// Of a string, or of a type that only wraps one.
  std::string Text() const;
  /// Of a span of time.
  std::int64_t Nanoseconds() const;
  /// Of a count of ticks, in nanoseconds since 1970.
  std::int64_t Date() const;

 private:
  friend class Chunk;

  Value(const Chunk* chunk, const Type* type, Cursor at) : chunk_(chunk), type_(type), at_(at) {}
  const Field* Seek(std::string_view name, Cursor& cursor) const;
  Value Element(const Field& field, Cursor cursor) const;

  const Chunk* chunk_ = nullptr;
  const Type* type_ = nullptr;
  Cursor at_;
  double nanoseconds_ = 0;
  bool dangles_ = false;
};

/// A part of a recording that stands alone, with its own types and constants.
class Chunk {
 public:
  /// Told of a record that is left out, and where in the chunk it starts.
  using DamageHandler = std::function<void(std::size_t offset, std::string_view problem)>;

  /// `bytes` must outlive this. Throws Damage if the header or the metadata is of no use.
  Chunk(std::string_view bytes, const DamageHandler& on_damage);

  const ChunkHeader& header() const { return header_; }
  /// Empty for an id that the chunk does not have.
  std::string_view NameOfType(std::uint64_t id) const;

  /// In the order of the file. `visit` may throw Damage.
  void ForEachEvent(const std::function<void(const Value&)>& visit,
                    const DamageHandler& on_damage) const;

 private:
  friend class Value;

  void ForEachRecord(const std::function<void(std::uint64_t type, Cursor body)>& visit,
                     const DamageHandler& on_damage) const;
  void AddConstants(Cursor record);
  Value Constant(const Type& type, std::uint64_t key) const;
  double NanosecondsOf(std::int64_t ticks) const;

  std::string_view bytes_;
  ChunkHeader header_;
  Types types_;
  absl::flat_hash_map<std::pair<const Type*, std::uint64_t>, Cursor> constants_;
};

}  // namespace fg::jfr
