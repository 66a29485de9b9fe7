#include "parsers/otlp/dictionary.h"

#include <algorithm>

#include "model/schemas/otlp_schema.h"
#include "parsers/common/code_frames.h"
#include "parsers/common/places.h"
#include "parsers/pprof/mapped_code.h"

namespace fg::otlp {
namespace {

/// Entry zero stands for nothing, even where a writer has left it out.
template <typename Row>
const Row& EntryOf(const std::vector<Row>& table, std::int64_t index, std::string_view name) {
  static const Row kNothing{};
  if (static_cast<std::uint64_t>(index) < table.size()) return table[index];
  if (index != 0) throw BadIndex(name);
  return kNothing;
}

}  // namespace

NativeCode::NativeCode(const ParseOptions& options, ProfileBuilder& out)
    : modules(SymbolPathsOf(options)), symbolizer(SymbolizerOptionsOf(options), out) {}

Dictionary::Dictionary(const Message& message, const ParseOptions& options, NativeCode& code,
                       ProfileBuilder& out)
    : message_(message),
      options_(options),
      code_(code),
      out_(out),
      located_(message.locations.size()),
      frames_(message.locations.size()),
      stacks_(message.stacks.size()) {
  // An agent's addresses are of other machines, so only the user can say where the files are.
  if (!options.binary.empty() || !options.symfs.empty() || !options.debug_dirs.empty()) {
    LocateAddresses();
  }
}

std::string_view Dictionary::String(std::int64_t index) const {
  return EntryOf(message_.strings, index, "a string");
}

std::string_view Dictionary::String(const Message::Text& text) const {
  return text.index != 0 ? String(text.index) : text.text;
}

const Message::Attribute& Dictionary::Attribute(std::int64_t index) const {
  return EntryOf(message_.attributes, index, "an attribute");
}

std::string_view Dictionary::Find(const Message::Numbers& attributes, std::string_view key) const {
  for (const std::int64_t index : attributes) {
    const Message::Attribute& attribute = Attribute(index);
    if (String(attribute.key) == key && !attribute.values.empty()) {
      return String(attribute.values.front());
    }
  }
  return {};
}

// Mappings and addresses mean what they do in pprof.
void Dictionary::LocateAddresses() {
  pprof::Message as_pprof;
  for (const Message::Mapping& mapping : message_.mappings) {
    as_pprof.mappings.push_back({mapping.start, mapping.limit, mapping.offset, String(mapping.file),
                                 Find(mapping.attributes, kBuildIdKey)});
  }
  for (const Message::Location& location : message_.locations) {
    const auto index = static_cast<std::uint32_t>(as_pprof.locations.size());
    pprof::Message::Location& row = as_pprof.locations.emplace_back();
    if (!location.lines.empty() ||
        static_cast<std::uint64_t>(location.mapping) >= message_.mappings.size()) {
      continue;
    }
    row = {.mapping = static_cast<std::uint32_t>(location.mapping), .address = location.address};
    as_pprof.samples.push_back({.stack = {static_cast<std::uint32_t>(as_pprof.stacks.size()), 1}});
    as_pprof.stacks.push_back(index);
  }
  located_ = pprof::LocateCode(as_pprof, options_, code_.modules, out_);
}

std::vector<FrameId> Dictionary::FramesAt(const Message::Location& location) {
  ModuleId module = kNoModule;
  Frame frame;
  if (options_.detail.addresses && location.address != 0) {
    frame = {.address_kind = AddressKind::kLinked, .address = location.address};
  }
  const std::string_view type = Find(location.attributes, kFrameTypeKey);
  const ModuleKind origin = type == kKernelFrame ? ModuleKind::kKernel : ModuleKind::kUnknown;
  if (location.mapping != Message::kNone) {
    const Message::Mapping& mapping = EntryOf(message_.mappings, location.mapping, "a mapping");
    module = out_.AddModule({.path = std::string(String(mapping.file)),
                             .build_id = std::string(Find(mapping.attributes, kBuildIdKey)),
                             .kind = origin});
    if (frame.address != 0 && (mapping.start != 0 || mapping.offset != 0)) {
      frame.address_kind = AddressKind::kFileOffset;
      frame.address += mapping.offset - mapping.start;
    }
  }
  Function function{.module = module,
                    .verbatim = !Find(location.attributes, kVerbatimKey).empty(),
                    .origin = module == kNoModule ? origin : ModuleKind::kUnknown};
  for (const auto& [name, language] : kFrameTypes) {
    if (name == type) function.language = language;
  }
  std::vector<FrameId> frames;
  if (location.lines.empty()) {
    frame.function = out_.AddFunction(function);
    frames.push_back(out_.AddFrame(frame));
  }
  if (location.lines.empty() && location.address != 0) {
    out_.Report(DiagnosticCode::kMissingSymbols,
                "the profile has only addresses for some native code; --binary, --symfs or "
                "--debug-dir says where its files are");
  }
  for (const Message::Line& line : location.lines) {
    const Message::Function& recorded = EntryOf(message_.functions, line.function, "a function");
    function.name = String(recorded.name);
    if (function.name.empty()) function.name = String(recorded.system_name);
    function.file = out_.AddFile(String(recorded.file));
    const bool has_line = options_.detail.lines && line.line > 0 && line.line <= UINT32_MAX;
    frame.function = out_.AddFunction(function);
    frame.inlined = &line != &location.lines.back();
    frame.file = has_line ? function.file : kNoFile;
    frame.line = has_line ? static_cast<std::uint32_t>(line.line) : 0;
    frames.push_back(out_.AddFrame(frame));
  }
  return frames;
}

std::span<const std::int64_t> Dictionary::LocationsOf(const Message::Profile& profile,
                                                      const Message::Sample& sample) const {
  if (!message_.has_columns) return EntryOf(message_.stacks, sample.stack, "a stack");
  const std::int64_t size = std::ssize(profile.locations);
  if (sample.stack < 0 || sample.depth < 0 || sample.depth > size - sample.stack) {
    throw BadIndex("a stack");
  }
  return std::span(profile.locations).subspan(sample.stack, sample.depth);
}

StackId Dictionary::StackOf(const Message::Profile& profile, const Message::Sample& sample) {
  const std::span<const std::int64_t> locations = LocationsOf(profile, sample);
  const bool is_shared = !message_.has_columns && !locations.empty();
  if (is_shared && stacks_[sample.stack]) return *stacks_[sample.stack];
  std::vector<FrameId> frames;
  for (const std::int64_t index : locations) {
    if (static_cast<std::uint64_t>(index) >= frames_.size()) throw BadIndex("a location");
    std::vector<FrameId>& known = frames_[index];
    if (known.empty() && located_[index]) {
      const std::span<const FrameId> named = code_.symbolizer.At(*located_[index]);
      known.assign(named.rbegin(), named.rend());
    }
    if (known.empty()) known = FramesAt(message_.locations[index]);
    for (const FrameId frame : known) PushFrame(frames, frame);
  }
  const StackId stack = TakeLeafFirstStack(frames, out_);
  if (is_shared) stacks_[sample.stack] = stack;
  return stack;
}

}  // namespace fg::otlp
