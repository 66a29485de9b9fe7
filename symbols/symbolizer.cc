#include "symbols/symbolizer.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "model/names/unnamed_code.h"
#include "symbols/dwarf/languages.h"
#include "symbols/runtimes/jit_dump.h"
#include "symbols/runtimes/jit_names.h"
#include "symbols/tail_calls.h"

namespace fg {
namespace {

constexpr std::size_t kMaxProblemsNamed = 8;

SymbolDetail DetailFor(const SymbolizerOptions& options) {
  if (options.inlines) return SymbolDetail::kInlines;
  // A live recording cannot be prepared, so only files tell its namesakes apart.
  return options.detail.lines || options.live ? SymbolDetail::kLines : SymbolDetail::kNames;
}

// Whose a file is, only its path suggests.
ModuleKind KindOfCode(ModuleIdentity::Kind kind) {
  switch (kind) {
    case ModuleIdentity::Kind::kVdso:
      return ModuleKind::kLibrary;
    case ModuleIdentity::Kind::kJit:
      return ModuleKind::kJit;
    case ModuleIdentity::Kind::kKernel:
      return ModuleKind::kKernel;
    default:
      return ModuleKind::kUnknown;
  }
}

}  // namespace

Language LanguageOfCode(int dwarf_language) {
  switch (dwarf_language) {
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case kDwarfC17:
      return Language::kC;
    case DW_LANG_Rust:
      return Language::kRust;
    case DW_LANG_Python:
      return Language::kPython;
    case DW_LANG_Go:
      return Language::kGo;
    default:
      return IsCpp(dwarf_language) ? Language::kCpp : Language::kUnknown;
  }
}

struct Symbolizer::State {
  struct Place {
    std::optional<std::vector<SourceFrame>> found;
    std::size_t first_frame = 0;
    std::size_t frame_count = 0;  // Zero until the frames are made.
    std::optional<bool> may_hide_frames;
  };

  void NoteProblem(const CodeModule& module) {
    if (module.problem().empty()) return;
    if (options.live) {
      out.Report(DiagnosticCode::kUnusableBinary, UnusableBinaryNote(module.problem(), false));
    } else if (++problems > kMaxProblemsNamed) {
      out.Report(DiagnosticCode::kUnusableBinary,
                 "the files of more modules are missing or wrong, so they have no names either");
    } else if (module.identity().kind == ModuleIdentity::Kind::kFile) {
      out.Report(DiagnosticCode::kUnusableBinary, UnusableBinaryNote(module.problem()));
    } else {
      out.Report(DiagnosticCode::kMissingSymbols, module.problem());
    }
  }

  ModuleId ModuleOf(const CodeModule* module) {
    if (module == nullptr || module->identity().kind == ModuleIdentity::Kind::kScript)
      return kNoModule;
    const auto [entry, added] = modules.try_emplace(module);
    if (added) {
      const ObjectFile* const object = module->object();
      entry->second = out.AddModule(
          {.path = module->path(),
           .build_id = object != nullptr ? object->build_id() : module->identity().build_id,
           .kind = KindOfCode(module->identity().kind),
           .unreadable = !module->problem().empty()});
      NoteProblem(*module);
    }
    return entry->second;
  }

  // Empty leaves it to the builder, which calls it "[module]".
  std::string NameOfUnnamed(const CodeLocation& location) {
    const ObjectFile* const object =
        location.module != nullptr ? location.module->object() : nullptr;
    const auto address =
        object != nullptr ? object->AddressOfOffset(location.offset) : std::nullopt;
    const std::optional<FunctionStart> start =
        address ? object->FunctionAt(*address) : std::nullopt;
    if (!start) return {};
    const std::string_view file = Basename(location.module->path());
    return WithFunctionStart(file.starts_with('[') && file == location.module->path()
                                 ? std::string(file)
                                 : fmt::format("[{}]", file),
                             start->address);
  }

  FunctionId FunctionOf(const CodeLocation& location, const SourceFrame& source) {
    const std::string unnamed = source.name.empty() ? NameOfUnnamed(location) : std::string();
    const ModuleId module = ModuleOf(location.module);
    const FileId file = out.AddFile(source.file);
    const std::string_view name = source.name.empty() ? unnamed : source.name;
    const Language language = LanguageOfCode(source.language);
    if (language == Language::kUnknown) return out.AddFunction(name, module, file);
    return out.AddFunction(
        {.name = std::string(name), .module = module, .file = file, .language = language});
  }

  void AddFrame(const CodeLocation& location, const SourceFrame& source) {
    Frame frame;
    frame.function = FunctionOf(location, source);
    frame.inlined = source.inlined;
    if (options.detail.lines && source.line != 0) {
      frame.file = out.AddFile(source.line_file);
      frame.line = source.line;
    }
    if (options.detail.addresses && location.module != nullptr &&
        (!options.live || location.module->object() != nullptr)) {
      const bool linked = location.module->object() != nullptr ||
                          location.module->identity().kind != ModuleIdentity::Kind::kFile;
      frame.address_kind = linked ? AddressKind::kLinked : AddressKind::kFileOffset;
      frame.address = location.module->Address(location.offset);
    }
    frames.push_back(out.AddFrame(frame));
  }

