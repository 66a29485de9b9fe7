#include "parsers/otlp/protobuf.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "model/schemas/otlp_schema.h"
#include "parsers/common/proto_reader.h"
#include "parsers/common/word_reader.h"
#include "parsers/otlp/version.h"
#include "symbols/fields.h"

namespace fg::otlp {
namespace {

constexpr std::size_t kFrameSizeBytes = 4;

/// No field starts with so small a byte, but any size under 128 MiB does.
bool IsFramed(std::string_view bytes) {
  return !bytes.empty() && static_cast<unsigned char>(bytes.front()) < 8;
}

/// The bytes of the first field `tag`, in a message that may be cut. Throws protozero::exception.
std::optional<std::string_view> FindInHead(std::string_view head, std::uint32_t tag) {
  constexpr std::uint64_t kHighestTag = 22;
  for (const char *at = head.data(), *end = at + head.size(); at != end;) {
    const std::uint64_t key = protozero::decode_varint(&at, end);
    const auto type = static_cast<protozero::pbf_wire_type>(key & 7U);
    if (key >> 3U == 0 || key >> 3U > kHighestTag || (key & 7U) > 2) break;
    const bool is_fixed = type == protozero::pbf_wire_type::fixed64;
    const std::uint64_t size = is_fixed ? 8 : protozero::decode_varint(&at, end);
    if (type == protozero::pbf_wire_type::varint) continue;
    const std::string_view bytes(at, std::min<std::uint64_t>(size, end - at));
    if (key >> 3U == tag && !is_fixed) return bytes;
    at += bytes.size();
  }
  return std::nullopt;
}

/// Up to 1.3 a profile is wrapped in a message that starts with an id and a time.
bool IsContainer(std::string_view profile) {
  ProtoReader field(profile);
  if (field.Next() && field.tag() == 1) field.Next();
  return field.tag() == 2 && field.is_fixed64();
}

/// Traces, logs and metrics have the same wrapping, but no such type.
bool HasSampleType(std::string_view profile) {
  const std::string_view type = FindInHead(profile, ProfileField::kSampleType).value_or("");
  for (ProtoReader field(type); field.Next();) {
    if (!field.is_varint() || field.tag() > 3) return false;
  }
  return !type.empty();
}

/// For the fields of the versions up to 1.7, the numbers that they have now, or else one of these.
enum OldField : std::uint32_t { kDropped = 100, kAllLocations, kDefaultType, kDepth };

std::uint32_t ProfileTag(std::uint32_t tag, Layout layout) {
  if (layout != Layout::k17 || tag <= ProfileField::kSamples) return tag;
  if (tag == 3) return kAllLocations;
  if (tag == 9) return kDefaultType;
  return tag <= 7 ? tag - 1 : kDropped;
}

std::uint32_t SampleTag(std::uint32_t tag, Layout layout) {
  using F = SampleField;
  constexpr auto kOf17 = std::to_array<std::uint32_t>(
      {kDropped, F::kStack, kDepth, F::kValues, F::kAttributes, F::kLink, F::kTimes});
  constexpr auto kOf18 = std::to_array<std::uint32_t>(
      {kDropped, F::kStack, F::kValues, F::kAttributes, F::kLink, F::kTimes, kDropped});
  if (layout == Layout::k110 || tag >= kOf17.size()) return tag < kDropped ? tag : kDropped;
  return (layout == Layout::k17 ? kOf17 : kOf18).at(tag);
}

/// Adds a value that is no array or map, and says whether it was such a one.
bool AddScalar(const ProtoReader& field, std::vector<Message::Text>& values) {
  switch (field.tag()) {
    case AnyValueField::kString:
      values.push_back({std::string(field.Bytes())});
      return true;
    case AnyValueField::kBool:
      values.push_back({field.Number() != 0 ? "true" : "false"});
      return true;
    case AnyValueField::kInt:
      values.push_back({.text = std::to_string(field.Signed()), .is_integer = true});
      return true;
    case AnyValueField::kDouble:
      values.push_back({fmt::format("{}", std::bit_cast<double>(field.Number()))});
      return true;
    case AnyValueField::kBytes:
      values.push_back({HexString(AsBytes(field.Bytes()))});
      return true;
    case AnyValueField::kStringIndex:
      values.push_back({.index = field.Signed()});
      return true;
    default:
      return false;
  }
}

void DecodeValue(std::string_view bytes, Message::Attribute& attribute) {
  for (ProtoReader field(bytes); field.Next();) {
    if (field.tag() != AnyValueField::kArray) {
      attribute.is_nested |= !AddScalar(field, attribute.values);
      continue;
    }
    for (ProtoReader element(field.Bytes()); element.Next();) {
      for (ProtoReader value(element.Bytes()); value.Next();) {
        attribute.is_nested |= !AddScalar(value, attribute.values);
      }
    }
  }
}

Message::Attribute DecodeAttribute(std::string_view bytes, bool in_resource) {
  Message::Attribute attribute;
  for (ProtoReader field(bytes); field.Next();) {
    if (field.tag() == AttributeField::kValue) {
      DecodeValue(field.Bytes(), attribute);
    } else if (field.tag() == AttributeField::kKey && field.is_bytes()) {
      attribute.key.text = field.Bytes();
    } else if (field.tag() == (in_resource ? AttributeField::kKeyIndex : AttributeField::kKey)) {
      attribute.key.index = field.Signed();
    }
  }
  return attribute;
}

/// Sets each of `numbers` from the field whose number is its place, counted from one.
void DecodeNumbers(std::string_view bytes, std::initializer_list<std::int64_t*> numbers) {
  for (ProtoReader field(bytes); field.Next();) {
    if (field.tag() <= numbers.size()) *numbers.begin()[field.tag() - 1] = field.Signed();
  }
}

class MessageDecoder {
 public:
  /// Positions count from `origin`.
  explicit MessageDecoder(const char* origin) : origin_(origin) {}

