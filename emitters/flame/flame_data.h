// Writes the JSON that the script draws from. data.js describes each part.
#pragma once

#include <rapidjson/writer.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/output.h"
#include "emitters/flame/picture.h"

namespace fg {

/// A JSON writer with the shorthands that pictures' data needs.
class DataWriter : public rapidjson::Writer<Output> {
 public:
  explicit DataWriter(Output& out) : Writer(out) {}

  /// Any bytes, made printable and cut to a length that a tooltip can hold.
  void Text(std::string_view text);
  void Text(const char* key, std::string_view text);
  void Texts(const char* key, std::span<const std::string> texts);
  void Packed(const char* key, std::span<const std::int64_t> numbers);
  /// A value that is JSON already.
  void Written(const char* key, std::string_view open, std::string_view json,
               std::string_view close);
  void Number(const char* key, double number);
  void Flag(const char* key, bool flag);
  void Open(const char* key);  ///< Starts an object.
  void OpenArray(const char* key);
};

/// Places as many of the widest frames as the data can hold in about `bytes`.
FlameLayout LayOutWithin(const FlameTree& tree, FlameOrder order, std::size_t bytes);
/// The most that those are, for any tree.
std::size_t MostFramesWithin(std::size_t bytes);

/// The names that a layout uses, numbered in order of appearance.
struct UsedNames {
  UsedNames() = default;
  UsedNames(const FlameTree& tree, const FlameLayout& layout);

  /// Fills in all from `texts` on, which WriteStyle needs.
  void Spell(const FlameTree& tree);

  std::vector<std::uint32_t> tree_names;
  std::vector<std::int64_t> of_frames;
  std::string texts;  ///< As JSON, with commas between.
  std::string briefs;
  std::vector<std::int64_t> qualifiers;
  std::vector<std::int64_t> origins;  ///< Indexes in `origin_lines`.
  std::vector<std::string> origin_lines;
};

// Each of these writes members of an open object.

/// `style`. `rows` is the height of the still picture.
void WriteStyle(FlamePicture& picture, const UsedNames& names, int rows, DataWriter& json);
/// `name` and `rise`.
void WriteShape(const FlameLayout& layout, const UsedNames& names, DataWriter& json);
/// `scale` and `heading`.
void WriteScaleAndHeading(const FlamePicture& picture, DataWriter& json);
/// All that FlameData has, in two calls. The first uses no colour, so the picture may be drawn
/// meanwhile, and returns the names that the data has.
UsedNames StartFlameData(const FlamePicture& picture, DataWriter& json);
void FinishFlameData(FlamePicture& picture, const UsedNames& names, int rows, DataWriter& json);

}  // namespace fg
