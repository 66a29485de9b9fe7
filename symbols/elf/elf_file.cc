#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <span>
#include <system_error>
#include <utility>

#include "base/compression.h"
#include "base/descriptor.h"
#include "symbols/fields.h"
#include "symbols/object_file.h"

namespace fg {
namespace {

void StartLibelf() { [[maybe_unused]] static const unsigned kVersion = elf_version(EV_CURRENT); }

// A mapping shows whatever is written to its file later, and faults where the file has shrunk.
// Package managers put a new file in place of an old one, so theirs are safe to map.
bool IsWorthCopying(const std::string& path, int descriptor) {
  constexpr off_t kMostCopiedBytes = off_t{256} << 20;
  const bool packaged = (path.starts_with("/usr/") && !path.starts_with("/usr/local/")) ||
                        path.starts_with("/lib/") || path.starts_with("/lib64/");
  struct stat status {};
  return !packaged && fstat(descriptor, &status) == 0 && status.st_size <= kMostCopiedBytes;
}

// True if it fills `out` exactly.
bool Decompress(Elf64_Word method, std::string_view packed, std::span<char> out) {
  constexpr Elf64_Word kZstd = 2;  // ELFCOMPRESS_ZSTD, which older headers lack.
  if (method == kZstd) return UnpackExactly(Packing::kZstd, packed, out);
  return method == ELFCOMPRESS_ZLIB && UnpackExactly(Packing::kZlib, packed, out);
}

}  // namespace

bool IsRegularFile(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

ElfFile::ElfFile(std::string path) : path_(std::move(path)) {
  if (access(path_.c_str(), F_OK) == 0 && !IsRegularFile(path_)) {
    throw ObjectError(fmt::format("{} is not a regular file", path_));
  }
  const Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) {
    throw ObjectError(
        fmt::format("cannot open {}: {}", path_, std::generic_category().message(errno)));
  }
  StartLibelf();
  const Elf_Cmd mode = IsWorthCopying(path_, file.get()) ? ELF_C_READ : ELF_C_READ_MMAP_PRIVATE;
  elf_.reset(elf_begin(file.get(), mode, nullptr));
  // A recording can name more files than a process may keep open.
  if (elf_ != nullptr && elf_cntl(elf_.get(), ELF_C_FDREAD) != 0) elf_.reset();
  ReadHeaders();
}

ElfFile::ElfFile(std::string name, std::string image)
    : path_(std::move(name)), image_(std::move(image)) {
  StartLibelf();
  elf_.reset(elf_memory(image_.data(), image_.size()));
  ReadHeaders();
}

void ElfFile::ReadHeaders() {
  Elf* const elf = elf_.get();
  if (elf == nullptr || gelf_getehdr(elf, &header_) == nullptr) {
    throw ObjectError(fmt::format("{} is not an ELF program or library", path_));
  }
  std::size_t size = 0;
  if (const char* data = elf_rawfile(elf, &size)) bytes_ = {data, size};

  std::size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  sections_.emplace_back();  // So that section numbers index the vector.
  for (Elf_Scn* handle = elf_nextscn(elf, nullptr); handle != nullptr;
       handle = elf_nextscn(elf, handle)) {
    Section& section = sections_.emplace_back();
    section.handle = handle;
    gelf_getshdr(handle, &section.header);
    if (const char* name = elf_strptr(elf, names, section.header.sh_name)) {
      section.name = name;
    }
  }

  const void* id = nullptr;
  if (const ssize_t length = dwelf_elf_gnu_build_id(elf, &id); length > 0) {
    build_id_ = HexString({static_cast<const std::byte*>(id), static_cast<std::size_t>(length)});
  }
}

const ElfFile::Section* ElfFile::FindSection(std::string_view name) const {
  for (const Section& section : sections_) {
    if (section.name == name && section.header.sh_type != SHT_NOBITS) {
      return &section;
    }
  }
  return nullptr;
}

std::string_view ElfFile::Contents(const Section& section) const {
  const GElf_Shdr& header = section.header;
  if (header.sh_type == SHT_NOBITS || header.sh_offset > bytes_.size()) {
    return {};
  }
  return bytes_.substr(header.sh_offset, header.sh_size);
}

void ElfFile::Unpack(const Section& section) const {
  constexpr std::size_t kMostGrowth = 1032;  // Deflate's limit.
  const std::size_t header_size =
      header_.e_ident[EI_CLASS] == ELFCLASS64 ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
  const std::string_view stored = Contents(section);
  GElf_Chdr packing{};
  if (stored.size() <= header_size || gelf_getchdr(section.handle, &packing) == nullptr ||
      packing.ch_size > stored.size() * kMostGrowth) {
    return;
  }
  // NOLINTNEXTLINE(*-avoid-c-arrays)
  auto plain = std::make_unique_for_overwrite<char[]>(packing.ch_size);
  if (!Decompress(packing.ch_type, stored.substr(header_size), {plain.get(), packing.ch_size})) {
    return;
  }
  // Which of the two libdw asks for depends on its version.
  for (Elf_Data* data :
       {elf_getdata(section.handle, nullptr), elf_rawdata(section.handle, nullptr)}) {
    if (data == nullptr) continue;
    data->d_buf = plain.get();
    data->d_size = packing.ch_size;
    data->d_type = ELF_T_BYTE;
  }
  unpacked_.push_back(std::move(plain));
  GElf_Shdr header = section.header;
  header.sh_flags &= ~Elf64_Xword{SHF_COMPRESSED};
  gelf_update_shdr(section.handle, &header);
}

bool ElfFile::HasDebugSection(std::string_view name) const {
  return FindSection(fmt::format(".debug_{}", name)) != nullptr ||
         FindSection(fmt::format(".zdebug_{}", name)) != nullptr;
}

}  // namespace fg
