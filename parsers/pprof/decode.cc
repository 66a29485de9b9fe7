#include "parsers/pprof/decode.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <protozero/pbf_message.hpp>
#include <utility>

#include "base/errors.h"
#include "model/schemas/pprof_fields.h"
#include "parsers/common/short_varint.h"

namespace fg::pprof {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
template <typename Field>
using Reader = protozero::pbf_message<Field>;

/// A field of the wrong wire type, which protozero would only assert against.
struct WrongType : protozero::exception {};

inline std::uint64_t Number(pbf_reader& field) {
  if (field.wire_type() != pbf_wire_type::varint) throw WrongType();
  return field.get_uint64();
}

std::int64_t Signed(pbf_reader& field) { return static_cast<std::int64_t>(Number(field)); }

std::string_view Bytes(pbf_reader& field) {
  if (field.wire_type() != pbf_wire_type::length_delimited) throw WrongType();
  const protozero::data_view view = field.get_view();
  return {view.data(), view.size()};
}

/// A repeated number may be packed or not.
template <typename Visit>
void ForEachNumber(pbf_reader& field, Visit visit) {
  if (field.wire_type() == pbf_wire_type::varint) return visit(field.get_uint64());
  const std::string_view packed = Bytes(field);
  const char* const end = packed.data() + packed.size();
  for (const char* at = packed.data(); at != end;) {
    const std::optional<std::uint32_t> number = TakeShortVarint(at, end);
    visit(number ? *number : protozero::decode_varint(&at, end));
  }
}

/// Finds a record by its id. Nearly every writer counts ids from one.
class IdIndex {
 public:
  explicit IdIndex(std::size_t records = 0) : small_(records + 1, Message::kNone) {}

  /// False if the id is taken.
  bool Add(std::uint64_t id, std::size_t index) {
    if (Find(id) != Message::kNone) return false;
    (id < small_.size() ? small_[id] : large_[id]) = static_cast<std::uint32_t>(index);
    return true;
  }

  std::uint32_t Find(std::uint64_t id) const {
    return id < small_.size() ? small_[id] : FindLarge(id);
  }

 private:
  [[gnu::noinline]] std::uint32_t FindLarge(std::uint64_t id) const {
    const auto found = large_.find(id);
    return found == large_.end() ? Message::kNone : found->second;
  }

  std::vector<std::uint32_t> small_;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> large_;
};

/// Fields come in any order, so they are sorted by kind first and then decoded, each kind after
/// those that it refers to.
class alignas(128) Decoder {
 public:
  Decoder(std::string_view bytes, std::string_view name, Message& out)
      : bytes_(bytes), name_(name), out_(out) {}

  void DecodeTables() {
    Explained([this] {
      SortFields();
      DecodeAll(ProfileField::kSampleType, &Decoder::DecodeSampleType);
      DecodeAll(ProfileField::kMapping, &Decoder::DecodeMapping);
      DecodeAll(ProfileField::kFunction, &Decoder::DecodeFunction);
      DecodeAll(ProfileField::kLocation, &Decoder::DecodeLocation);
    });
  }

  void DecodeSamples() {
    out_.samples.reserve(Records(ProfileField::kSample).size());
    std::size_t bytes = 0;
    for (const std::string_view record : Records(ProfileField::kSample)) bytes += record.size();
    out_.stacks.reserve(bytes / 2);  // In a large profile, few ids take only one.
    Explained([this] { DecodeAll(ProfileField::kSample, &Decoder::DecodeSample); });
    out_.has_dangling = std::ranges::find(out_.stacks, Message::kNone) != out_.stacks.end();
  }

 private:
  template <typename Work>
  void Explained(Work work) {
    try {
      work();
    } catch (const protozero::end_of_buffer_exception&) {
      Fail("a field runs past its end; the file is cut short or is no pprof profile");
    } catch (const protozero::exception&) {
      Fail("this is no field of a pprof profile; the file is damaged or in another format");
    }
  }

  std::uint64_t Offset() const { return at_ - bytes_.data(); }

  [[noreturn, gnu::noinline]] void Fail(std::string_view problem) const {
    throw ParseError(name_, {.byte = Offset()}, problem);
  }

  std::vector<std::string_view>& Records(ProfileField field) {
    return records_[static_cast<std::size_t>(field)];
  }

  std::string_view String(std::uint64_t index) {
    const auto& table = Records(ProfileField::kStringTable);
    if (index == 0) return {};
    if (index >= table.size()) {
      Fail(fmt::format("string {} is used, but there are only {}; the file is cut short or damaged",
                       index, table.size()));
    }
    return table[index];
  }

  void Register(IdIndex& ids, std::uint64_t id, std::size_t index, std::string_view kind) const {
    if (id == 0) Fail(fmt::format("a {} has no id", kind));
    if (!ids.Add(id, index)) Fail(fmt::format("two {}s have the id {}", kind, id));
  }

