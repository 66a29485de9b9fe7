// Fields have names here, so the versions need no telling apart.
#include "parsers/otlp/json.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <utility>
#include <vector>

#include "base/input.h"
#include "base/text.h"
#include "model/names/word_lists.h"
#include "parsers/json/stream.h"

namespace fg::otlp {
namespace {

/// JsonStream passes over the Booleans in objects, so those of attributes become numbers.
void SpellBooleansAsNumbers(std::string& text) {
  constexpr std::string_view kKey = "\"boolValue\"";
  for (std::size_t at = 0; (at = text.find(kKey, at)) != std::string::npos;) {
    at = std::min(text.find_first_not_of(": \t\r\n", at + kKey.size()), text.size());
    if (text.compare(at, 4, "true") == 0) text.replace(at, 4, "1   ");
    if (text.compare(at, 5, "false") == 0) text.replace(at, 5, "0    ");
  }
}

class JsonDecoder {
 public:
  /// `line` is zero for a document that is the whole input.
  JsonDecoder(Input& input, std::uint64_t line) : json_(input), line_(line) {}

  /// False if the document stops before its end.
  bool Run() {
    JsonScope& root = Scope();
    JsonScope& dictionary = Scope();
    DescribeTables(dictionary);
    root.children = dictionary.children;  // As in 1.6.
    root.children.emplace_back("dictionary", &dictionary);
    DescribeResource(
        Each(root, {"resourceProfiles"}, [this] { message_.resources.emplace_back(); }));
    if (json_.ReadUnfinished(root) > 0) return false;
    if (has_profiles_ && message_.strings.empty())
      throw json_.ErrorHere(Refusal(kWithoutDictionary));
    message_.has_columns |= message_.stacks.empty();
    return true;
  }

  const Message& message() const { return message_; }

 private:
  using Key = std::string_view;

  JsonScope& Scope() { return scopes_.emplace_back(); }

  JsonScope& Child(JsonScope& parent, Words keys) {
    JsonScope& child = Scope();
    for (const Key key : keys) parent.children.emplace_back(key, &child);
    return child;
  }

  /// The scope of the objects in an array. `add` makes room for each.
  JsonScope& Each(JsonScope& parent, Words keys, std::function<void()> add) {
    JsonScope& element = Child(Child(parent, keys), {JsonScope::kAny});
    element.on_open = [add = std::move(add)](Key) { add(); };
    return element;
  }

  void Numbers(JsonScope& parent, Words keys, std::function<Message::Numbers&()> list) {
    Child(parent, keys).on_value = [this, list = std::move(list)](Key, std::string_view text) {
      list().push_back(Integer(text));
    };
  }

  /// Addresses may need all 64 bits.
  std::int64_t Integer(std::string_view text) const {
    std::uint64_t bits = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bits);
    const bool is_natural = error == std::errc() && end == text.data() + text.size();
    return is_natural ? static_cast<std::int64_t>(bits)
                      : json_.Integer(text, "an index or a value");
  }

  void DescribeAttribute(JsonScope& scope) {
    scope.on_value = [this](Key key, std::string_view text) {
      if (key == "key") attribute_->key.text = text;
      if (key == "keyStrindex") attribute_->key.index = Integer(text);
    };
    JsonScope& value = Child(scope, {"value"});
    JsonScope& element = Each(Child(value, {"arrayValue"}), {"values"}, [] {});
    const auto nest = [this](Key) { attribute_->is_nested = true; };
    Child(value, {"kvlistValue"}).on_open = nest;
    Child(element, {JsonScope::kAny}).on_open = nest;
    element.on_value = value.on_value = [this](Key key, std::string_view text) {
      if (key == "boolValue") text = text == "0" ? "false" : "true";
      attribute_->values.push_back(key == "stringValueStrindex"
                                       ? Message::Text{.index = Integer(text)}
                                       : Message::Text{std::string(text), 0, key == "intValue"});
    };
  }

