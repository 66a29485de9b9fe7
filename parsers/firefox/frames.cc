#include "parsers/firefox/frames.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string>

#include "base/text.h"
#include "parsers/common/places.h"

namespace fg::firefox {
namespace {

constexpr std::int64_t kLibraryResource = 1;

// Since versions 71 and 75 of the processed format, a column of flags says which cells count.
constexpr std::int64_t kFrameIsInlined = 1;
constexpr std::int64_t kFrameHasAddress = 2;
constexpr std::int64_t kFrameHasCategory = 4;
constexpr std::int64_t kFuncIsScript = 1;
constexpr std::int64_t kFuncHasResource = 4;
constexpr std::int64_t kFuncHasSource = 8;
constexpr std::int64_t kHasLine = 16;
constexpr std::int64_t kHasColumn = 32;

bool IsBareAddress(std::string_view name) { return name.starts_with("0x") && ParseHex(name); }

std::uint32_t LineOf(std::int64_t cell) {
  return cell > 0 && cell < UINT32_MAX ? static_cast<std::uint32_t>(cell) : 0;
}

template <typename Row>
const Row* RowAt(const std::vector<Row>& rows, std::int64_t index) {
  return index >= 0 && index < std::ssize(rows) ? &rows[index] : nullptr;
}

const std::string& PathOf(const Lib& lib) { return lib.path.empty() ? lib.name : lib.path; }

/// Windows has another kind of code id, which is shorter.
std::string_view BuildIdOf(const Lib& lib) {
  const bool fits = lib.code_id.size() >= 16 && lib.code_id.size() % 2 == 0 &&
                    std::ranges::all_of(lib.code_id, IsHexDigit);
  return fits ? std::string_view(lib.code_id) : std::string_view();
}

/// The first 16 bytes of a build id, with the byte order of a GUID.
std::string BreakpadIdOf(std::string build_id) {
  build_id.resize(32, '0');
  std::string id;
  for (const std::size_t byte : {3, 2, 1, 0, 5, 4, 7, 6}) id += build_id.substr(2 * byte, 2);
  return id + build_id.substr(16);
}

/// Takes ":12" from the end of `text`.
bool TakeNumberSuffix(std::string_view& text, std::uint32_t& number) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || !IsDigits(text.substr(colon + 1))) return false;
  number = ParseLineNumber(text.substr(colon + 1));
  text = text.substr(0, colon);
  return true;
}

/// "f (in libc.so)", which " + 12" or " (f.c:12)" may follow.
bool ReadNativeLocation(std::string_view text, Site& site) {
  constexpr std::string_view kIn = " (in ";
  const std::size_t in = text.rfind(kIn);
  if (in == std::string_view::npos) return false;
  std::string_view module = text.substr(in + kIn.size());
  const std::size_t close = std::min(module.find(") + "), module.find(") ("));
  if (close != std::string_view::npos) {
    module = module.substr(0, close);
  } else if (!ConsumeSuffix(module, ")")) {
    return false;
  }
  site.name = text.substr(0, in);
  if (site.name == "[unknown]") site.name = {};
  if (module != "[unknown]") site.module = module;
  site.verbatim = false;
  return true;
}

/// "f (URL:LINE:COLUMN)[SOURCE]", or "URL:LINE:COLUMN[SOURCE]" for a script's top level. The column
/// and the source are optional.
void ReadScriptLocation(std::string_view text, Site& site) {
  if (const std::size_t open = text.rfind('[');
      open != std::string_view::npos && text.ends_with(']') &&
      IsDigits(text.substr(open + 1, text.size() - open - 2))) {
    text = text.substr(0, open);
  }
  std::string_view name = "(root scope)";
  if (const std::size_t open = text.rfind(" (");
      open != std::string_view::npos && ConsumeSuffix(text, ")")) {
    name = text.substr(0, open);
    text.remove_prefix(open + 2);
  }
  std::uint32_t last = 0;
  if (!TakeNumberSuffix(text, last) || text.empty()) return;
  if (TakeNumberSuffix(text, site.first_line)) {
    site.first_column = last;
  } else {
    site.first_line = last;
  }
  // A script that another loaded is "LOADER -> URL".
  const std::size_t arrow = text.rfind(" -> ");
  site.file = arrow == std::string_view::npos ? text : text.substr(arrow + 4);
  site.name = name;
  site.script = true;
}

void ReadLocation(std::string_view text, Site& site) {
  site.name = text;
  site.verbatim = true;
  if (!ReadNativeLocation(text, site)) ReadScriptLocation(text, site);
}

std::string_view FileOf(std::string_view url) {
  ConsumePrefix(url, "file://");
  return url;
}

Definitions::Definition DefinitionOf(const Site& site) {
  return {std::string(site.name), std::string(FileOf(site.file)), site.first_line,
          site.first_column};
}

bool IsDefinition(const Site& site) { return site.script && site.first_line != 0; }