  [[gnu::flatten]] void SortFields() {
    std::uint64_t drop = 0, keep = 0, default_type = 0, start = 0, duration = 0;
    std::vector<std::uint64_t> comments;
    std::string_view period_type = bytes_.substr(0, 0);
    for (Reader<ProfileField> field(bytes_.data(), bytes_.size());
         at_ = bytes_.data() + (bytes_.size() - field.length()), field.next();) {
      if (field.tag() <= ProfileField::kStringTable) {
        Records(field.tag()).push_back(Bytes(field));
      } else if (field.tag() == ProfileField::kDropFrames) {
        drop = Number(field);
      } else if (field.tag() == ProfileField::kKeepFrames) {
        keep = Number(field);
      } else if (field.tag() == ProfileField::kDefaultSampleType) {
        default_type = Number(field);
      } else if (field.tag() == ProfileField::kTimeNanos) {
        start = Number(field);
      } else if (field.tag() == ProfileField::kDurationNanos) {
        duration = Number(field);
      } else if (field.tag() == ProfileField::kPeriodType) {
        period_type = Bytes(field);
      } else if (field.tag() == ProfileField::kPeriod) {
        out_.period = Signed(field);
      } else if (field.tag() == ProfileField::kComment) {
        ForEachNumber(field, [&](std::uint64_t index) { comments.push_back(index); });
      } else {
        field.skip();
      }
    }
    // Some writers count from the machine's boot.
    constexpr std::uint64_t kYear2001 = 1'000'000'000'000'000'000;
    if (start > kYear2001 && start + duration >= start &&
        std::in_range<std::int64_t>(start + duration)) {
      out_.end_time = static_cast<std::int64_t>(start + duration);
    }
    if (std::in_range<std::int64_t>(duration)) out_.duration = static_cast<std::int64_t>(duration);
    out_.period_type = DecodeValueType({period_type.data(), period_type.size()});
    out_.drop_frames = String(drop);
    out_.keep_frames = String(keep);
    out_.default_sample_type = String(default_type);
    for (const std::uint64_t index : comments) out_.comments.push_back(String(index));
    out_.functions.reserve(Records(ProfileField::kFunction).size());
    out_.locations.reserve(Records(ProfileField::kLocation).size());
    out_.lines.reserve(Records(ProfileField::kLocation).size());
    mapping_ids_ = IdIndex(Records(ProfileField::kMapping).size());
    function_ids_ = IdIndex(Records(ProfileField::kFunction).size());
    location_ids_ = IdIndex(Records(ProfileField::kLocation).size());
  }

  template <typename Field>
  void DecodeAll(ProfileField kind, void (Decoder::*decode)(Reader<Field>)) {
    for (const std::string_view record : Records(kind)) {
      at_ = record.data();
      (this->*decode)({record.data(), record.size()});
    }
    Records(kind) = std::vector<std::string_view>();
  }

  template <typename Field>
  static Reader<Field> Nested(pbf_reader& field) {
    const std::string_view record = Bytes(field);
    return {record.data(), record.size()};
  }

  void DecodeSampleType(Reader<ValueTypeField> field) {
    out_.sample_types.push_back(DecodeValueType(field));
  }

  Message::ValueType DecodeValueType(Reader<ValueTypeField> field) {
    Message::ValueType type;
    while (field.next()) {
      switch (field.tag()) {
        case ValueTypeField::kType:
          type.type = String(Number(field));
          break;
        case ValueTypeField::kUnit:
          type.unit = String(Number(field));
          break;
        default:
          field.skip();
      }
    }
    return type;
  }

  void DecodeMapping(Reader<MappingField> field) {
    Message::Mapping mapping;
    std::uint64_t id = 0;
    while (field.next()) {
      switch (field.tag()) {
        case MappingField::kId:
          id = Number(field);
          break;
        case MappingField::kMemoryStart:
          mapping.start = Number(field);
          break;
        case MappingField::kMemoryLimit:
          mapping.limit = Number(field);
          break;
        case MappingField::kFileOffset:
          mapping.offset = Number(field);
          break;
        case MappingField::kFilename:
          mapping.file = String(Number(field));
          break;
        case MappingField::kBuildId:
          mapping.build_id = String(Number(field));
          break;
        default:
          field.skip();
      }
    }
    Register(mapping_ids_, id, out_.mappings.size(), "mapping");
    out_.mappings.push_back(mapping);
  }

  [[gnu::flatten]] void DecodeFunction(Reader<FunctionField> field) {
    Message::Function function;
    std::string_view system_name;
    std::uint64_t id = 0;
    while (field.next()) {
      switch (field.tag()) {
        case FunctionField::kId:
          id = Number(field);
          break;
        case FunctionField::kName:
          function.name = String(Number(field));
          break;
        case FunctionField::kSystemName:
          system_name = String(Number(field));
          break;
        case FunctionField::kFilename:
          function.file = String(Number(field));
          break;
        case FunctionField::kStartLine:
          function.start_line = Signed(field);
          break;
        default:
          field.skip();
      }
    }
    if (function.name.empty()) function.name = system_name;
    Register(function_ids_, id, out_.functions.size(), "function");
    out_.functions.push_back(function);
  }

