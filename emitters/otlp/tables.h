#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/profile.h"
#include "model/schemas/otlp_schema.h"

namespace fg::otlp {

using Indexes = std::vector<std::int32_t>;
using Scalar = std::variant<std::int64_t, std::string_view>;

/// An AnyValue: an array unless there is just one.
std::string EncodeValue(std::span<const Scalar> values);

/// A ProfilesDictionary in the making. Each method gives an entry's index, and adds it if it is
/// new.
class Tables {
 public:
  Tables();

  std::int32_t Add(std::uint32_t table, const std::string& entry);
  std::int32_t String(std::string_view text);
  std::int32_t Attribute(std::string_view key, std::span<const Scalar> values);
  std::int32_t Attribute(std::string_view key, Scalar value) { return Attribute(key, {&value, 1}); }

  std::string Encode() const;

 private:
  struct Entries {
    absl::flat_hash_map<std::string, std::int32_t> indexes;
    std::string encoded;
  };

  std::array<Entries, DictionaryField::kStacks + 1> tables_;  // By the number of their field.
};

/// Puts the stacks and threads of one profile into the tables, as they are used.
class ProfileEntries {
 public:
  ProfileEntries(const Profile& profile, Tables& tables);

  std::int32_t StackOf(StackId leaf);
  const Indexes& AttributesOf(ThreadId id);

 private:
  bool IsInlined(StackId stack) const;
  std::int32_t MappingOf(ModuleId id);
  std::int32_t FunctionOf(const Frame& frame);
  std::int32_t LocationOf(StackId stack);

  const Profile& profile_;
  Tables& tables_;
  // Zero or empty until they are used.
  Table<StackId, std::int32_t> stacks_;
  Table<StackId, std::int32_t> locations_;
  Table<FrameId, std::int32_t> plain_locations_;  // Of frames that are not inlined.
  Table<ThreadId, Indexes> attributes_;
};

}  // namespace fg::otlp