  Message Run(std::string_view bytes) && {
    std::vector<std::string_view> dictionaries;
    bool has_loose_tables = false;  // As in 1.6, where each has the next number up.
    for (ProtoReader field(bytes); field.Next();) {
      if (field.tag() == DataField::kResourceProfiles) AddResource(field.Bytes());
      if (field.tag() == DataField::kDictionary) dictionaries.push_back(field.Bytes());
      has_loose_tables |= field.tag() == DictionaryField::kStrings + 1;
    }
    if (profiles_.empty()) return {};
    if (IsContainer(profiles_.front())) {
      throw Error(Refusal("has the schema of opentelemetry-proto 1.3 or earlier"));
    }
    if (dictionaries.size() != 1 && !has_loose_tables) {
      throw Error(Refusal(dictionaries.empty() ? kWithoutDictionary : "has several dictionaries"));
    }
    for (ProtoReader field(has_loose_tables ? bytes : dictionaries.front()); field.Next();) {
      AddEntry(field.tag() - (has_loose_tables ? 1 : 0), field);
    }
    layout_ = has_loose_tables ? Layout::k17 : FindLayout(profiles_, message_);
    message_.has_columns = layout_ == Layout::k17;
    for (const std::string_view location : locations_) AddLocation(location);
    auto encoded = profiles_.begin();
    for (Message::Resource& resource : message_.resources) {
      for (Message::Scope& scope : resource.scopes) {
        for (Message::Profile& profile : scope.profiles) DecodeProfile(*encoded++, profile);
      }
    }
    return std::move(message_);
  }

 private:
  void AddResource(std::string_view bytes) {
    Message::Resource& resource = message_.resources.emplace_back();
    for (ProtoReader field(bytes); field.Next();) {
      if (field.tag() == ResourceProfilesField::kScopeProfiles) {
        DecodeScope(field.Bytes(), resource.scopes.emplace_back());
      } else if (field.tag() == ResourceProfilesField::kResource) {
        for (ProtoReader part(field.Bytes()); part.Next();) {
          if (part.tag() != ResourceField::kAttributes) continue;
          resource.attributes.push_back(DecodeAttribute(part.Bytes(), /*in_resource=*/true));
        }
      }
    }
  }

  void DecodeScope(std::string_view bytes, Message::Scope& scope) {
    for (ProtoReader field(bytes); field.Next();) {
      if (field.tag() == ScopeProfilesField::kProfiles) {
        profiles_.push_back(field.Bytes());
        scope.profiles.emplace_back();
      } else if (field.tag() == ScopeProfilesField::kScope) {
        for (ProtoReader part(field.Bytes()); part.Next();) {
          if (part.tag() == ScopeField::kName) scope.name = part.Bytes();
        }
      }
    }
  }

