#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/unwind/registers.h"

namespace fg {

class CfiTable;
class DwarfFile;
class FileImage;
class GoTable;

/// A binary that cannot be used; what() names it and says why.
class ObjectError : public Error {
 public:
  using Error::Error;
};

/// Where binaries and their debug files are looked for. No server is asked.
struct SymbolPaths {
  /// A copy of the recorded machine's root directory. When it is set, this
  /// machine's own files are used only if their build id is the recorded one.
  std::string symfs;
  /// Files to try first for a module with their build id or their file name.
  std::vector<std::string> binaries;
  /// perf's cache; empty means $PERF_BUILDID_DIR, else ~/.debug.
  std::string build_id_cache;
  /// A copy of the recorded machine's /proc/kallsyms.
  std::string kallsyms;
  std::vector<std::string> debug_roots = {"/usr/lib/debug"};
  /// Folders that hold debug files or unstripped programs, under any names.
  std::vector<std::string> debug_dirs;
  /// What goes before a running process's paths, if it has a root directory of its own.
  std::string process_root;
};

/// A PT_LOAD segment.
struct Segment {
  std::uint64_t address = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;  ///< In the file.
  bool executable = false;
};

/// One function at an address. The views live as long as the ObjectFile.
struct SourceFrame {
  std::string_view name;         ///< Mangled.
  std::string_view file;         ///< Where the function is defined, if known.
  std::string_view line_file;    ///< What `line` counts in; nearly always `file`.
  std::uint32_t line = 0;        ///< Zero if unknown.
  std::uint32_t start_line = 0;  ///< The function's first line, in `file`.
  int language = 0;              ///< As in DW_AT_language; not positive if unknown.
  bool inlined = false;          ///< Into the next frame.
};

struct FunctionStart {
  std::uint64_t address = 0;
  const char* name = nullptr;  ///< Null where only the unwind tables know the function.
};

/// A call as DWARF describes it.
struct DescribedCall {
  std::uint64_t address = 0;
  bool address_is_end = false;  ///< It follows the instruction; else it is its start.
  bool tail = false;
  std::string_view callee;  ///< Mangled; empty for a call through a pointer.
};

struct DescribedCalls {
  std::vector<DescribedCall> sites;
  bool has_all_tail_calls = false;
};

/// How much to find out about an address. Only kNames leaves DWARF unread.
enum class SymbolDetail : std::uint8_t {
  kNames,    ///< The symbol alone.
  kLines,    ///< The symbol, and the line in it that led to the address.
  kInlines,  ///< Lines, and a frame for each inlined call.
};

/// An ELF program or library, together with its separate debug file. Tables
/// are read when first needed. Every method may be called from any thread.
///
/// An "address" is the linker's, as nm and objdump print it.
class ObjectFile {
 public:
  /// Throws ObjectError unless `path` is a regular ELF file. The file may be deleted or replaced
  /// afterwards. If it is overwritten, the tables that had not been read yet are empty.
  static std::unique_ptr<ObjectFile> Open(const std::string& path, const SymbolPaths& paths = {});
  /// The same for a file that is open already.
  static std::unique_ptr<ObjectFile> Open(std::string path, std::shared_ptr<const FileImage> image,
                                          const SymbolPaths& paths);

  /// The vDSO of the running kernel, or null if it has none.
  static std::unique_ptr<ObjectFile> OpenVdso(const SymbolPaths& paths = {});

  ObjectFile(const ObjectFile&) = delete;
  ObjectFile& operator=(const ObjectFile&) = delete;
  ~ObjectFile();

  const std::string& path() const;
  const std::string& build_id() const;  ///< In lower-case hex; may be empty.
  Arch arch() const;
  bool is_64_bit() const;
  bool position_independent() const;
  std::uint64_t entry() const;
  std::span<const Segment> segments() const;

  /// The address of the byte at `offset` in the file, if it is loaded.
  std::optional<std::uint64_t> AddressOfOffset(std::uint64_t offset) const;
  std::optional<std::uint64_t> OffsetOfAddress(std::uint64_t address) const;
  /// Whether `address` is inside an executable segment.
  bool IsCode(std::uint64_t address) const;
  /// Up to `size` loaded bytes from `address` on; fewer where the segment ends.
  std::string_view Bytes(std::uint64_t address, std::size_t size) const;

  /// Functions, local ones and `name@plt` stubs included.
  const SymbolTable& symbols() const;
  /// The value of any symbol, such as "etext". A linear search.
  std::optional<std::uint64_t> FindSymbolValue(std::string_view name) const;
  /// These two are linear searches too.
  std::optional<Symbol> VariableAt(std::uint64_t address) const;
  Exports FindExports(std::string_view name) const;
  /// The file names of the libraries that it was linked with.
  std::vector<std::string_view> NeededLibraries() const;
  /// True when only exported functions have names.
  bool stripped() const;
  bool has_dwarf() const;
  /// From DWARF, or from a Go program's own table.
  bool has_lines() const;
  /// Null if it has none.
  const DwarfFile* dwarf() const;
  /// The size of the DWARF entries in the file itself, as stored.
  std::uint64_t own_dwarf_bytes() const;

  /// The symbol that covers `address`; empty if none does.
  std::string_view NameAt(std::uint64_t address) const;
  /// That symbol, else the entry of the unwind tables that covers `address`.
  std::optional<FunctionStart> FunctionAt(std::uint64_t address) const;
  /// The functions at `address`, innermost first; none if nothing covers it.
  /// For a return address, pass the address minus one.
  std::vector<SourceFrame> Resolve(std::uint64_t address, SymbolDetail detail) const;
  /// What the function at `address` calls; nothing without DWARF.
  const DescribedCalls& CallsIn(std::uint64_t address) const;

  const CfiTable& cfi() const;
  const GoTable& go_table() const;

 private:
  struct State;
  explicit ObjectFile(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace fg
