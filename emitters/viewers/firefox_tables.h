#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "emitters/json_writer.h"
#include "emitters/viewers/numbering.h"
#include "model/profile.h"

namespace fg::viewers {

/// The tables that the threads of a Firefox Profiler file share. They hold what is asked for.
class FirefoxTables {
 public:
  /// The oldest with shared tables. The viewer upgrades every earlier version, and refuses a later.
  static constexpr int kVersion = 60;

  explicit FirefoxTables(const Profile& profile);

  std::int64_t StackRow(StackId stack);
  /// `text` must outlive this.
  std::int64_t StringRow(std::string_view text);

  /// The member "categories", whose first is for what has no other.
  static void WriteCategories(JsonWriter& json);
  /// The members "shared" and "libs".
  void Write(JsonWriter& json);

 private:
  void WriteStacks(JsonWriter& json);
  void WriteFrames(JsonWriter& json);
  void WriteFunctions(JsonWriter& json);
  void WriteModulesAndFiles(JsonWriter& json);
  void WriteLibs(JsonWriter& json) const;

  const Profile& profile_;
  Numbering<StackId> stacks_;
  Numbering<FrameId> frames_;
  Numbering<FunctionId> functions_;
  Numbering<ModuleId> modules_;
  Numbering<FileId> files_;
  absl::flat_hash_map<std::string_view, std::int64_t> string_rows_;
  std::vector<std::string_view> strings_;
};

/// A column that has the JSON value `text` in each row.
void WriteRepeated(const char* name, std::string_view text, std::size_t rows, JsonWriter& json);

/// A column of what `write` writes for each of `rows`.
template <typename Rows, typename Write>
void WriteColumn(const char* name, const Rows& rows, JsonWriter& json, Write write) {
  json.Member(name).StartArray();
  for (const auto& row : rows) write(row);
  json.EndArray();
}

}  // namespace fg::viewers