  void DecodeLine(Reader<LineField> field) {
    Message::Line line;
    std::uint64_t id = 0;
    while (field.next()) {
      switch (field.tag()) {
        case LineField::kFunctionId:
          id = Number(field);
          break;
        case LineField::kLine:
          line.line = Signed(field);
          break;
        default:
          field.skip();
      }
    }
    if (id == 0) return;
    line.function = function_ids_.Find(id);
    if (line.function == Message::kNone) Fail(fmt::format("function {} is not defined", id));
    out_.lines.push_back(line);
  }

  [[gnu::flatten]] void DecodeLocation(Reader<LocationField> field) {
    Message::Location location;
    const std::size_t first_line = out_.lines.size();
    std::uint64_t id = 0;
    while (field.next()) {
      switch (field.tag()) {
        case LocationField::kId:
          id = Number(field);
          break;
        case LocationField::kMappingId:
          location.mapping = mapping_ids_.Find(Number(field));
          break;
        case LocationField::kAddress:
          location.address = Number(field);
          break;
        case LocationField::kLine:
          DecodeLine(Nested<LineField>(field));
          break;
        default:
          field.skip();
      }
    }
    location.lines = Message::Since(first_line, out_.lines);
    Register(location_ids_, id, out_.locations.size(), "location");
    out_.locations.push_back(location);
  }

  void DecodeLabel(Reader<LabelField> field) {
    Message::Label& label = out_.labels.emplace_back();
    while (field.next()) {
      switch (field.tag()) {
        case LabelField::kKey:
          label.key = String(Number(field));
          break;
        case LabelField::kStr:
          label.text = String(Number(field));
          break;
        case LabelField::kNum:
          label.number = Signed(field);
          break;
        default:
          field.skip();
      }
    }
  }

  void DecodeStack(pbf_reader& field) {
    std::vector<std::uint32_t> stacks = std::move(out_.stacks);  // A local stays in registers.
    ForEachNumber(field, [&](std::uint64_t id) { stacks.push_back(location_ids_.Find(id)); });
    out_.stacks = std::move(stacks);
  }

  [[gnu::flatten]] void DecodeSample(Reader<SampleField> field) {
    const std::size_t first_frame = out_.stacks.size();
    const std::size_t first_value = out_.values.size();
    const std::size_t first_label = out_.labels.size();
    const auto add_value = [this](std::uint64_t value) {
      out_.values.push_back(static_cast<std::int64_t>(value));
    };
    while (field.next()) {
      switch (field.tag()) {
        case SampleField::kLocationId:
          DecodeStack(field);
          break;
        case SampleField::kValue:
          ForEachNumber(field, add_value);
          break;
        case SampleField::kLabel:
          DecodeLabel(Nested<LabelField>(field));
          break;
        default:
          field.skip();
      }
    }
    out_.samples.push_back({Message::Since(first_frame, out_.stacks),
                            Message::Since(first_value, out_.values),
                            Message::Since(first_label, out_.labels), Offset()});
  }

  std::string_view bytes_;
  std::string_view name_;
  const char* at_ = bytes_.data();
  std::array<std::vector<std::string_view>, 7> records_;  // By field number.
  IdIndex mapping_ids_;
  IdIndex function_ids_;
  IdIndex location_ids_;
  Message& out_;
};

/// Whether `record` is a message whose fields are all numbers or nested, and number 1 to 15.
bool IsSmallMessage(std::string_view record, bool may_nest) {
  try {
    for (pbf_reader field(record.data(), record.size()); field.next(); field.skip()) {
      const bool plain = field.wire_type() == pbf_wire_type::varint ||
                         (may_nest && field.wire_type() == pbf_wire_type::length_delimited);
      if (!plain || field.tag() > 15) return false;
    }
    return true;
  } catch (const protozero::exception&) {
    return false;
  }
}

}  // namespace

int CountLeadingRecords(std::string_view head) {
  constexpr int kEnoughFields = 200;
  int fields = 0;
  int records = 0;
  try {
    for (Reader<ProfileField> field(head.data(), head.size());
         fields < kEnoughFields && field.next(); ++fields) {
      if (field.tag() > ProfileField::kDocUrl) {
        field.skip();
        if (records == 0) return 0;
      } else if (field.tag() < ProfileField::kStringTable ||
                 field.tag() == ProfileField::kPeriodType) {
        // OpenTelemetry's messages start with the same field, but nest others in it.
        const bool may_nest = field.tag() != ProfileField::kSampleType;
        if (!IsSmallMessage(Bytes(field), may_nest)) return 0;
        ++records;
      } else if (field.tag() == ProfileField::kStringTable) {
        records += Bytes(field).empty() ? 1 : 0;  // The table starts with an empty string.
      } else {
        ForEachNumber(field, [](std::uint64_t) {});
      }
    }
  } catch (const protozero::end_of_buffer_exception&) {
    // The head may end within a field.
  } catch (const protozero::exception&) {
    return 0;
  }
  return fields > 1 ? records : 0;
}

void Decode(std::string_view bytes, std::string_view input_name, Message& message) {
  auto decoder = std::make_shared<Decoder>(bytes, input_name, message);
  decoder->DecodeTables();
  message.decode_samples = [decoder] { decoder->DecodeSamples(); };
}

}  // namespace fg::pprof
