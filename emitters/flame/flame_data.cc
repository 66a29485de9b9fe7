#include "emitters/flame/flame_data.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "base/escape.h"
#include "base/parallel_rows.h"
#include "base/text.h"
#include "emitters/flame/label.h"
#include "emitters/flame/packed_numbers.h"

namespace fg {
namespace {

constexpr std::size_t kMaxDataNameBytes = 4000;

/// Once printable, a text has only two characters that JSON escapes.
void AppendQuoted(std::string_view text, std::string& out) {
  const std::string printable = Printable(TruncateUtf8(text, kMaxDataNameBytes));
  out += '"';
  if (printable.find('"') == std::string::npos && printable.find('\\') == std::string::npos) {
    out += printable;
  } else {
    for (const char c : printable) out.append(c == '"' || c == '\\' ? 1 : 0, '\\') += c;
  }
  out += text.size() > kMaxDataNameBytes ? "…\"" : "\"";
}

constexpr std::size_t kLeastBytesPerFrame = 10;

/// About what the values of one frame take, once packed.
std::size_t BytesPerFrame(const FlameTree& tree) {
  return !tree.changes.empty() ? 29 : !tree.starts.empty() ? 12 : kLeastBytesPerFrame;
}

std::size_t EstimateBytes(const FlameTree& tree, const FlameLayout& layout) {
  std::size_t bytes = layout.frames.size() * BytesPerFrame(tree);
  std::vector<char> used(tree.names.size());
  for (const PlacedFrame& frame : layout.frames) used[frame.name] = 1;
  for (std::size_t name = 0; name < used.size(); ++name) {
    if (used[name] == 0) continue;
    const std::string_view text = TruncateUtf8(tree.names[name].text, kMaxDataNameBytes);
    // Angle brackets are escaped, and a name that has them has a brief form too.
    const std::size_t brackets = Contains(text, "<") || Contains(text, ">")
                                     ? std::ranges::count(text, '<') + std::ranges::count(text, '>')
                                     : 0;
    bytes += 10 + text.size() + 3 * brackets + (brackets > 0 ? text.size() / 3 : 0);
  }
  return bytes;
}

template <typename Value>
void WriteColumn(const char* key, const FlameLayout& layout, Value value, DataWriter& json) {
  std::vector<std::int64_t> column(layout.frames.size());
  for (std::size_t i = 0; i < column.size(); ++i) column[i] = value(layout.frames[i]);
  json.Packed(key, column);
}

void WriteLook(const FlamePicture& picture, int rows, DataWriter& json) {
  const FlameOptions& options = picture.options;
  constexpr double kLeastPixels = 0.3;
  const double least = options.min_width.value_or(kLeastPixels);
  json.Open("look");
  json.Number("rowHeight", picture.row_height);
  json.Number("fontSize", options.font_size);
  json.Number("rows", rows);
  json.Number("maxRows", picture.max_rows);
  json.Number("leastPixels", options.min_width_is_percent ? 0 : least);
  json.Number("leastShare", options.min_width_is_percent ? least / 100 : 0);
  json.Flag("icicle", picture.icicle);
  json.Flag("fluid", !options.width);
  json.Text("nameType", options.name_type);
  json.Text("searchColor", picture.theme.search_color);
  json.EndObject();
}

/// Numbers the distinct lines that say where a name's code is from.
class Origins {
 public:
  std::int64_t IndexOf(const FlameName& name) {
    const int kind = name.is_code ? static_cast<int>(name.kind) * 2 + (name.inlined ? 1 : 0) : -1;
    const absl::string_view module(name.module().data(), name.module().size());
    if (last_ != nullptr && last_->first.first == kind && last_->first.second == module)
      return last_->second;
    const auto [entry, added] = indexes_.try_emplace({kind, module}, lines.size());
    last_ = &*entry;
    if (added) {
      const std::string_view what = name.is_code ? CodeKindName(name.kind) : "";
      const bool both = !what.empty() && !module.empty();
      lines.push_back(fmt::format("{}{}{}{}", what, name.inlined ? ", inlined" : "",
                                  both ? " · " : "", name.module()));
    }
    return entry->second;
  }