  void AddEntry(std::uint32_t table, const ProtoReader& entry) {
    if (table == DictionaryField::kMappings) {
      AddMapping(entry.Bytes());
    } else if (table == DictionaryField::kLocations) {
      locations_.push_back(entry.Bytes());
    } else if (table == DictionaryField::kFunctions) {
      Message::Function& function = message_.functions.emplace_back();
      DecodeNumbers(entry.Bytes(), {&function.name, &function.system_name, &function.file});
    } else if (table == DictionaryField::kLinks) {
      Message::Link& link = message_.links.emplace_back();
      for (ProtoReader field(entry.Bytes()); field.Next();) {
        if (field.tag() == LinkField::kTrace) link.trace = HexString(AsBytes(field.Bytes()));
        if (field.tag() == LinkField::kSpan) link.span = HexString(AsBytes(field.Bytes()));
      }
    } else if (table == DictionaryField::kStrings) {
      message_.strings.emplace_back(entry.Bytes());
    } else if (table == DictionaryField::kAttributes) {
      message_.attributes.push_back(DecodeAttribute(entry.Bytes(), /*in_resource=*/false));
    } else if (table == DictionaryField::kStacks) {  // In 1.7 these are units, and go unused.
      Message::Numbers& stack = message_.stacks.emplace_back();
      for (ProtoReader field(entry.Bytes()); field.Next();) {
        if (field.tag() == StackField::kLocations) field.AppendVarints(stack);
      }
    }
  }

  void AddMapping(std::string_view bytes) {
    Message::Mapping& mapping = message_.mappings.emplace_back();
    for (ProtoReader field(bytes); field.Next();) {
      if (field.tag() == MappingField::kStart) mapping.start = field.Number();
      if (field.tag() == MappingField::kLimit) mapping.limit = field.Number();
      if (field.tag() == MappingField::kOffset) mapping.offset = field.Number();
      if (field.tag() == MappingField::kFile) mapping.file = field.Signed();
      if (field.tag() == MappingField::kAttributes) field.AppendVarints(mapping.attributes);
    }
  }

  void AddLocation(std::string_view bytes) {
    const std::uint32_t attributes = LocationField::kAttributes + (layout_ == Layout::k17 ? 1 : 0);
    Message::Location& location = message_.locations.emplace_back();
    for (ProtoReader field(bytes); field.Next();) {
      if (field.tag() == LocationField::kMapping) location.mapping = field.Signed();
      if (field.tag() == LocationField::kAddress) location.address = field.Number();
      if (field.tag() == attributes) field.AppendVarints(location.attributes);
      if (field.tag() == LocationField::kLines) {
        Message::Line& line = location.lines.emplace_back();
        DecodeNumbers(field.Bytes(), {&line.function, &line.line});
      }
    }
  }

  void DecodeProfile(std::string_view bytes, Message::Profile& profile) const {
    // The attributes are field 14 up to 1.7, and 12 in 1.8, where 11 is the original payload.
    bool payload_is_next = false;
    for (ProtoReader field(bytes); field.Next();) {
      if (field.tag() == (layout_ == Layout::k17 ? 14 : 12) && layout_ != Layout::k110) {
        field.AppendVarints(profile.attributes);
      }
      switch (ProfileTag(field.tag(), layout_)) {
        case ProfileField::kSampleType: {
          Message::ValueType& type = profile.types.emplace_back();
          DecodeNumbers(field.Bytes(), {&type.type, &type.unit});
          break;
        }
        case ProfileField::kSamples:
          profile.samples.push_back(DecodeSample(field.Bytes()));
          break;
        case ProfileField::kTime:
          profile.time = field.Signed();
          break;
        case ProfileField::kDuration:
          profile.duration = field.Signed();
          break;
        case ProfileField::kPeriodType:
          DecodeNumbers(field.Bytes(), {&profile.period_type.type, &profile.period_type.unit});
          break;
        case ProfileField::kPeriod:
          profile.period = field.Signed();
          break;
        case ProfileField::kPayload:
          payload_is_next = layout_ == Layout::k18;
          break;
        case ProfileField::kAttributes:
          if (!payload_is_next) field.AppendVarints(profile.attributes);
          break;
        case kAllLocations:
          field.AppendVarints(profile.locations);
          break;
        case kDefaultType:
          profile.default_type = field.Signed();
          break;
        default:
          break;
      }
    }
  }

