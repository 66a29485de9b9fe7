#include "symbols/object_file.h"

#include <sys/auxv.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <utility>

#include "symbols/dwarf/dwarf_file.h"
#include "symbols/dwarf/source_index.h"
#include "symbols/elf/debug_files.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/runtimes/go_table.h"
#include "symbols/unwind/cfi_table.h"

namespace fg {
namespace {

// A value that the first thread to need it makes.
template <typename T>
class Lazy {
 public:
  template <typename... Arguments>
  T& Get(Arguments&&... arguments) {
    std::call_once(once_, [&] { value_.emplace(std::forward<Arguments>(arguments)...); });
    return *value_;
  }

 private:
  std::once_flag once_;
  std::optional<T> value_;
};

std::vector<Segment> ReadSegments(const ElfFile& file) {
  std::vector<Segment> segments;
  GElf_Phdr header{};
  for (int i = 0; gelf_getphdr(file.handle(), i, &header) != nullptr; ++i) {
    if (header.p_type == PT_LOAD) {
      segments.push_back(
          {header.p_vaddr, header.p_offset, header.p_filesz, (header.p_flags & PF_X) != 0});
    }
  }
  return segments;
}

bool HasSymtab(const ElfFile& file) { return file.FindSection(".symtab") != nullptr; }

}  // namespace

struct ObjectFile::State {
  State(std::unique_ptr<ElfFile> file, SymbolPaths search)
      : paths(std::move(search)),
        program(std::move(file)),
        debug(program->HasDebugSection("info") ? nullptr : FindDebugFile(*program, paths)),
        segments(ReadSegments(*program)) {}

  const ElfFile& NamesFile() const {
    return debug != nullptr && HasSymtab(*debug) ? *debug : *program;
  }

  const ElfSymbols& Functions() { return functions.Get(*program, NamesFile()); }

  /// The DWARF that has `.debug_SECTION`, or null.
  const DwarfFile* DwarfWith(std::string_view section) {
    if (debug != nullptr && debug->HasDebugSection(section)) {
      return &debug_dwarf.Get(*debug, paths);
    }
    return program->HasDebugSection(section) ? &own_dwarf.Get(*program, paths) : nullptr;
  }

  SourceIndex* Sources() {
    std::call_once(sources_read, [this] {
      if (const DwarfFile* dwarf = DwarfWith("info"))
        sources = std::make_unique<SourceIndex>(*dwarf);
    });
    return sources.get();
  }

  const Segment* SegmentAt(std::uint64_t address) const {
    const auto found = std::ranges::find_if(
        segments, [&](const Segment& s) { return address - s.address < s.size; });
    return found == segments.end() ? nullptr : &*found;
  }