  void DescribeTables(JsonScope& tables) {
    Child(tables, {"stringTable"}).on_value = [this](Key, std::string_view text) {
      message_.strings.emplace_back(text);
    };
    DescribeAttribute(Each(tables, {"attributeTable"},
                           [this] { attribute_ = &message_.attributes.emplace_back(); }));
    Numbers(
        Each(tables, {"stackTable"}, [this] { message_.stacks.emplace_back(); }),
        {"locationIndices"}, [this]() -> auto& { return message_.stacks.back(); });

    JsonScope& link = Each(tables, {"linkTable"}, [this] { message_.links.emplace_back(); });
    link.on_value = [this](Key key, std::string_view text) {
      if (key == "traceId") message_.links.back().trace = text;
      if (key == "spanId") message_.links.back().span = text;
    };

    JsonScope& function =
        Each(tables, {"functionTable"}, [this] { message_.functions.emplace_back(); });
    function.on_value = [this](Key key, std::string_view text) {
      if (key == "nameStrindex") message_.functions.back().name = Integer(text);
      if (key == "systemNameStrindex") message_.functions.back().system_name = Integer(text);
      if (key == "filenameStrindex") message_.functions.back().file = Integer(text);
    };

    JsonScope& mapping =
        Each(tables, {"mappingTable"}, [this] { message_.mappings.emplace_back(); });
    Numbers(
        mapping,
        {"attributeIndices"}, [this]() -> auto& { return message_.mappings.back().attributes; });
    mapping.on_value = [this](Key key, std::string_view text) {
      if (key == "memoryStart") message_.mappings.back().start = Integer(text);
      if (key == "memoryLimit") message_.mappings.back().limit = Integer(text);
      if (key == "fileOffset") message_.mappings.back().offset = Integer(text);
      if (key == "filenameStrindex") message_.mappings.back().file = Integer(text);
    };

    JsonScope& location =
        Each(tables, {"locationTable"}, [this] { message_.locations.emplace_back(); });
    Numbers(
        location,
        {"attributeIndices"}, [this]() -> auto& { return message_.locations.back().attributes; });
    location.on_value = [this](Key key, std::string_view text) {
      if (key == "mappingIndex") message_.locations.back().mapping = Integer(text);
      if (key == "address") message_.locations.back().address = Integer(text);
    };
    JsonScope& line = Each(location, {"line", "lines"},
                           [this] { message_.locations.back().lines.emplace_back(); });
    line.on_value = [this](Key key, std::string_view text) {
      if (key == "functionIndex") message_.locations.back().lines.back().function = Integer(text);
      if (key == "line") message_.locations.back().lines.back().line = Integer(text);
    };
  }

  void DescribeResource(JsonScope& resource) {
    DescribeAttribute(Each(Child(resource, {"resource"}), {"attributes"}, [this] {
      attribute_ = &message_.resources.back().attributes.emplace_back();
    }));
    JsonScope& scope = Each(resource, {"scopeProfiles"},
                            [this] { message_.resources.back().scopes.emplace_back(); });
    Child(scope, {"scope"}).on_value = [this](Key key, std::string_view text) {
      if (key == "name") message_.resources.back().scopes.back().name = text;
    };
    DescribeProfile(Each(scope, {"profiles"}, [this] {
      profile_ = &message_.resources.back().scopes.back().profiles.emplace_back();
      has_profiles_ = true;
    }));
  }

