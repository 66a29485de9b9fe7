#include "parsers/otlp/version.h"

#include <algorithm>
#include <array>

#include "model/schemas/otlp_schema.h"
#include "parsers/common/proto_reader.h"

namespace fg::otlp {
namespace {

/// Version 1.10 dealt fields 2, 3 and 4 of a sample anew, and each holds plain numbers.
class SampleShape {
 public:
  explicit SampleShape(std::string_view sample) {
    for (ProtoReader field(sample); field.Next();) {
      if (field.tag() == SampleField::kTimes) {
        times_ += field.is_bytes() ? field.Bytes().size() / sizeof(std::uint64_t) : 1;
      } else if (field.tag() > SampleField::kStack && field.tag() < SampleField::kTimes) {
        field.AppendVarints(numbers_.at(field.tag()));
        packed_.at(field.tag()) |= field.is_bytes();
      }
    }
  }

  bool HasDisputedFields() const {
    return std::ranges::any_of(numbers_, [](const auto& numbers) { return !numbers.empty(); });
  }

  /// Whether the sample keeps the schema's rules, if those are the numbers of its fields.
  bool Fits(std::size_t values, std::size_t attributes, std::size_t link,
            const Message& message) const {
    const auto all_within = [](const Message::Numbers& indexes, std::size_t size) {
      return std::ranges::all_of(indexes, [size](std::int64_t index) {
        return index == 0 || static_cast<std::uint64_t>(index) < size;
      });
    };
    const std::size_t count = numbers_.at(values).size();
    return !packed_.at(link) && numbers_.at(link).size() <= 1 &&
           all_within(numbers_.at(link), message.links.size()) &&
           all_within(numbers_.at(attributes), message.attributes.size()) && count + times_ > 0 &&
           (count == 0 || times_ == 0 || count == times_);
  }

 private:
  std::array<Message::Numbers, SampleField::kTimes> numbers_;
  std::array<bool, SampleField::kTimes> packed_{};
  std::size_t times_ = 0;
};

}  // namespace

Layout FindLayout(std::span<const std::string_view> profiles, const Message& message) {
  std::vector<std::string_view> samples;
  for (const std::string_view profile : profiles) {
    for (ProtoReader field(profile); field.Next();) {
      // Up to 1.7, this field lists the locations of all stacks.
      if (field.tag() == ProfileField::kTime && !field.is_fixed64()) return Layout::k17;
      if (field.tag() == ProfileField::kSamples) samples.push_back(field.Bytes());
    }
  }
  // From 1.8 on, there is always a stack, if only the empty one.
  if (message.stacks.empty()) return Layout::k17;

  std::size_t disputed = 0;
  std::size_t against_old = 0;
  std::size_t against_new = 0;
  for (const std::string_view sample : samples) {
    const SampleShape shape(sample);
    if (!shape.HasDisputedFields()) continue;
    ++disputed;
    against_old += shape.Fits(2, 3, 4, message) ? 0 : 1;
    against_new +=
        shape.Fits(SampleField::kValues, SampleField::kAttributes, SampleField::kLink, message) ? 0
                                                                                                : 1;
  }
  // A few samples may be damaged.
  const auto wins = [disputed](std::size_t faults, std::size_t rival_faults) {
    return faults * 2 < rival_faults && faults * 2 <= disputed;
  };
  if (disputed == 0 || wins(against_new, against_old)) return Layout::k110;
  if (wins(against_old, against_new)) return Layout::k18;
  if (against_old + against_new == 0) {
    throw Error(
        "the samples of this OpenTelemetry profile fit both opentelemetry-proto 1.9 and 1.10, "
        "which give them different values; export it as JSON, which names its fields");
  }
  throw Error(Refusal("has samples that fit no known schema, so it is damaged or newer"));
}

}  // namespace fg::otlp