  std::vector<std::string> lines;

 private:
  using Indexes = absl::flat_hash_map<std::pair<int, absl::string_view>, std::int64_t>;
  Indexes indexes_;
  const Indexes::value_type* last_ = nullptr;
};

void WriteNames(FlamePicture& picture, const UsedNames& used, DataWriter& json) {
  json.Open("names");
  json.Written("text", "[", used.texts, "]");
  json.Written("brief", "[", used.briefs, "]");
  json.Packed("qualifiers", used.qualifiers);
  std::vector<std::int64_t> swatches;
  swatches.reserve(used.tree_names.size());
  for (const std::uint32_t name : used.tree_names) {
    swatches.push_back(picture.palette.SwatchOf(picture.tree.names[name]));
  }
  json.Packed("swatch", swatches);
  json.Packed("origin", used.origins);
  json.Texts("origins", used.origin_lines);
  json.EndObject();
}

void WriteGaps(const FlameLayout& layout, DataWriter& json) {
  std::vector<std::int64_t> gaps(layout.frames.size());
  std::vector<std::int64_t> next_start(layout.frames.size());
  for (std::size_t i = 1; i < gaps.size(); ++i) {
    const PlacedFrame& frame = layout.frames[i];
    gaps[i] = frame.start - next_start[frame.parent];
    next_start[i] = frame.start;
    next_start[frame.parent] = frame.start + frame.width;
  }
  json.Packed("gap", gaps);
}

void WriteChanges(FlamePicture& picture, DataWriter& json) {
  const auto write = [&](const char* key, auto field) {
    const auto value = [&](const PlacedFrame& frame) {
      return static_cast<std::int64_t>(picture.tree.changes[frame.node].*field);
    };
    WriteColumn(key, picture.layout, value, json);
  };
  json.Open("changes");
  WriteColumn(
      "swatch", picture.layout, [&](auto& frame) { return picture.SwatchOf(frame); }, json);
  write("verdict", &FlameChange::verdict);
  write("before", &FlameChange::before);
  write("after", &FlameChange::after);
  write("selfBefore", &FlameChange::self_before);
  write("selfAfter", &FlameChange::self_after);
  write("margin", &FlameChange::margin);
  write("onBothSides", &FlameChange::on_both_sides);
  json.EndObject();
}

/// Lets a search give true shares. Adds the costliest of the names that have no frame to `used`.
void WriteTotals(const FlameTree& tree, UsedNames& used, DataWriter& json) {
  constexpr std::size_t kAbsentBytes = 50'000;
  constexpr std::size_t kMostAbsent = 2000;
  const bool has_sides = !tree.name_totals_before.empty();
  const auto total_of = [&](std::uint32_t name) {
    return std::max(tree.name_totals[name], has_sides ? tree.name_totals_before[name] : 0);
  };
  std::vector<bool> is_used(tree.names.size());
  for (const std::uint32_t name : used.tree_names) is_used[name] = true;
  std::vector<std::uint32_t> absent;
  for (std::uint32_t name = 0; name < tree.names.size(); ++name) {
    if (!is_used[name] && total_of(name) > 0) absent.push_back(name);
  }
  const auto last =
      absent.begin() + static_cast<std::ptrdiff_t>(std::min(absent.size(), kMostAbsent));
  std::ranges::partial_sort(absent, last, {},
                            [&](std::uint32_t name) { return std::pair(-total_of(name), name); });
  std::int64_t unlisted = last == absent.end() ? 0 : total_of(last[-1]);
  std::size_t bytes = 0;
  for (const std::uint32_t name : std::span(absent.begin(), last)) {
    bytes += 10 + std::min(tree.names[name].text.size(), kMaxDataNameBytes);
    if (bytes > kAbsentBytes) {
      unlisted = total_of(name);
      break;
    }
    used.tree_names.push_back(name);
  }
  const auto write = [&](const char* key, const std::vector<std::int64_t>& by_name) {
    std::vector<std::int64_t> totals;
    totals.reserve(used.tree_names.size());
    for (const std::uint32_t name : used.tree_names) totals.push_back(by_name[name]);
    json.Packed(key, totals);
  };
  json.Open("totals");
  write("total", tree.name_totals);
  if (has_sides) write("before", tree.name_totals_before);
  json.Number("unlisted", static_cast<double>(unlisted));
  json.EndObject();
}

void WriteVerdictWords(const VerdictWords& words, DataWriter& json) {
  json.OpenArray("verdicts");
  for (const Verdict verdict : kVerdicts) json.Text(words.Word(verdict));
  json.EndArray();
}

void WriteUnit(const FlameUnit& unit, DataWriter& json) {
  json.Open("unit");
  json.Text("kind", unit.KindName());
  json.Number("scale", unit.scale);
  json.Text("word", unit.word);
  json.EndObject();
}

}  // namespace

void DataWriter::Text(std::string_view text) {
  std::string quoted;
  AppendQuoted(text, quoted);
  RawValue("", 0, rapidjson::kStringType);
  os_->Write(quoted);
}

void DataWriter::Text(const char* key, std::string_view text) {
  Key(key);
  Text(text);
}

void DataWriter::Texts(const char* key, std::span<const std::string> texts) {
  OpenArray(key);
  for (const std::string& text : texts) Text(text);
  EndArray();
}

void DataWriter::Packed(const char* key, std::span<const std::int64_t> numbers) {
  Written(key, "\"", PackNumbers(numbers), "\"");
}

void DataWriter::Written(const char* key, std::string_view open, std::string_view json,
                         std::string_view close) {
  Key(key);
  RawValue("", 0, rapidjson::kStringType);
  for (const std::string_view part : {open, json, close}) os_->Write(part);
}

void DataWriter::Number(const char* key, double number) {
  Key(key);
  Double(std::min(number, std::numeric_limits<double>::max()));
}

void DataWriter::Flag(const char* key, bool flag) {
  Key(key);
  Bool(flag);
}

void DataWriter::Open(const char* key) {
  Key(key);
  StartObject();
}

void DataWriter::OpenArray(const char* key) {
  Key(key);
  StartArray();
}

std::size_t MostFramesWithin(std::size_t bytes) { return bytes / kLeastBytesPerFrame * 2 / 3; }

FlameLayout LayOutWithin(const FlameTree& tree, FlameOrder order, std::size_t bytes) {
  constexpr std::size_t kLeastFrames = 200;
  for (std::size_t frames = bytes / BytesPerFrame(tree) * 2 / 3;;) {
    FlameLayout layout = LayOut(tree, order, frames);
    const std::size_t estimate = EstimateBytes(tree, layout);
    if (estimate <= bytes || frames <= kLeastFrames) return layout;
    frames = std::max(kLeastFrames, layout.frames.size() * bytes / estimate * 4 / 5);
  }
}

UsedNames::UsedNames(const FlameTree& tree, const FlameLayout& layout) {
  std::vector<std::int32_t> numbers(tree.names.size(), -1);
  of_frames.reserve(layout.frames.size());
  for (const PlacedFrame& frame : layout.frames) {
    std::int32_t& number = numbers[frame.name];
    if (number < 0) {
      number = static_cast<std::int32_t>(tree_names.size());
      tree_names.push_back(frame.name);
    }
    of_frames.push_back(number);
  }
}

void UsedNames::Spell(const FlameTree& tree) {
  const std::size_t count = tree_names.size();
  Origins distinct;
  for (const std::uint32_t name : tree_names) origins.push_back(distinct.IndexOf(tree.names[name]));
  origin_lines = std::move(distinct.lines);
  qualifiers.resize(count);
  std::vector<std::string> text_blocks(count / kRowsInBlock + 1);
  std::vector<std::string> brief_blocks(text_blocks.size());
  ForEachRow(count, [&](std::size_t row) {
    const std::string& text = tree.names[tree_names[row]].text;
    const BriefName brief = MakeBriefName(text);
    qualifiers[row] = brief.qualifiers;
    AppendQuoted(text, text_blocks[row / kRowsInBlock].append(row == 0 ? "" : ","));
    AppendQuoted(brief.text == text ? std::string_view() : brief.text,
                 brief_blocks[row / kRowsInBlock].append(row == 0 ? "" : ","));
  });
  texts = Join(text_blocks, "");
  briefs = Join(brief_blocks, "");
}

void WriteStyle(FlamePicture& picture, const UsedNames& names, int rows, DataWriter& json) {
  json.Open("style");
  WriteLook(picture, rows, json);
  WriteNames(picture, names, json);
  json.OpenArray("legend");
  for (const LegendEntry& entry : picture.palette.Legend()) {
    json.StartObject();
    json.Text("label", entry.label);
    json.Number("swatch", entry.swatch);
    json.EndObject();
  }
  json.EndArray();
  json.OpenArray("swatches");
  for (const Swatch& swatch : picture.palette.swatches()) {
    json.StartObject();
    json.Text("fill", picture.theme.Fill(swatch.color));
    json.Text("dashes", swatch.dashes);
    json.EndObject();
  }
  json.EndArray();
  json.EndObject();
}

void WriteShape(const FlameLayout& layout, const UsedNames& names, DataWriter& json) {
  json.Packed("name", names.of_frames);
  std::uint32_t above = 0;
  const auto rise = [&](const PlacedFrame& frame) {
    return std::exchange(above, frame.depth + 1) - frame.depth;
  };
  WriteColumn("rise", layout, rise, json);
}

void WriteScaleAndHeading(const FlamePicture& picture, DataWriter& json) {
  json.Open("scale");
  WriteUnit(picture.describer.unit(), json);
  json.Number("whole", static_cast<double>(picture.describer.whole()));
  json.Number("span", static_cast<double>(picture.span));
  json.Flag("reversed", picture.options.reverse);
  json.Flag("partial", picture.layout.partial);
  if (!picture.tree.changes.empty()) WriteVerdictWords(picture.tree.changes.front().words, json);
  json.EndObject();

  json.Open("heading");
  json.Text("title", picture.title);
  json.Text("subtitle", picture.subtitle);
  json.Texts("caption", picture.caption);
  json.EndObject();
}

UsedNames StartFlameData(const FlamePicture& picture, DataWriter& json) {
  const FlameLayout& layout = picture.layout;
  UsedNames names(picture.tree, layout);
  if (layout.partial && !picture.tree.name_totals.empty()) WriteTotals(picture.tree, names, json);
  const auto write_frames = [&] {
    json.Open("frames");
    WriteShape(layout, names, json);
    WriteColumn(
        "width", layout, [](const PlacedFrame& frame) { return frame.width; }, json);
    WriteColumn(
        "self", layout, [](const PlacedFrame& frame) { return frame.self; }, json);
    if (!picture.tree.starts.empty()) WriteGaps(layout, json);
  };
  SideBySide(layout.frames.size() >= kFramesWorthAThread, write_frames,
             [&] { names.Spell(picture.tree); });
  return names;
}

void FinishFlameData(FlamePicture& picture, const UsedNames& names, int rows, DataWriter& json) {
  if (!picture.tree.changes.empty()) WriteChanges(picture, json);
  json.EndObject();

  // After the frames, which deal the colours of a difference.
  WriteStyle(picture, names, rows, json);
  WriteScaleAndHeading(picture, json);
}

}  // namespace fg