  // Static functions of one name differ in their files, which only the debug information has.
  void TellNamesakesApart(std::span<const CodeLocation> of_one_module) {
    const auto name_at = [this](const CodeLocation& location) {
      const std::vector<SourceFrame>& found = *places.at(location).found;
      return found.empty() ? std::string_view() : found.back().name;
    };
    struct Namesakes {
      const CodeLocation* first = nullptr;
      bool differ = false;
    };
    const auto key = [](const CodeLocation& at) { return at.module->FunctionKey(at.offset); };
    absl::flat_hash_map<std::string_view, Namesakes> by_name;
    by_name.reserve(of_one_module.size());
    bool any_differ = false;
    for (const CodeLocation& location : of_one_module) {
      const std::string_view name = name_at(location);
      if (name.empty()) continue;
      Namesakes& others = by_name.try_emplace(name, Namesakes{&location}).first->second;
      others.differ |= others.first != &location && key(*others.first) != key(location);
      any_differ |= others.differ;
    }
    if (!any_differ) return;
    for (const CodeLocation& location : of_one_module) {
      const std::string_view name = name_at(location);
      if (name.empty() || !by_name[name].differ) continue;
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
    place.found.reset();
    place.first_frame = frames.size();
    place.frame_count = sources.size();
    for (std::size_t i = sources.size(); i-- > 0;) AddFrame(location, sources[i]);
  }

  // With no line and no address.
  FrameId FunctionFrame(const CodeLocation& location) {
    const std::vector<SourceFrame> sources =
        location.module->Resolve(location.offset, DetailFor(options));
    return out.AddFrame(
        {.function = FunctionOf(location, sources.empty() ? SourceFrame{} : sources.back())});
  }

  // Never cached: a JIT compiler uses its addresses again.
  FrameId GeneratedFrame(const CodeLocation& location) {
    const std::string& path = location.module->path();
    JitNames& names = location.module->growing_map();
    if (jit_names.insert(&names).second) names.Expire();
    const std::string_view name = names.Find(location.offset);
    // Without a name, the same function in every process.
    const ModuleId module =
        out.AddModule({.path = name.empty() ? "[anon]" : path, .kind = ModuleKind::kJit});
    return out.AddFrame({.function = out.AddFunction(name, module)});
  }

  SymbolizerOptions options;
  ProfileBuilder& out;
  absl::flat_hash_map<CodeLocation, Place> places;
  absl::flat_hash_map<const CodeModule*, ModuleId> modules;
  std::vector<FrameId> frames;
  std::size_t problems = 0;
  TailCalls tail_calls{options.tail_calls == TailCallSearch::kQuick};
  absl::flat_hash_map<std::pair<CodeLocation, CodeLocation>, std::vector<FrameId>> hidden;
  std::set<JitNames*> jit_names;
  FrameId generated{};  // What At last gave for generated code.
};

Symbolizer::Symbolizer(const SymbolizerOptions& options, ProfileBuilder& out)
    : state_(new State{options, out}) {}

Symbolizer::~Symbolizer() = default;

void Symbolizer::Prepare(std::span<const CodeLocation> locations) {
  absl::flat_hash_map<const CodeModule*, std::size_t> group_of;
  std::vector<std::vector<CodeLocation>> groups;
  state_->places.reserve(state_->places.size() + locations.size());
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

std::span<const FrameId> Symbolizer::At(const CodeLocation& location) {
  if (state_->options.live && location.module != nullptr &&
      location.module->identity().kind == ModuleIdentity::Kind::kJit &&
      !JitDump::IsPinned(location.offset)) {
    state_->generated = state_->GeneratedFrame(location);
    return {&state_->generated, 1};
  }
  // Unmapped addresses are all alike, and seldom the same twice.
  State::Place& place = state_->places[location.module != nullptr ? location : CodeLocation{}];
  if (place.frame_count == 0) state_->MakeFrames(location, place);
  return std::span(state_->frames).subspan(place.first_frame, place.frame_count);
}

bool Symbolizer::MayHideFrames(const CodeLocation& caller) {
  if (state_->options.tail_calls == TailCallSearch::kNone ||
      !state_->tail_calls.IsDescribed(caller.module))
    return false;
  std::optional<bool>& known = state_->places[caller].may_hide_frames;
  if (!known) known = state_->tail_calls.MayHideFrames(caller);
  return *known;
}

std::span<const FrameId> Symbolizer::Between(const CodeLocation& caller,
                                             const CodeLocation& callee) {
  if (callee.module == nullptr || !MayHideFrames(caller) || callee.module->object() == nullptr)
    return {};
  const auto [entry, added] = state_->hidden.try_emplace({caller, callee});
  std::vector<FrameId>& frames = entry->second;
  if (!added) return frames;
  for (const auto& [location, at_jump] : state_->tail_calls.Between(caller, callee)) {
    if (at_jump) {
      std::ranges::copy(At(location), std::back_inserter(frames));
    } else {
      frames.push_back(state_->FunctionFrame(location));
    }
  }
  for (FrameId& id : frames) {
    Frame frame = state_->out.profile().frames[id];
    frame.mark = FrameMark::kTailCaller;
    id = state_->out.AddFrame(frame);
  }
  return frames;
}

void Symbolizer::AppendStack(std::span<const CodeLocation> stack, std::vector<FrameId>& frames) {
  for (std::size_t i = stack.size(); i-- > 0;) {
    std::ranges::copy(At(stack[i]), std::back_inserter(frames));
    if (i > 0) std::ranges::copy(Between(stack[i], stack[i - 1]), std::back_inserter(frames));
  }
}

void Symbolizer::ExpireJitNames() {
  for (JitNames* const names : state_->jit_names) names->Expire();
}

}  // namespace fg
