#include "parsers/perf_script/frame_table.h"

#include <absl/container/flat_hash_map.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <utility>

#include "parsers/perf_script/line_cache.h"

namespace fg::perf_script {
namespace {

constexpr std::size_t kNameCacheBytes = std::size_t{4} << 20;

/// The address column holds a run-time address or a file offset, depending on perf's version and on
/// how it unwound, so the offset from the symbol is safer. But an inlined frame's offset counts
/// from its host; those come from DWARF unwinding, which prints file offsets.
void SetAddress(const FrameLine& line, Frame& frame) {
  if (line.offset && !line.module.empty()) {
    frame.address_kind = AddressKind::kFunctionOffset;
    frame.address = *line.offset;
  } else if (line.offset && line.address <= UINT32_MAX) {
    frame.address_kind = AddressKind::kFileOffset;
    frame.address = line.address;
  }
}

}  // namespace

struct FrameTable::State {
  Detail detail;
  ProfileBuilder own;
  Table<FrameId, FrameId> exported;
  absl::flat_hash_map<FrameId, std::vector<FrameId>> java_chains;
  absl::flat_hash_map<std::pair<FrameId, ModuleId>, FrameId> hosted;

  LineCache by_names{kNameCacheBytes};

  /// What a line means, as far as its symbol and module tell.
  ParsedFrame ByNames(const FrameLine& line) {
    const auto hash_of = [](std::string_view text) {
      return XXH3_64bits(text.data(), text.size());
    };
    const std::uint64_t hash = (hash_of(line.symbol) + 3 * hash_of(line.module)) | 1;
    ParsedFrame parsed = by_names.Find(hash);
    if (parsed.kind != ParsedFrame::Kind::kNotKnown) return parsed;
    const ModuleId module = own.AddModule(line.module);
    parsed.frame = own.AddFrame({.function = own.AddFunction(line.symbol, module)});
    parsed.kind = ParsedFrame::Kind::kPlain;
    if (const auto methods = SplitJavaInlining(line); !methods.empty()) {
      parsed.kind = ParsedFrame::Kind::kJavaChain;
      std::vector<FrameId>& chain = java_chains[parsed.frame];
      chain.clear();
      for (const std::string_view method : methods) {
        chain.push_back(
            own.AddFrame({.function = own.AddFunction(method, module), .inlined = !chain.empty()}));
      }
    }
    by_names.Add(hash, parsed);
    return parsed;
  }

  ModuleId ModuleOf(FrameId frame) const {
    return own.profile().functions[own.profile().frames[frame].function].module;
  }

  /// The frame `id`, as inlined into a function of `module`.
  FrameId Hosted(FrameId id, ModuleId module) {
    const auto [entry, added] = hosted.try_emplace({id, module});
    if (added) {
      Frame frame = own.profile().frames[id];
      const std::string name = own.profile().functions[frame.function].name;
      frame.function = own.AddFunction(name == "[unknown]" ? "" : name, module);
      frame.inlined = true;
      entry->second = own.AddFrame(frame);
    }
    return entry->second;
  }

  FrameId CopyTo(FrameId id, ProfileBuilder& out) const {
    const Profile& tables = own.profile();
    Frame frame = tables.frames[id];
    const Function& function = tables.functions[frame.function];
    frame.function =
        out.AddFunction(function.name, out.AddModule(tables.modules[function.module].path));
    frame.file = out.AddFile(tables.files[frame.file]);
    return out.AddFrame(frame);
  }
};

FrameTable::FrameTable(Detail detail) : state_(std::make_unique<State>()) {
  state_->detail = detail;
}

FrameTable::~FrameTable() = default;

ParsedFrame FrameTable::Add(const FrameLine& line) {
  ParsedFrame parsed = state_->ByNames(line);
  parsed.address = line.address;
  if (parsed.kind == ParsedFrame::Kind::kJavaChain) return parsed;
  if (state_->detail.addresses) {
    Frame frame = state_->own.profile().frames[parsed.frame];
    SetAddress(line, frame);
    parsed.frame = state_->own.AddFrame(frame);
  }
  if (line.address == UINT64_MAX && line.symbol.empty()) {
    parsed.kind = ParsedFrame::Kind::kEndOfCopy;
  } else if (line.inlined) {
    parsed.kind = ParsedFrame::Kind::kInlined;
  }
  return parsed;
}

FrameId FrameTable::Unknown() {
  return state_->own.AddFrame({.function = state_->own.AddFunction("")});
}

ParsedFrame FrameTable::WithSource(ParsedFrame frame, const SourceLine& source) {
  if (frame.kind == ParsedFrame::Kind::kJavaChain || frame.kind == ParsedFrame::Kind::kEndOfCopy) {
    return frame;
  }
  if (source.inlined) frame.kind = ParsedFrame::Kind::kInlined;
  if (state_->detail.lines && !source.file.empty()) {
    Frame placed = state_->own.profile().frames[frame.frame];
    placed.file = state_->own.AddFile(source.file);
    placed.line = source.line;
    frame.frame = state_->own.AddFrame(placed);
  }
  return frame;
}

bool FrameTable::Resolve(std::span<const ParsedFrame> lines, std::vector<FrameId>& frames) {
  bool cut = false;
  const ParsedFrame* host = nullptr;
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    if (line->kind == ParsedFrame::Kind::kEndOfCopy) {
      cut = true;
    } else if (line->kind == ParsedFrame::Kind::kJavaChain) {
      const std::vector<FrameId>& chain = state_->java_chains[line->frame];
      frames.insert(frames.end(), chain.begin(), chain.end());
    } else if (line->kind == ParsedFrame::Kind::kInlined && host != nullptr &&
               host->address == line->address) {
      frames.push_back(state_->Hosted(line->frame, state_->ModuleOf(host->frame)));
    } else {
      // perf also says "inlined" of a real frame whose debug name differs from its symbol.
      frames.push_back(line->frame);
      host = &*line;
    }
  }
  return cut;
}

void FrameTable::Translate(std::span<const ParsedFrame> own, std::vector<FrameId>& frames) {
  Table<FrameId, FrameId>& exported = state_->exported;
  while (exported.size() < state_->own.profile().frames.size()) {
    exported.Add(FrameId{static_cast<std::uint32_t>(exported.size()) | kOwnId});
  }
  if (frames.size() < own.size()) frames.resize(own.size());
#pragma GCC unroll 4
  for (std::size_t i = 0; i < own.size(); ++i) frames[i] = exported[own[i].frame];
}

FrameId FrameTable::ExportNew(FrameId frame, ProfileBuilder& out) {
  const FrameId own{Index(frame) & ~kOwnId};
  FrameId& exported = state_->exported[own];
  if (exported == frame) exported = state_->CopyTo(own, out);
  return exported;
}

}  // namespace fg::perf_script
