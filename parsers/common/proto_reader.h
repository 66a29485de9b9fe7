#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

namespace fg {

/// Steps through the fields of a protobuf message. Where protozero would assert on a field of the
/// wrong type, this throws protozero::exception, as for any other damage.
class ProtoReader {
 public:
  explicit ProtoReader(std::string_view message) : fields_(message.data(), message.size()) {}

  bool Next() {
    if (!fields_.next()) return false;
    tag_ = fields_.tag();
    type_ = fields_.wire_type();
    if (is_varint()) {
      number_ = fields_.get_uint64();
    } else if (is_fixed64()) {
      number_ = fields_.get_fixed64();
    } else if (is_bytes()) {
      const protozero::data_view view = fields_.get_view();
      bytes_ = {view.data(), view.size()};
    } else {
      fields_.skip();
    }
    return true;
  }

  std::uint32_t tag() const { return tag_; }
  bool is_varint() const { return type_ == protozero::pbf_wire_type::varint; }
  bool is_fixed64() const { return type_ == protozero::pbf_wire_type::fixed64; }
  bool is_bytes() const { return type_ == protozero::pbf_wire_type::length_delimited; }
  /// What follows this field.
  std::string_view rest() const { return {fields_.data().data(), fields_.data().size()}; }

  std::uint64_t Number() const {
    if (!is_varint() && !is_fixed64()) throw protozero::unknown_pbf_wire_type_exception();
    return number_;
  }
  std::int64_t Signed() const { return static_cast<std::int64_t>(Number()); }

  std::string_view Bytes() const {
    if (!is_bytes()) throw protozero::unknown_pbf_wire_type_exception();
    return bytes_;
  }

  /// For a repeated field of varints, packed or not.
  void AppendVarints(std::vector<std::int64_t>& numbers) const {
    if (!is_bytes()) return numbers.push_back(Signed());
    for (const char *at = bytes_.data(), *end = at + bytes_.size(); at != end;) {
      numbers.push_back(static_cast<std::int64_t>(protozero::decode_varint(&at, end)));
    }
  }

 private:
  protozero::pbf_reader fields_;
  std::uint32_t tag_ = 0;
  protozero::pbf_wire_type type_{};
  std::uint64_t number_ = 0;
  std::string_view bytes_;
};

}  // namespace fg