  Message::Sample DecodeSample(std::string_view bytes) const {
    Message::Sample sample{
        .position = {.byte = static_cast<std::uint64_t>(bytes.data() - origin_)}};
    for (ProtoReader field(bytes); field.Next();) {
      const std::uint32_t tag = SampleTag(field.tag(), layout_);
      if (tag == SampleField::kStack) sample.stack = field.Signed();
      if (tag == kDepth) sample.depth = field.Signed();
      if (tag == SampleField::kLink) sample.link = field.Signed();
      if (tag == SampleField::kValues) field.AppendVarints(sample.values);
      if (tag == SampleField::kAttributes) field.AppendVarints(sample.attributes);
      if (tag != SampleField::kTimes) continue;
      if (layout_ == Layout::k17 || !field.is_bytes()) {
        field.AppendVarints(sample.times);
        continue;
      }
      for (WordReader words(field.Bytes(), /*big_endian=*/false); !words.rest().empty();) {
        sample.times.push_back(static_cast<std::int64_t>(words.Word(sizeof(std::uint64_t))));
        if (words.overran()) throw protozero::invalid_length_exception();
      }
    }
    return sample;
  }

  const char* origin_;
  Message message_;
  Layout layout_{};
  // These wait until the layout is known.
  std::vector<std::string_view> profiles_;
  std::vector<std::string_view> locations_;
};

/// Takes one message from the front of `rest`; nothing if that ends within it.
std::optional<std::string_view> TakeMessage(std::string_view& rest, bool framed) {
  if (framed) {
    WordReader words(rest, /*big_endian=*/true);
    const std::string_view message = words.Bytes(words.Word(kFrameSizeBytes));
    rest = words.rest();
    return words.overran() ? std::nullopt : std::optional(message);
  }
  // Protobuf would merge the next message into this one, and so shift all its indexes. It starts
  // where the field that came first comes again, after others.
  const std::string_view all = rest;
  const char first = all.front();
  try {
    for (bool others = false; !rest.empty() && !(others && rest.front() == first);) {
      others |= rest.front() != first;
      ProtoReader field(rest);
      field.Next();
      rest = field.rest();
    }
  } catch (const protozero::end_of_buffer_exception&) {
    return std::nullopt;
  }
  return all.substr(0, all.size() - rest.size());
}

}  // namespace

bool StartsProtobuf(std::string_view head) {
  if (IsFramed(head)) head.remove_prefix(std::min(head.size(), kFrameSizeBytes));
  try {
    const std::string_view resource = FindInHead(head, DataField::kResourceProfiles).value_or("");
    const std::string_view scope =
        FindInHead(resource, ResourceProfilesField::kScopeProfiles).value_or("");
    const std::string_view profile = FindInHead(scope, ScopeProfilesField::kProfiles).value_or("");
    if (!profile.empty()) return IsContainer(profile) || HasSampleType(profile);
    // Each table of a dictionary starts with an empty entry.
    const std::string_view dictionary = FindInHead(head, DataField::kDictionary).value_or("");
    return FindInHead(dictionary, DictionaryField::kMappings) == "" &&
           FindInHead(dictionary, DictionaryField::kLocations) == "";
  } catch (const protozero::exception&) {
    return false;
  }
}

std::size_t DecodeProtobuf(std::string_view bytes, std::string_view input_name,
                           const std::function<void(const Message&)>& take) {
  for (std::string_view rest = bytes; !rest.empty();) {
    const std::size_t start = bytes.size() - rest.size();
    Message message;
    try {
      const std::optional<std::string_view> encoded = TakeMessage(rest, IsFramed(bytes));
      if (!encoded) return start;
      message = MessageDecoder(bytes.data()).Run(*encoded);
    } catch (const protozero::exception&) {
      throw ParseError(input_name, {.byte = start}, Refusal("is damaged, or has another schema"));
    } catch (const Error& refusal) {
      throw ParseError(input_name, {.byte = start}, refusal.what());
    }
    take(message);
  }
  return bytes.size();
}

}  // namespace fg::otlp