  SymbolPaths paths;
  std::unique_ptr<ElfFile> program;
  std::unique_ptr<ElfFile> debug;
  std::vector<Segment> segments;
  Lazy<ElfSymbols> functions;
  std::once_flag symbols_read;
  SymbolTable symbols;
  Lazy<DwarfFile> own_dwarf;
  Lazy<DwarfFile> debug_dwarf;
  std::once_flag sources_read;
  std::unique_ptr<SourceIndex> sources;
  Lazy<EhFrame> eh_frame;
  Lazy<CfiTable> cfi;
  Lazy<GoTable> go_table;
};

ObjectFile::ObjectFile(std::unique_ptr<State> state) : state_(std::move(state)) {}

ObjectFile::~ObjectFile() = default;

std::unique_ptr<ObjectFile> ObjectFile::Open(const std::string& path, const SymbolPaths& paths) {
  return Open(path, std::make_shared<FileImage>(path), paths);
}

std::unique_ptr<ObjectFile> ObjectFile::Open(std::string path,
                                             std::shared_ptr<const FileImage> image,
                                             const SymbolPaths& paths) {
  auto file = std::make_unique<ElfFile>(std::move(path), std::move(image));
  return std::unique_ptr<ObjectFile>(
      new ObjectFile(std::make_unique<State>(std::move(file), paths)));
}

std::unique_ptr<ObjectFile> ObjectFile::OpenVdso(const SymbolPaths& paths) {
  const std::uintptr_t start = getauxval(AT_SYSINFO_EHDR);
  if (start == 0) return nullptr;
  // The whole file is mapped, and its section headers come last.
  const auto* const header = std::bit_cast<const Elf64_Ehdr*>(start);
  const std::span image(std::bit_cast<const char*>(start),
                        header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize);
  return Open("[vdso]", std::make_shared<FileImage>(image), paths);
}

const std::string& ObjectFile::path() const { return state_->program->path(); }

const std::string& ObjectFile::build_id() const { return state_->program->build_id(); }

Arch ObjectFile::arch() const {
  switch (state_->program->header().e_machine) {
    case EM_X86_64:
      return Arch::kX86_64;
    case EM_AARCH64:
      return Arch::kAarch64;
    default:
      return Arch::kOther;
  }
}

bool ObjectFile::is_64_bit() const {
  return state_->program->header().e_ident[EI_CLASS] == ELFCLASS64;
}

bool ObjectFile::position_independent() const { return state_->program->header().e_type == ET_DYN; }

std::uint64_t ObjectFile::entry() const { return state_->program->header().e_entry; }

std::span<const Segment> ObjectFile::segments() const { return state_->segments; }

std::optional<std::uint64_t> ObjectFile::AddressOfOffset(std::uint64_t offset) const {
  for (const Segment& segment : state_->segments) {
    if (offset - segment.offset < segment.size) {
      return offset - segment.offset + segment.address;
    }
  }
  return std::nullopt;
}

std::optional<std::uint64_t> ObjectFile::OffsetOfAddress(std::uint64_t address) const {
  const Segment* const segment = state_->SegmentAt(address);
  if (segment == nullptr) return std::nullopt;
  return address - segment->address + segment->offset;
}

bool ObjectFile::IsCode(std::uint64_t address) const {
  const Segment* const segment = state_->SegmentAt(address);
  return segment != nullptr && segment->executable;
}

std::string_view ObjectFile::Bytes(std::uint64_t address, std::size_t size) const {
  const Segment* const segment = state_->SegmentAt(address);
  if (segment == nullptr) return {};
  const std::uint64_t into = address - segment->address;
  return state_->program->image().Read(segment->offset + into,
                                       std::min<std::uint64_t>(size, segment->size - into));
}

const SymbolTable& ObjectFile::symbols() const {
  std::call_once(state_->symbols_read, [this] {
    state_->symbols = state_->Functions().ToTable();
    if (!stripped() || go_table().empty()) return;
    std::vector<Symbol> all = go_table().Symbols();
    all.insert(all.end(), state_->symbols.symbols().begin(), state_->symbols.symbols().end());
    state_->symbols = SymbolTable(std::move(all));
  });
  return state_->symbols;
}

std::optional<std::uint64_t> ObjectFile::FindSymbolValue(std::string_view name) const {
  return FindElfSymbol(state_->NamesFile(), name);
}

std::optional<Symbol> ObjectFile::VariableAt(std::uint64_t address) const {
  return FindElfVariable(state_->NamesFile(), address);
}

Exports ObjectFile::FindExports(std::string_view name) const {
  return FindElfExports(*state_->program, name);
}

std::vector<std::string_view> ObjectFile::NeededLibraries() const {
  return FindNeededLibraries(*state_->program);
}

bool ObjectFile::stripped() const { return !HasSymtab(state_->NamesFile()); }

const DwarfFile* ObjectFile::dwarf() const { return state_->DwarfWith("info"); }

bool ObjectFile::has_dwarf() const {
  return (state_->debug != nullptr ? *state_->debug : *state_->program).HasDebugSection("info");
}

bool ObjectFile::has_lines() const { return has_dwarf() || !go_table().empty(); }

std::uint64_t ObjectFile::own_dwarf_bytes() const {
  const ElfFile::Section* const section = state_->program->FindSection(".debug_info");
  return section != nullptr ? section->header.sh_size : 0;
}

std::string_view ObjectFile::NameAt(std::uint64_t address) const {
  const ElfSymbols::Function* const symbol = state_->Functions().Find(address);
  return symbol != nullptr ? symbol->name : go_table().SymbolAt(address).value_or(Symbol{}).name;
}

std::optional<FunctionStart> ObjectFile::FunctionAt(std::uint64_t address) const {
  if (const ElfSymbols::Function* const symbol = state_->Functions().Find(address)) {
    return FunctionStart{symbol->start, symbol->name};
  }
  if (!IsCode(address)) return std::nullopt;
  if (const std::optional<Symbol> symbol = go_table().SymbolAt(address)) {
    return FunctionStart{symbol->start, symbol->name.data()};
  }
  const auto start = state_->eh_frame.Get(*state_->program).FunctionStart(address);
  return start ? std::optional(FunctionStart{*start}) : std::nullopt;
}

const DescribedCalls& ObjectFile::CallsIn(std::uint64_t address) const {
  static const DescribedCalls kNone;
  SourceIndex* const sources = state_->Sources();
  const DescribedCalls* const calls = sources != nullptr ? sources->CallsIn(address) : nullptr;
  return calls != nullptr ? *calls : kNone;
}

std::vector<SourceFrame> ObjectFile::Resolve(std::uint64_t address, SymbolDetail detail) const {
  std::vector<SourceFrame> frames;
  if (detail != SymbolDetail::kNames && state_->Sources() != nullptr) {
    frames = state_->Sources()->Find(address);
  }
  if (detail != SymbolDetail::kNames && frames.empty()) frames = go_table().Resolve(address);
  if (frames.empty()) frames.emplace_back();
  if (detail == SymbolDetail::kLines) {
    frames.erase(frames.begin(), frames.end() - 1);
  }
  // The symbol table tells clones such as f.constprop.0 apart; DWARF does not.
  if (const std::string_view name = NameAt(address); !name.empty()) {
    frames.back().name = name;
  }
  if (frames.back().name.empty()) return {};
  std::erase_if(frames, [](const SourceFrame& f) { return f.name.empty(); });
  return frames;
}

const GoTable& ObjectFile::go_table() const {
  return state_->go_table.Get(*state_->program, *this);
}

const CfiTable& ObjectFile::cfi() const {
  return state_->cfi.Get(*state_->program, [this] { return state_->DwarfWith("frame"); });
}

}  // namespace fg
