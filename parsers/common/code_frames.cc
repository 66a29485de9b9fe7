#include "parsers/common/code_frames.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <optional>
#include <vector>

#include "base/parallel.h"

namespace fg {
namespace {

constexpr std::size_t kMaxProblemsNamed = 8;

SymbolDetail DetailFor(const ParseOptions& options) {
  if (options.inlines) return SymbolDetail::kInlines;
  return options.detail.lines ? SymbolDetail::kLines : SymbolDetail::kNames;
}

}  // namespace

SymbolPaths SymbolPathsOf(const ParseOptions& options) {
  SymbolPaths paths;
  paths.symfs = options.symfs;
  paths.kallsyms = options.kallsyms;
  if (!options.binary.empty()) paths.binaries.push_back(options.binary);
  return paths;
}

struct CodeFrames::State {
  struct Place {
    std::optional<std::vector<SourceFrame>> found;
    std::size_t first_frame = 0;
    std::size_t frame_count = 0;  // Zero until the frames are made.
  };

  void NoteProblem(const CodeModule& module) {
    if (module.problem().empty()) return;
    if (++problems > kMaxProblemsNamed) {
      out.Report(DiagnosticCode::kUnusableBinary,
                 "the files of more modules are missing or wrong, so they have no names either");
    } else if (module.identity().kind == ModuleIdentity::Kind::kFile) {
      out.Report(DiagnosticCode::kUnusableBinary, UnusableBinaryNote(module.problem()));
    } else {
      out.Report(DiagnosticCode::kMissingSymbols, module.problem());
    }
  }

  ModuleId ModuleOf(const CodeModule* module) {
    if (module == nullptr) return kNoModule;
    const auto [entry, added] = modules.try_emplace(module);
    if (added) {
      const ObjectFile* const object = module->object();
      entry->second = out.AddModule(
          {.path = module->path(),
           .build_id = object != nullptr ? object->build_id() : module->identity().build_id,
           .unreadable = !module->problem().empty()});
      NoteProblem(*module);
    }
    return entry->second;
  }

  void AddFrame(const CodeLocation& location, const SourceFrame& source) {
    Frame frame;
    frame.function =
        out.AddFunction(source.name, ModuleOf(location.module), out.AddFile(source.file));
    frame.inlined = source.inlined;
    if (options.detail.lines && source.line != 0) {
      frame.file = out.AddFile(source.line_file);
      frame.line = source.line;
    }
    if (options.detail.addresses && location.module != nullptr) {
      const bool linked = location.module->object() != nullptr ||
                          location.module->identity().kind != ModuleIdentity::Kind::kFile;
      frame.address_kind = linked ? AddressKind::kLinked : AddressKind::kFileOffset;
      frame.address = location.module->Address(location.offset);
    }
    frames.push_back(out.AddFrame(frame));
  }

  // Static functions of one name differ in their files, which only the debug information has.
  void TellNamesakesApart(std::span<const CodeLocation> of_one_module) {
    absl::flat_hash_map<std::string_view, const void*> only_symbol;  // Null if there are several.
    const auto name_at = [this](const CodeLocation& location) {
      const std::vector<SourceFrame>& found = *places.at(location).found;
      return found.empty() ? std::string_view() : found.back().name;
    };
    for (const CodeLocation& location : of_one_module) {
      const void* const symbol = location.module->SymbolAt(location.offset);
      const void*& only = only_symbol.try_emplace(name_at(location), symbol).first->second;
      if (only != symbol) only = nullptr;
    }
    for (const CodeLocation& location : of_one_module) {
      const std::string_view name = name_at(location);
      if (name.empty() || only_symbol.at(name) != nullptr) continue;
      places.at(location).found = location.module->Resolve(location.offset, SymbolDetail::kLines);
    }
  }

  void MakeFrames(const CodeLocation& location, Place& place) {
    std::vector<SourceFrame> sources;
    if (place.found) {
      sources = std::move(*place.found);
    } else if (location.module != nullptr) {
      sources = location.module->Resolve(location.offset, DetailFor(options));
    }
    if (sources.empty()) sources.emplace_back();
    place = {std::nullopt, frames.size(), sources.size()};
    for (std::size_t i = sources.size(); i-- > 0;) AddFrame(location, sources[i]);
  }

  const ParseOptions& options;
  ProfileBuilder& out;
  absl::flat_hash_map<CodeLocation, Place> places;
  absl::flat_hash_map<const CodeModule*, ModuleId> modules;
  std::vector<FrameId> frames;
  std::size_t problems = 0;
};

CodeFrames::CodeFrames(const ParseOptions& options, ProfileBuilder& out)
    : state_(new State{options, out}) {}

CodeFrames::~CodeFrames() = default;

void CodeFrames::Prepare(std::span<const CodeLocation> locations) {
  absl::flat_hash_map<const CodeModule*, std::size_t> group_of;
  std::vector<std::vector<CodeLocation>> groups;
  for (const CodeLocation& location : locations) {
    if (location.module == nullptr || !state_->places.try_emplace(location).second) continue;
    const auto [group, added] = group_of.try_emplace(location.module, groups.size());
    if (added) groups.emplace_back();
    groups[group->second].push_back(location);
  }
  const SymbolDetail detail = DetailFor(state_->options);
  ParallelFor(groups.size(), state_->options.jobs, [&](std::size_t group) {
    for (const CodeLocation& location : groups[group]) {
      state_->places.at(location).found = location.module->Resolve(location.offset, detail);
    }
    if (detail == SymbolDetail::kNames) state_->TellNamesakesApart(groups[group]);
  });
}

std::span<const FrameId> CodeFrames::At(const CodeLocation& location) {
  State::Place& place = state_->places[location];
  if (place.frame_count == 0) state_->MakeFrames(location, place);
  return std::span(state_->frames).subspan(place.first_frame, place.frame_count);
}

StackId CodeFrames::Push(StackId caller, const CodeLocation& location) {
  for (const FrameId frame : At(location)) caller = state_->out.AddStack(caller, frame);
  return caller;
}

}  // namespace fg
