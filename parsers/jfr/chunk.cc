#include "parsers/jfr/chunk.h"

#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "parsers/common/word_reader.h"

namespace fg::jfr {
namespace {

constexpr std::uint64_t kMetadataRecord = 0;
constexpr std::uint64_t kConstantsRecord = 1;

/// Leaves room to add two of them.
constexpr double kLongestTime = 0x1p62;

std::int64_t WholeTime(double nanoseconds) {
  if (std::abs(nanoseconds) >= kLongestTime) throw Damage("an event has an impossible time");
  return static_cast<std::int64_t>(nanoseconds);
}

/// Takes a record from the front of `rest`, and gives what follows its size.
Cursor TakeRecord(std::string_view& rest) {
  Cursor cursor(rest);
  const std::uint64_t size = cursor.Number();
  const std::size_t used = rest.size() - cursor.rest().size();
  if (size <= used || size > rest.size()) throw Damage("a record has an impossible size");
  rest.remove_prefix(size);
  return Cursor(cursor.Bytes(size - used));
}

}  // namespace

ChunkHeader::ChunkHeader(std::string_view bytes) {
  WordReader words(bytes, /*big_endian=*/true);
  words.Bytes(kChunkMagic.size());
  major = words.Word(2);
  minor = words.Word(2);
  size = words.Word(8);
  constants = words.Word(8);
  metadata = words.Word(8);
  start_time = static_cast<std::int64_t>(words.Word(8));
  duration = static_cast<std::int64_t>(words.Word(8));
  start_ticks = words.Word(8);
  ticks_per_second = static_cast<std::int64_t>(words.Word(8));
  finished = words.Word(1) == 0;
}

const Field* Value::Seek(std::string_view name, Cursor& cursor) const {
  if (type_ == nullptr) return nullptr;
  for (const Field& field : type_->fields) {
    if (field.name == name) return &field;
    SkipField(field, cursor);
  }
  return nullptr;
}

Value Value::Element(const Field& field, Cursor cursor) const {
  Value value = field.is_constant ? chunk_->Constant(*field.type, cursor.Number())
                                  : Value(chunk_, field.type, cursor);
  value.nanoseconds_ = field.nanoseconds;
  return value;
}

Value Value::operator[](std::string_view name) const {
  Cursor cursor = at_;
  const Field* const field = Seek(name, cursor);
  return field == nullptr || field->is_array ? Value() : Element(*field, cursor);
}

void Value::ForEach(std::string_view array, const std::function<void(const Value&)>& visit) const {
  Cursor cursor = at_;
  const Field* const field = Seek(array, cursor);
  if (field == nullptr || !field->is_array) return;
  const Field one{.type = field->type, .is_constant = field->is_constant};
  for (std::uint64_t count = cursor.Number(); count > 0; --count) {
    visit(Element(one, cursor));
    SkipField(one, cursor);
  }
}

std::int64_t Value::Integer() const {
  if (type_ == nullptr) return 0;
  Cursor cursor = at_;
  if (type_->shape == Type::Shape::kByte) return cursor.Byte();
  if (type_->shape == Type::Shape::kInt) return static_cast<std::int32_t>(cursor.Number());
  if (type_->shape == Type::Shape::kLong) return static_cast<std::int64_t>(cursor.Number());
  throw Damage("a field that must be a whole number is of another type");
}

std::string Value::Text() const {
  constexpr int kMostHops = 4;
  std::string text;
  Value value = *this;
  for (int hop = 0; hop < kMostHops && value; ++hop) {
    if (value.type_->shape == Type::Shape::kString) {
      const std::optional<std::uint64_t> key = value.at_.String(&text);
      value = key ? chunk_->Constant(*value.type_, *key) : Value();
    } else {
      value = value.type_->fields.size() == 1 ? value[value.type_->fields.front().name] : Value();
    }
  }
  return text;
}

std::int64_t Value::Nanoseconds() const {
  if (type_ == nullptr) return 0;
  return WholeTime(nanoseconds_ == 0 ? chunk_->NanosecondsOf(Integer())
                                     : static_cast<double>(Integer()) * nanoseconds_);
}

std::int64_t Value::Date() const {
  if (type_ == nullptr) throw Damage("an event has no time");
  const ChunkHeader& header = chunk_->header();
  const std::uint64_t ticks = static_cast<std::uint64_t>(Integer()) - header.start_ticks;
  return header.start_time + WholeTime(chunk_->NanosecondsOf(static_cast<std::int64_t>(ticks)));
}

Chunk::Chunk(std::string_view bytes, const DamageHandler& on_damage)
    : bytes_(bytes), header_(bytes) {
  const auto is_time = [](std::int64_t time) {
    return time >= 0 && static_cast<double>(time) < kLongestTime;
  };
  if (header_.metadata >= bytes.size() || header_.ticks_per_second <= 0 ||
      !is_time(header_.start_time) || !is_time(header_.duration)) {
    throw Damage("a chunk has an impossible header");
  }
  std::string_view rest = bytes.substr(header_.metadata);
  Cursor metadata = TakeRecord(rest);
  if (metadata.Number() != kMetadataRecord) throw Damage("a chunk has no metadata");
  types_ = ReadMetadata(metadata);

  // Constants are found by two ways, since a damaged size hides the records that follow it.
  std::size_t reached = 0;
  ForEachRecord(
      [&](std::uint64_t type, Cursor body) {
        reached = body.rest().data() - bytes.data();
        if (type == kConstantsRecord) AddConstants(body);
      },
      on_damage);
  if (reached < header_.constants && header_.constants < bytes.size()) {
    rest = bytes.substr(header_.constants);
    if (Cursor last = TakeRecord(rest); last.Number() == kConstantsRecord) AddConstants(last);
  }
}

std::string_view Chunk::NameOfType(std::uint64_t id) const {
  const auto found = types_.find(id);
  return found == types_.end() ? std::string_view() : found->second.name;
}

double Chunk::NanosecondsOf(std::int64_t ticks) const {
  return static_cast<double>(ticks) / (static_cast<double>(header_.ticks_per_second) / 1e9);
}

void Chunk::ForEachRecord(const std::function<void(std::uint64_t, Cursor)>& visit,
                          const DamageHandler& on_damage) const {
  for (std::string_view rest = bytes_.substr(ChunkHeader::kSize); !rest.empty();) {
    const std::size_t offset = bytes_.size() - rest.size();
    try {
      Cursor body = TakeRecord(rest);
      const std::uint64_t type = body.Number();
      visit(type, body);
    } catch (const Damage& damage) {
      if (bytes_.size() - rest.size() == offset) {
        return on_damage(offset,
                         "a record has an impossible size, which hides the rest of a chunk");
      }
      on_damage(offset, damage.what());
    }
  }
}

void Chunk::ForEachEvent(const std::function<void(const Value&)>& visit,
                         const DamageHandler& on_damage) const {
  bool in_event = false;  // The constructor has told of the faults outside events.
  ForEachRecord(
      [&](std::uint64_t id, Cursor body) {
        if (id == kMetadataRecord || id == kConstantsRecord) return;
        in_event = true;
        const auto type = types_.find(id);
        if (type == types_.end()) throw Damage(fmt::format("an event has the unknown type {}", id));
        visit(Value(this, &type->second, body));
        in_event = false;
      },
      [&](std::size_t offset, std::string_view problem) {
        if (std::exchange(in_event, false)) on_damage(offset, problem);
      });
}

void Chunk::AddConstants(Cursor record) {
  for (int i = 0; i < 3; ++i) record.Number();  // Its time, its duration, and the way to the last.
  record.Byte();                                // Why it was written.
  for (std::uint64_t pools = record.Number(); pools > 0; --pools) {
    const auto type = types_.find(record.Number());
    for (std::uint64_t count = record.Number(); count > 0; --count) {
      if (type == types_.end()) throw Damage("some constants have an unknown type");
      const std::uint64_t key = record.Number();
      const std::string_view start = record.rest();
      SkipValue(type->second, record);
      constants_.try_emplace({&type->second, key},
                             start.substr(0, start.size() - record.rest().size()));
    }
  }
}

Value Chunk::Constant(const Type& type, std::uint64_t key) const {
  const auto found = constants_.find({&type, key});
  if (found != constants_.end()) return {this, &type, found->second};
  Value null;
  null.dangles_ = key != 0;
  return null;
}

}  // namespace fg::jfr