/// The columns that describe the functions and frames of a processed profile.
class ProcessedTables {
 public:
  ProcessedTables(const Part& tables, const ProcessPart& process)
      : tables_(tables),
        process_(process),
        strings_(tables.strings.empty() ? process.strings : tables.strings),
        libs_(tables.libs.empty() ? process.libs : tables.libs) {
    for (const Lib& lib : libs_) {
      const auto [entry, added] = lib_named_.try_emplace(lib.name, &lib);
      if (!added) entry->second = nullptr;
    }
  }

  std::vector<Site> Sites() const {
    std::vector<Site> sites;
    sites.reserve(funcs_.size());
    for (std::int64_t row = 0; row < funcs_.size(); ++row) sites.push_back(FrameSite(row));
    return sites;
  }

 private:
  std::string_view Text(std::int64_t index) const {
    const std::string* text = RowAt(strings_, index);
    return text != nullptr ? std::string_view(*text) : std::string_view();
  }

  static std::int64_t Cell(const Numbers& column, const Numbers& flags, std::int64_t row,
                           std::int64_t flag) {
    return flags.empty() || (flags[row] & flag) != 0 ? column[row] : Numbers::kNull;
  }

  Site FuncSite(std::int64_t func) const {
    const auto cell = [&](const Numbers& column, std::int64_t flag) {
      return Cell(column, func_flags_, func, flag);
    };
    if (RowAt(strings_, names_[func]) == nullptr) return {.damaged = true};
    Site site{.name = Text(names_[func])};
    site.script =
        func_flags_.empty() ? is_js_[func] == 1 : (func_flags_[func] & kFuncIsScript) != 0;
    site.file =
        Text(sources_.empty() ? file_names_[func] : source_names_[cell(sources_, kFuncHasSource)]);
    site.first_line = LineOf(cell(first_lines_, kHasLine));
    site.first_column = LineOf(cell(first_columns_, kHasColumn));
    const std::int64_t resource = cell(resources_, kFuncHasResource);
    if (resource_types_[resource] == kLibraryResource) {
      site.module = Text(resource_names_[resource]);
      site.lib = RowAt(libs_, resource_libs_[resource]);
      const auto named = lib_named_.find(site.module);
      if (site.lib == nullptr && named != lib_named_.end()) site.lib = named->second;
    }
    site.verbatim = site.script || (site.lib == nullptr && site.module.empty());
    if (is_ours()) {
      site.verbatim = verbatim_[func] == 1;
    } else if (site.script && sources_.empty() && file_names_.empty()) {
      ReadScriptLocation(site.name, site);  // As before version 4.
    }
    return site;
  }

  Site FrameSite(std::int64_t row) const {
    const auto cell = [&](const Numbers& column, std::int64_t flag) {
      return Cell(column, frame_flags_, row, flag);
    };
    Site site = FuncSite(funcs_[row]);
    site.line = LineOf(cell(lines_, kHasLine));
    site.category = cell(categories_, kFrameHasCategory);
    site.inlined =
        frame_flags_.empty() ? inline_depths_[row] > 0 : (frame_flags_[row] & kFrameIsInlined) != 0;
    if (const Lib* lib = RowAt(libs_, cell(frame_libs_, kFrameHasAddress))) site.lib = lib;
    if (IsBareAddress(site.name) && !is_ours()) {
      site.name = {};
      site.address = std::max<std::int64_t>(cell(addresses_, kFrameHasAddress), 0);
    }
    return site;
  }

  bool is_ours() const { return !verbatim_.empty() && verbatim_.size() == names_.size(); }
  Numbers OfFrames(std::string_view name) const { return tables_.table("frameTable").Column(name); }
  Numbers OfFuncs(std::string_view name) const { return tables_.table("funcTable").Column(name); }
  Numbers OfResources(std::string_view name) const {
    return tables_.table("resourceTable").Column(name);
  }

  const Part& tables_;
  const ProcessPart& process_;
  const std::vector<std::string>& strings_;
  const std::vector<Lib>& libs_;
  std::map<std::string_view, const Lib*> lib_named_;  ///< Null for a name that several have.

  Numbers funcs_ = OfFrames("func");
  Numbers frame_flags_ = OfFrames("flags");
  Numbers frame_libs_ = OfFrames("lib");
  Numbers addresses_ = OfFrames("address");
  Numbers lines_ = OfFrames("line");
  Numbers categories_ = OfFrames("category");
  Numbers inline_depths_ = OfFrames("inlineDepth");
  Numbers names_ = OfFuncs("name");
  Numbers func_flags_ = OfFuncs("flags");
  Numbers is_js_ = OfFuncs("isJS");
  Numbers resources_ = OfFuncs("resource");
  Numbers sources_ = OfFuncs("source");
  Numbers file_names_ = OfFuncs("fileName");
  Numbers first_lines_ = OfFuncs("lineNumber");
  Numbers first_columns_ = OfFuncs("columnNumber");
  Numbers verbatim_ = OfFuncs("fgkitVerbatim");
  Numbers resource_types_ = OfResources("type");
  Numbers resource_names_ = OfResources("name");
  Numbers resource_libs_ = OfResources("lib");
  Numbers source_names_ =
      sources_.empty() ? Numbers() : process_.table("sources").Column("filename");
};

}  // namespace

