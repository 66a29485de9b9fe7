#include "emitters/otlp/tables.h"

#include <map>
#include <protozero/pbf_writer.hpp>

#include "base/escape.h"
#include "model/facts.h"

namespace fg::otlp {
namespace {

using protozero::pbf_writer;

std::string EncodeScalar(const Scalar& value) {
  std::string bytes;
  pbf_writer any(bytes);
  if (const auto* const number = std::get_if<std::int64_t>(&value)) {
    any.add_int64(AnyValueField::kInt, *number);
  } else {
    any.add_string(AnyValueField::kString, ValidUtf8(std::get<std::string_view>(value)));
  }
  return bytes;
}

/// Empty for C and the like.
std::string_view FrameTypeOf(const Function& function, const Profile& profile) {
  if (function.origin == ModuleKind::kKernel ||
      profile.modules[function.module].kind == ModuleKind::kKernel) {
    return kKernelFrame;
  }
  for (const auto& [name, language] : kFrameTypes) {
    if (language == function.language) return name;
  }
  return {};
}

}  // namespace

std::string EncodeValue(std::span<const Scalar> values) {
  if (values.size() == 1) return EncodeScalar(values.front());
  std::string array;
  for (const Scalar& value : values) {
    pbf_writer(array).add_message(ArrayField::kValues, EncodeScalar(value));
  }
  std::string bytes;
  pbf_writer(bytes).add_message(AnyValueField::kArray, array);
  return bytes;
}

Tables::Tables() {
  // Some readers insist on ids of the full length, even in the link that stands for none.
  std::string no_link;
  pbf_writer(no_link).add_bytes(LinkField::kTrace, std::string(16, '\0'));
  pbf_writer(no_link).add_bytes(LinkField::kSpan, std::string(8, '\0'));
  for (std::uint32_t table = 1; table < tables_.size(); ++table) {
    Add(table, table == DictionaryField::kLinks ? no_link : std::string());
  }
}

std::int32_t Tables::Add(std::uint32_t table, const std::string& entry) {
  Entries& entries = tables_.at(table);
  const auto [known, added] = entries.indexes.try_emplace(entry, entries.indexes.size());
  if (added) pbf_writer(entries.encoded).add_bytes(table, entry);
  return known->second;
}

std::int32_t Tables::String(std::string_view text) {
  return Add(DictionaryField::kStrings, ValidUtf8(text));
}

std::int32_t Tables::Attribute(std::string_view key, std::span<const Scalar> values) {
  std::string bytes;
  pbf_writer(bytes).add_int32(AttributeField::kKey, String(key));
  pbf_writer(bytes).add_message(AttributeField::kValue, EncodeValue(values));
  return Add(DictionaryField::kAttributes, bytes);
}

std::string Tables::Encode() const {
  std::string bytes;
  for (const Entries& entries : tables_) bytes += entries.encoded;
  return bytes;
}

ProfileEntries::ProfileEntries(const Profile& profile, Tables& tables)
    : profile_(profile),
      tables_(tables),
      stacks_(profile.stacks().nodes.size()),
      locations_(profile.stacks().nodes.size()),
      plain_locations_(profile.frames.size()),
      attributes_(profile.threads.size()) {}

// The functions of one location share its mapping and its attributes.
bool ProfileEntries::IsInlined(StackId stack) const {
  const StackNode& node = profile_.stacks().nodes[stack];
  if (!profile_.frames[node.frame].inlined || node.parent == kRootStack) return false;
  const Function& inner = profile_.functions[profile_.LeafFunction(stack)];
  const Function& outer = profile_.functions[profile_.LeafFunction(node.parent)];
  return inner.module == outer.module && inner.verbatim == outer.verbatim &&
         inner.origin == outer.origin;
}

std::int32_t ProfileEntries::MappingOf(ModuleId id) {
  if (id == kNoModule) return 0;
  const Module& module = profile_.modules[id];
  std::string bytes;
  pbf_writer mapping(bytes);
  mapping.add_int32(MappingField::kFile, tables_.String(module.path));
  if (!module.build_id.empty()) {
    const Indexes attributes = {tables_.Attribute(kBuildIdKey, module.build_id)};
    mapping.add_packed_int32(MappingField::kAttributes, attributes.begin(), attributes.end());
  }
  return tables_.Add(DictionaryField::kMappings, bytes);
}

std::int32_t ProfileEntries::FunctionOf(const Frame& frame) {
  const Function& row = profile_.functions[frame.function];
  std::string bytes;
  pbf_writer function(bytes);
  function.add_int32(FunctionField::kName,
                     tables_.String(row.name + std::string(SuffixOf(frame.mark))));
  if (row.file != kNoFile) {
    function.add_int32(FunctionField::kFile, tables_.String(profile_.files[row.file]));
  }
  return tables_.Add(DictionaryField::kFunctions, bytes);
}

std::int32_t ProfileEntries::LocationOf(StackId stack) {
  const Table<StackId, StackNode>& nodes = profile_.stacks().nodes;
  std::int32_t& known = IsInlined(stack) ? locations_[stack] : plain_locations_[nodes[stack].frame];
  if (known != 0) return known;
  std::string bytes;
  pbf_writer location(bytes);
  if (const auto mapping = MappingOf(profile_.functions[profile_.LeafFunction(stack)].module)) {
    location.add_int32(LocationField::kMapping, mapping);
  }
  for (;; stack = nodes[stack].parent) {
    const Frame& frame = profile_.frames[nodes[stack].frame];
    pbf_writer line(location, LocationField::kLines);
    line.add_int32(LineField::kFunction, FunctionOf(frame));
    // The format counts a line in its function's file.
    if (frame.line != 0 && frame.file == profile_.functions[frame.function].file) {
      line.add_int64(LineField::kLine, frame.line);
    }
    if (!IsInlined(stack)) break;
  }
  const Function& outermost = profile_.functions[profile_.LeafFunction(stack)];
  Indexes attributes;
  if (const std::string_view type = FrameTypeOf(outermost, profile_); !type.empty()) {
    attributes.push_back(tables_.Attribute(kFrameTypeKey, type));
  }
  if (outermost.verbatim) attributes.push_back(tables_.Attribute(kVerbatimKey, 1));
  location.add_packed_int32(LocationField::kAttributes, attributes.begin(), attributes.end());
  return known = tables_.Add(DictionaryField::kLocations, bytes);
}

std::int32_t ProfileEntries::StackOf(StackId leaf) {
  if (stacks_[leaf] != 0) return stacks_[leaf];
  const Table<StackId, StackNode>& nodes = profile_.stacks().nodes;
  Indexes locations;
  for (StackId stack = leaf; stack != kRootStack; stack = nodes[stack].parent) {
    locations.push_back(LocationOf(stack));
    while (IsInlined(stack)) stack = nodes[stack].parent;
  }
  std::string bytes;
  pbf_writer(bytes).add_packed_int32(StackField::kLocations, locations.begin(), locations.end());
  return stacks_[leaf] = tables_.Add(DictionaryField::kStacks, bytes);
}

const Indexes& ProfileEntries::AttributesOf(ThreadId id) {
  Indexes& attributes = attributes_[id];
  if (!attributes.empty()) return attributes;
  const Thread& thread = profile_.threads[id];
  std::map<std::string_view, std::vector<Scalar>> values;  // No key may come twice.
  if (!thread.name.empty()) values[kThreadNameKey].emplace_back(thread.name);
  if (thread.pid) values[kPidKey].emplace_back(*thread.pid);
  if (thread.tid) values[kThreadIdKey].emplace_back(*thread.tid);
  for (const auto& [key, value] : thread.labels) values[key].emplace_back(value);
  for (const auto& [key, all] : values) attributes.push_back(tables_.Attribute(key, all));
  return attributes;
}

}  // namespace fg::otlp