  void DescribeProfile(JsonScope& profile) {
    profile.on_value = [this](Key key, std::string_view text) {
      if (IsAny(key, {"timeUnixNano", "timeNanos"})) profile_->time = Integer(text);
      if (IsAny(key, {"durationNano", "durationNanos"})) profile_->duration = Integer(text);
      if (key == "period") profile_->period = Integer(text);
      if (key == "defaultSampleTypeIndex") profile_->default_type = Integer(text);
    };
    Numbers(
        profile, {"attributeIndices"}, [this]() -> auto& { return profile_->attributes; });
    Numbers(
        profile, {"locationIndices"}, [this]() -> auto& { return profile_->locations; });

    const auto set = [this](Message::ValueType& type, Key key, std::string_view text) {
      if (key == "typeStrindex") type.type = Integer(text);
      if (key == "unitStrindex") type.unit = Integer(text);
    };
    Child(profile, {"periodType"}).on_value = [this, set](Key key, std::string_view text) {
      set(profile_->period_type, key, text);
    };
    // One object, or up to 1.7 an array of them.
    JsonScope& type = Child(profile, {"sampleType"});
    JsonScope& column = Child(type, {JsonScope::kAny});
    column.on_open = [this](Key) {
      profile_->types.emplace_back();
      message_.has_columns = true;
    };
    column.on_value = type.on_value = [this, set](Key key, std::string_view text) {
      if (profile_->types.empty()) profile_->types.emplace_back();
      set(profile_->types.back(), key, text);
    };

    DescribeSample(Each(profile, {"sample", "samples"}, [this] {
      const Position here = line_ != 0 ? Position{.line = line_} : json_.ErrorHere({}).position();
      profile_->samples.push_back({.position = here});
    }));
  }

  void DescribeSample(JsonScope& sample) {
    sample.on_value = [this](Key key, std::string_view text) {
      Message::Sample& row = profile_->samples.back();
      if (IsAny(key, {"stackIndex", "locationsStartIndex"})) row.stack = Integer(text);
      if (key == "locationsLength") row.depth = Integer(text);
      if (key == "linkIndex") row.link = Integer(text);
    };
    Numbers(
        sample, {"value", "values"}, [this]() -> auto& { return profile_->samples.back().values; });
    Numbers(
        sample,
        {"timestampsUnixNano"}, [this]() -> auto& { return profile_->samples.back().times; });
    Numbers(
        sample,
        {"attributeIndices"}, [this]() -> auto& { return profile_->samples.back().attributes; });
  }

  JsonStream json_;
  std::uint64_t line_;
  std::deque<JsonScope> scopes_;
  Message message_;
  bool has_profiles_ = false;
  // The ones that are open.
  Message::Attribute* attribute_ = nullptr;
  Message::Profile* profile_ = nullptr;
};

}  // namespace

bool StartsJson(std::string_view head) {
  if (!TrimLeft(head).starts_with('{')) return false;
  const JsonOutline outline(head);
  return outline.Has("resourceProfiles") || outline.Has("dictionary/attributeTable") ||
         outline.Has("dictionary/mappingTable") || outline.Has("dictionary/stringTable");
}

std::size_t DecodeJson(std::string text, std::string_view input_name,
                       const std::function<void(const Message&)>& take) {
  SpellBooleansAsNumbers(text);
  const std::size_t size = text.size();
  const auto decode = [&](std::string document, std::uint64_t line) {
    Input input =
        Input::FromBytes(std::move(document), line == 0 ? std::string(input_name)
                                                        : fmt::format("{}:{}", input_name, line));
    JsonDecoder decoder(input, line);
    if (!decoder.Run()) return false;
    take(decoder.message());
    return true;
  };
  // Within one document, a closing brace is never followed by an opening one.
  std::string_view rest = TrimLeft(text);
  if (!TrimRight(TakeLine(rest)).ends_with('}') || !TrimLeft(rest).starts_with('{')) {
    return decode(std::move(text), 0) ? size : 0;
  }
  rest = text;
  for (std::uint64_t number = 1; !rest.empty(); ++number) {
    const std::size_t start = size - rest.size();
    const std::string_view line = TakeLine(rest);
    if (!Trim(line).empty() && !decode(std::string(line), number)) return start;
  }
  return size;
}

}  // namespace fg::otlp