std::vector<Site> GeckoSites(const Part& tables, const ProcessPart& process) {
  std::map<std::uint64_t, const Lib*> lib_ending_at;
  for (const Lib& lib : process.libs) lib_ending_at.emplace(lib.end, &lib);
  const CellTable& frames = tables.table("frameTable");
  const Numbers locations = frames.Column("location");
  const Numbers lines = frames.Column("line");
  const Numbers categories = frames.Column("category");
  std::vector<Site> sites;
  sites.reserve(locations.size());
  for (std::int64_t row = 0; row < locations.size(); ++row) {
    const std::string* location = RowAt(tables.strings, locations[row]);
    Site& site = sites.emplace_back(Site{
        .damaged = location == nullptr, .line = LineOf(lines[row]), .category = categories[row]});
    if (location == nullptr) continue;
    if (!IsBareAddress(*location)) {
      ReadLocation(*location, site);
      continue;
    }
    const std::uint64_t address = *ParseHex(*location);
    const auto next = lib_ending_at.upper_bound(address);
    if (next == lib_ending_at.end() || address < next->second->start) continue;
    site.lib = next->second;
    site.address = address - site.lib->start + site.lib->offset;
  }
  return sites;
}

std::vector<Site> ProcessedSites(const Part& tables, const ProcessPart& process) {
  return ProcessedTables(tables, process).Sites();
}

SiteNamer::SiteNamer(const ParseOptions& options, ProfileBuilder& out)
    : detail_(options.detail),
      out_(out),
      modules_(SymbolPathsOf(options), {.same_kernel = false}),
      code_frames_(options, out) {}

void SiteNamer::Announce(const Site& site) {
  if (IsDefinition(site)) definitions_.Add(DefinitionOf(site));
}

/// Null if the file that is there is another build, which only the breakpad id tells.
const CodeModule* SiteNamer::CodeOf(const Lib& lib) {
  const auto [entry, added] = code_.try_emplace(&lib);
  if (!added || PathOf(lib).empty()) return entry->second;
  using Kind = ModuleIdentity::Kind;
  const bool is_vdso = PathOf(lib) == "[vdso]" || PathOf(lib) == "linux-vdso.so.1";
  const CodeModule* code = modules_.Get({.kind = is_vdso ? Kind::kVdso : Kind::kFile,
                                         .path = PathOf(lib),
                                         .build_id = std::string(BuildIdOf(lib))});
  const ObjectFile* object = code->object();
  if (object != nullptr && BuildIdOf(lib).empty() && !object->build_id().empty() &&
      !lib.breakpad_id.empty() && !lib.breakpad_id.starts_with(BreakpadIdOf(object->build_id()))) {
    out_.Report(
        DiagnosticCode::kUnusableBinary,
        UnusableBinaryNote(fmt::format("{} is not the build that was recorded", object->path())));
    return nullptr;
  }
  return entry->second = code;
}

Frame SiteNamer::NamedFrame(const Site& site, bool in_kernel) {
  Frame frame;
  Function function{.name = std::string(site.name), .verbatim = site.verbatim};
  if (IsDefinition(site)) {
    const FrameId defined = definitions_.FrameOf(definitions_.Add(DefinitionOf(site)), out_);
    frame = out_.profile().frames[defined];
    function = out_.profile().functions[frame.function];
  } else {
    function.module = site.lib != nullptr ? out_.AddModule(PathOf(*site.lib), BuildIdOf(*site.lib))
                                          : out_.AddModule(site.module);
    function.file = out_.AddFile(FileOf(site.file));
    if (in_kernel && function.module == kNoModule) function.origin = ModuleKind::kKernel;
  }
  // Profilers of other languages set the flag too, so what a file's name tells comes first.
  frame.function = out_.AddFunction(function);
  if (site.script && out_.profile().functions[frame.function].language == Language::kUnknown) {
    function.language = Language::kJavaScript;
    out_.AddFunction(function);
  }
  frame.inlined = site.inlined;
  if (detail_.lines && site.line != 0) {
    frame.file = function.file;
    frame.line = site.line;
  }
  return frame;
}

std::span<const FrameId> SiteNamer::FramesOf(const Site& site, bool is_return_address,
                                             bool in_kernel) {
  const bool has_address = site.name.empty() && site.lib != nullptr && site.address != 0;
  if (const CodeModule* code = has_address ? CodeOf(*site.lib) : nullptr) {
    const std::uint64_t address = site.address - (is_return_address ? 1 : 0);
    const ObjectFile* object = code->object();
    if (object == nullptr || object->segments().empty()) return code_frames_.At({code, address});
    const auto offset = object->OffsetOfAddress(object->segments().front().address + address);
    if (offset) return code_frames_.At({code, *offset});
  }
  frame_ = out_.AddFrame(NamedFrame(site, in_kernel));
  return {&frame_, 1};
}

}  // namespace fg::firefox
