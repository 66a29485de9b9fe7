#include "emitters/viewers/firefox_tables.h"

#include <array>
#include <utility>

#include "base/text.h"

namespace fg::viewers {
namespace {

/// Names and colours, in the order of ModuleKind.
constexpr std::array<std::pair<const char*, const char*>, 5> kCategories{{{"Other", "grey"},
                                                                          {"Program", "yellow"},
                                                                          {"Library", "blue"},
                                                                          {"Kernel", "orange"},
                                                                          {"JIT", "green"}}};

ModuleKind CategoryOf(const Profile& profile, const Function& function) {
  const ModuleKind kind =
      function.module != kNoModule ? profile.modules[function.module].kind : function.origin;
  return kind == ModuleKind::kUnknown && function.module == kNoModule ? ModuleKind::kOwn : kind;
}

void OpenTable(const char* name, std::size_t rows, JsonWriter& json) {
  json.Member(name).StartObject();
  json.Member("length").Uint64(rows);
}

void WriteEmptyTable(const char* name, std::string_view columns, JsonWriter& json) {
  OpenTable(name, 0, json);
  for (const std::string_view column : SplitWords(columns)) {
    json.Text(column);
    json.Number("[]");
  }
  json.EndObject();
}

}  // namespace

void WriteRepeated(const char* name, std::string_view text, std::size_t rows, JsonWriter& json) {
  json.Member(name).StartArray();
  for (std::size_t row = 0; row < rows; ++row) json.Number(text);
  json.EndArray();
}

FirefoxTables::FirefoxTables(const Profile& profile)
    : profile_(profile),
      stacks_(profile.stacks().nodes.size()),
      frames_(profile.frames.size()),
      functions_(profile.functions.size()),
      modules_(profile.modules.size()),
      files_(profile.files.size()) {}

std::int64_t FirefoxTables::StackRow(StackId stack) {
  // A caller's row must come first.
  std::vector<StackId> unlisted;
  for (StackId at = stack; at != kRootStack && !stacks_.has(at);) {
    unlisted.push_back(at);
    at = profile_.stacks().nodes[at].parent;
  }
  for (; !unlisted.empty(); unlisted.pop_back()) stacks_(unlisted.back());
  return stacks_(stack);
}

std::int64_t FirefoxTables::StringRow(std::string_view text) {
  const auto [entry, added] = string_rows_.try_emplace(text, strings_.size());
  if (added) strings_.push_back(text);
  return entry->second;
}

void FirefoxTables::WriteCategories(JsonWriter& json) {
  WriteColumn("categories", kCategories, json, [&](const auto& category) {
    json.StartObject();
    json.Member("name").Text(category.first);
    json.Member("color").Text(category.second);
    WriteRepeated("subcategories", R"("Other")", 1, json);
    json.EndObject();
  });
}

void FirefoxTables::Write(JsonWriter& json) {
  // Each table adds the rows that it needs to those after it.
  json.Member("shared").StartObject();
  WriteStacks(json);
  WriteFrames(json);
  WriteFunctions(json);
  WriteModulesAndFiles(json);
  WriteEmptyTable("nativeSymbols", "libIndex address name functionSize", json);
  WriteColumn("stringArray", strings_, json, [&](std::string_view text) { json.Text(text); });
  json.EndObject();
  WriteLibs(json);
}

void FirefoxTables::WriteStacks(JsonWriter& json) {
  const Table<StackId, StackNode>& nodes = profile_.stacks().nodes;
  const std::vector<StackId>& rows = stacks_.used();
  OpenTable("stackTable", rows.size(), json);
  WriteColumn("prefix", rows, json, [&](StackId id) {
    nodes[id].parent == kRootStack ? json.Null() : json.Int64(stacks_(nodes[id].parent));
  });
  WriteColumn("frame", rows, json, [&](StackId id) { json.Int64(frames_(nodes[id].frame)); });
  json.EndObject();
}

void FirefoxTables::WriteFrames(JsonWriter& json) {
  const Table<FrameId, Frame>& frames = profile_.frames;
  const std::vector<FrameId>& rows = frames_.used();
  OpenTable("frameTable", rows.size(), json);
  WriteColumn("func", rows, json, [&](FrameId id) { json.Int64(functions_(frames[id].function)); });
  WriteColumn("category", rows, json, [&](FrameId id) {
    json.Int(static_cast<int>(CategoryOf(profile_, profile_.functions[frames[id].function])));
  });
  WriteColumn("inlineDepth", rows, json, [&](FrameId id) { json.Int(frames[id].inlined ? 1 : 0); });
  WriteColumn("line", rows, json, [&](FrameId id) {
    // The format has no place for a line in another file than the function's.
    const Frame& frame = frames[id];
    const bool fits = frame.line != 0 && frame.file == profile_.functions[frame.function].file;
    fits ? json.Uint(frame.line) : json.Null();
  });
  WriteRepeated("address", "-1", rows.size(), json);
  for (const char* name : {"subcategory", "innerWindowID"}) {
    WriteRepeated(name, "0", rows.size(), json);
  }
  for (const char* name : {"nativeSymbol", "column"})
    WriteRepeated(name, "null", rows.size(), json);
  json.EndObject();
}

void FirefoxTables::WriteFunctions(JsonWriter& json) {
  const Table<FunctionId, Function>& all = profile_.functions;
  const std::vector<FunctionId>& rows = functions_.used();
  OpenTable("funcTable", rows.size(), json);
  WriteColumn("name", rows, json, [&](FunctionId id) { json.Int64(StringRow(all[id].name)); });
  WriteColumn("isJS", rows, json,
              [&](FunctionId id) { json.Bool(all[id].language == Language::kJavaScript); });
  WriteColumn("resource", rows, json, [&](FunctionId id) {
    json.Int64(all[id].module == kNoModule ? -1 : modules_(all[id].module));
  });
  WriteColumn("source", rows, json, [&](FunctionId id) {
    all[id].file == kNoFile ? json.Null() : json.Int64(files_(all[id].file));
  });
  WriteColumn("fgkitVerbatim", rows, json,
              [&](FunctionId id) { json.Int(all[id].verbatim ? 1 : 0); });
  WriteRepeated("relevantForJS", "false", rows.size(), json);
  for (const char* name : {"lineNumber", "columnNumber"}) {
    WriteRepeated(name, "null", rows.size(), json);
  }
  json.EndObject();
}

void FirefoxTables::WriteModulesAndFiles(JsonWriter& json) {
  constexpr std::string_view kLibraryType = "1";
  const std::vector<ModuleId>& modules = modules_.used();
  OpenTable("resourceTable", modules.size(), json);
  WriteColumn("lib", modules, json, [&](ModuleId id) { json.Int64(modules_(id)); });
  WriteColumn("name", modules, json,
              [&](ModuleId id) { json.Int64(StringRow(Basename(profile_.modules[id].path))); });
  WriteRepeated("host", "null", modules.size(), json);
  WriteRepeated("type", kLibraryType, modules.size(), json);
  json.EndObject();

  OpenTable("sources", files_.used().size(), json);
  WriteColumn("filename", files_.used(), json,
              [&](FileId id) { json.Int64(StringRow(profile_.files[id])); });
  WriteRepeated("uuid", "null", files_.used().size(), json);
  json.EndObject();
}

void FirefoxTables::WriteLibs(JsonWriter& json) const {
  WriteColumn("libs", modules_.used(), json, [&](ModuleId id) {
    const Module& module = profile_.modules[id];
    json.StartObject();
    for (const char* key : {"name", "debugName"}) json.Member(key).Text(Basename(module.path));
    for (const char* key : {"path", "debugPath"}) json.Member(key).Text(module.path);
    for (const char* key : {"arch", "breakpadId"}) json.Member(key).Text("");
    json.Member("codeId").TextOrNull(module.build_id);
    json.EndObject();
  });
}

}  // namespace fg::viewers
