#include "parsers/native/later_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/text.h"
#include "model/builder.h"
#include "model/merge.h"
#include "parsers/common/code_frames.h"
#include "symbols/elf/debug_files.h"

namespace fg {
namespace {

bool NamesSymbolFiles(const ParseOptions& options) {
  return !options.binary.empty() || !options.debug_dirs.empty();
}

// With a flag, a function that was named by its exported symbol gets its lines too.
bool LacksNames(const Profile& profile, const Frame& frame, const ParseOptions& options) {
  if (frame.address_kind != AddressKind::kLinked || frame.inlined) return false;
  const Function& function = profile.functions[frame.function];
  const Module& module = profile.modules[function.module];
  if (module.kind == ModuleKind::kKernel || module.kind == ModuleKind::kJit) return false;
  return (NamesSymbolFiles(options) && function.file == kNoFile) ||
         IsUnknownSymbol(function.name, module.path);
}

// Without a build id, a file of the same name is taken on trust.
std::string SymbolFileOf(const Module& module, const ParseOptions& options) {
  if (!module.build_id.empty())
    return FindDebugFileOfBuild(module.build_id, SymbolPathsOf(options));
  return Basename(options.binary) == Basename(module.path) ? options.binary : "";
}

using SymbolFiles = std::map<ModuleId, std::unique_ptr<ObjectFile>>;

SymbolFiles OpenSymbolFiles(const Profile& profile, const ParseOptions& options) {
  SymbolFiles files;
  for (const Frame& frame : profile.frames) {
    if (!LacksNames(profile, frame, options)) continue;
    const auto [file, added] = files.try_emplace(profile.functions[frame.function].module);
    const std::string path = added ? SymbolFileOf(profile.modules[file->first], options) : "";
    if (!path.empty()) file->second = ObjectFile::Open(path, SymbolPathsOf(options));
  }
  std::erase_if(files, [](const auto& row) { return row.second == nullptr; });
  return files;
}

void NoteHowBinaryFits(Profile& profile, const SymbolFiles& files, const std::string& binary) {
  for (const auto& [module, file] : files) {
    if (!profile.modules[module].build_id.empty()) continue;
    return Report(profile,
                  {DiagnosticCode::kUncheckedBinary,
                   fmt::format("the recording has no build id for {}, so {} is taken on trust",
                               profile.modules[module].path, binary)});
  }
  const std::string id = ObjectFile::Open(binary)->build_id();
  if (!id.empty() && std::ranges::count(profile.modules, id, &Module::build_id) > 0) return;
  Report(profile, {DiagnosticCode::kUnusedOption,
                   fmt::format("{} is not used: no module in the recording has its build id ({})",
                               binary, id.empty() ? "missing" : id)});
}

// What `frame` becomes, outermost first.
std::vector<Frame> Renamed(Profile& profile, const Frame& frame, const ObjectFile& symbols,
                           const ParseOptions& options) {
  const ModuleId module = profile.functions[frame.function].module;
  const auto file_id = [&](std::string_view path) {
    return path.empty() ? kNoFile : profile.files.Add(std::string(path));
  };
  std::vector<Frame> frames;
  for (const SourceFrame& source : symbols.Resolve(
           frame.address, options.inlines ? SymbolDetail::kInlines : SymbolDetail::kLines)) {
    Frame& named = *frames.insert(frames.begin(), frame);
    named.function = profile.functions.Add({.name = std::string(source.name),
                                            .module = module,
                                            .file = file_id(source.file),
                                            .language = LanguageOfCode(source.language)});
    named.inlined = source.inlined;
    if (!options.detail.lines || source.line == 0) continue;
    named.file = file_id(source.line_file);
    named.line = source.line;
  }
  return frames;
}

}  // namespace

bool AddressesToName::Includes(const Profile& tables, const Frame& frame) {
  if (!LacksNames(tables, frame, options_)) return false;
  const auto [entry, added] = has_symbols_.try_emplace(tables.functions[frame.function].module);
  if (added) entry->second = !SymbolFileOf(tables.modules[entry->first], options_).empty();
  return entry->second;
}

void NameLater(Profile& profile, const ParseOptions& options, bool binary_has_other_use) {
  const SymbolFiles files = OpenSymbolFiles(profile, options);
  if (!options.binary.empty() && !binary_has_other_use)
    NoteHowBinaryFits(profile, files, options.binary);
  if (files.empty() || !profile.has_stacks()) return;

  // The outermost function takes the frame's row, and each inlined call a new one.
  Table<FrameId, std::vector<FrameId>> inlined(profile.frames.size());
  for (const FrameId id : inlined.ids()) {
    const Frame frame = profile.frames[id];
    const auto file = files.find(profile.functions[frame.function].module);
    if (file == files.end() || !LacksNames(profile, frame, options)) continue;
    const std::vector<Frame> frames = Renamed(profile, frame, *file->second, options);
    if (!frames.empty()) profile.frames[id] = frames.front();
    for (std::size_t i = 1; i < frames.size(); ++i)
      inlined[id].push_back(profile.frames.Add(frames[i]));
  }
  if (!options.detail.addresses) {
    for (Frame& frame : profile.frames) {
      frame.address_kind = AddressKind::kNone;
      frame.address = 0;
    }
  }
  Stacks& stacks = profile.stacks();
  Table<StackId, StackNode> nodes(1);
  Table<StackId, StackId> moved(stacks.nodes.size());
  for (const StackId id : stacks.nodes.ids()) {
    if (id == kRootStack) continue;
    const StackNode& node = stacks.nodes[id];
    moved[id] = nodes.Add({moved[node.parent], node.frame});
    for (const FrameId frame : inlined[node.frame]) moved[id] = nodes.Add({moved[id], frame});
  }
  stacks.nodes = std::move(nodes);
  for (Sample& sample : stacks.samples) sample.stack = moved[sample.stack];
  for (Moment& moment : stacks.timeline) moment.sample.stack = moved[moment.sample.stack];
  Rebuild(profile);
}

}  // namespace fg
