#include "emitters/listing/code_finder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "model/names.h"

namespace fg {
namespace {

// Profilers differ in whether they demangle, and in what they keep of arguments and versions.
std::string PlainName(std::string_view name) {
  const std::string demangled = Demangle(name.ends_with("@plt") ? name : TakeUntil(name, '@'));
  return StyleName(demangled, NameStyle::kNoArguments);
}

bool SameOwnName(std::string_view a, std::string_view b) {
  return OwnName(PlainName(a)) == OwnName(PlainName(b));
}

SymbolPaths PathsFor(const ListingOptions& options) {
  SymbolPaths paths = {.symfs = options.symfs};
  if (!options.binary.empty()) paths.binaries.push_back(options.binary);
  return paths;
}

}  // namespace

CodeFinder::CodeFinder(const ListingOptions& options) : modules_(PathsFor(options)) {}

std::optional<CodeSite> CodeFinder::Find(const Profile& profile, const Frame& frame, bool calling,
                                         std::string& problem) {
  const Function& function = profile.functions[frame.function];
  const Module& module = profile.modules[function.module];
  const ObjectFile* const object = Open(module, problem);
  if (object == nullptr) return std::nullopt;
  std::optional<std::uint64_t> address = LinkedAddress(*object, frame, function.name);
  // Our own readers give linked addresses, and have stepped back into the call already.
  if (address && calling && frame.address_kind != AddressKind::kLinked) --*address;
  const Symbol* const symbol = address ? object->symbols().Find(*address) : nullptr;
  // Without a build id, the names are all that vouches for the binary.
  if (symbol == nullptr ||
      (module.build_id.empty() && !Fits(*object, *symbol, *address, frame, function.name))) {
    problem = fmt::format(
        "{} does not have {} at the recorded address; it may be stripped, or "
        "be another build",
        object->path(), Excerpt(function.name));
    return std::nullopt;
  }
  return CodeSite{object->path(), Demangle(symbol->name), symbol->start, symbol->end, *address};
}

SourcePosition CodeFinder::LineAt(const std::string& binary, std::uint64_t address,
                                  std::string_view inlined) {
  const auto frames = objects_.at(binary)->Resolve(address, SymbolDetail::kInlines);
  for (const SourceFrame& frame : frames) {
    if (!frame.inlined || (!inlined.empty() && SameOwnName(frame.name, inlined))) {
      return {std::string(frame.line_file), frame.line};
    }
  }
  return {};
}

const ObjectFile* CodeFinder::Open(const Module& module, std::string& problem) {
  const std::vector<std::string>& binaries = modules_.paths().binaries;
  const std::string& path = module.path.empty() && !binaries.empty() ? binaries[0] : module.path;
  if (path.empty()) {
    problem = "the profile does not name its binary; give it with --binary";
    return nullptr;
  }
  if (path.starts_with('[') || (path.starts_with("/tmp/perf-") && path.ends_with(".map"))) {
    problem = fmt::format("the code of {} is not in a file", path);
    return nullptr;
  }
  const CodeModule* const code = modules_.Get({.path = path, .build_id = module.build_id});
  if (code->object() == nullptr) {
    problem = code->problem() + "; point to the right file with --binary or --symfs";
    return nullptr;
  }
  return objects_[code->object()->path()] = code->object();
}

std::optional<std::uint64_t> CodeFinder::LinkedAddress(const ObjectFile& object, const Frame& frame,
                                                       const std::string& name) {
  if (frame.address_kind == AddressKind::kFileOffset) return object.AddressOfOffset(frame.address);
  if (frame.address_kind != AddressKind::kFunctionOffset) return frame.address;
  const Symbol* const symbol = OnlySymbolNamed(object, name);
  if (symbol == nullptr || frame.address > symbol->end - symbol->start) return std::nullopt;
  return symbol->start + frame.address;
}

const Symbol* CodeFinder::OnlySymbolNamed(const ObjectFile& object, const std::string& name) {
  const auto [entry, added] = symbols_by_name_.try_emplace(&object);
  if (added) {
    for (const Symbol& symbol : object.symbols().symbols()) {
      entry->second[PlainName(symbol.name)].push_back(&symbol);
    }
  }
  std::vector<const Symbol*> found = entry->second[PlainName(name)];
  if (found.size() > 1) {
    std::erase_if(found, [&](const Symbol* s) { return Demangle(s->name) != Demangle(name); });
  }
  return found.size() == 1 ? found.front() : nullptr;
}

bool CodeFinder::Fits(const ObjectFile& object, const Symbol& symbol, std::uint64_t address,
                      const Frame& frame, const std::string& name) {
  if (frame.inlined) {
    return std::ranges::any_of(object.Resolve(address, SymbolDetail::kInlines),
                               [&](const SourceFrame& f) { return SameOwnName(f.name, name); });
  }
  const auto [entry, added] = fits_.try_emplace({&symbol, frame.function});
  if (added) {
    // The profiler may have chosen another of the symbol's aliases.
    entry->second = SameOwnName(symbol.name, name) || object.FindSymbolValue(name) == symbol.start;
  }
  return entry->second;
}

}  // namespace fg
