#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/format.h>

#include <span>
#include <utility>

#include "base/compression.h"
#include "symbols/fields.h"
#include "symbols/object_file.h"

namespace fg {
namespace {

void StartLibelf() { [[maybe_unused]] static const unsigned kVersion = elf_version(EV_CURRENT); }

// True if it fills `out` exactly.
bool Decompress(Elf64_Word method, std::string_view packed, std::span<char> out) {
  constexpr Elf64_Word kZstd = 2;  // ELFCOMPRESS_ZSTD, which older headers lack.
  if (method == kZstd) return UnpackExactly(Packing::kZstd, packed, out);
  return method == ELFCOMPRESS_ZLIB && UnpackExactly(Packing::kZlib, packed, out);
}

}  // namespace

ElfFile::ElfFile(std::string name, std::shared_ptr<const FileImage> image)
    : path_(std::move(name)), image_(std::move(image)) {
  StartLibelf();
  image_->Read(0, sizeof(Elf64_Ehdr));
  Begin();
  // libelf looks at the other headers as it begins, and this one says where they are.
  const std::uint64_t sections = header_.e_shnum != 0 ? header_.e_shnum : UINT32_MAX;
  image_->Read(header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr));
  if (header_.e_shoff == 0) {
    image_->ReadAll();
  } else if (image_->Read(header_.e_shoff, sections * sizeof(Elf64_Shdr)).empty() &&
             header_.e_shoff < image_->memory().size()) {
    throw ObjectError(fmt::format("{} has changed since it was recorded", path_));
  }
  Begin();
  ReadSections();
}

void ElfFile::Begin() {
  elf_.reset(elf_memory(image_->memory().data(), image_->memory().size()));
  if (elf_ == nullptr || gelf_getehdr(elf_.get(), &header_) == nullptr) {
    throw ObjectError(fmt::format("{} is not an ELF program or library", path_));
  }
}

void ElfFile::ReadSections() {
  Elf* const elf = elf_.get();
  std::size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  if (GElf_Shdr header{}; gelf_getshdr(elf_getscn(elf, names), &header) != nullptr) {
    image_->Read(header.sh_offset, header.sh_size);
  }
  sections_.emplace_back();  // So that section numbers index the vector.
  for (Elf_Scn* handle = elf_nextscn(elf, nullptr); handle != nullptr;
       handle = elf_nextscn(elf, handle)) {
    Section& section = sections_.emplace_back();
    section.handle = handle;
    gelf_getshdr(handle, &section.header);
    if (section.header.sh_type == SHT_NOTE) Contents(section);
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
  return header.sh_type == SHT_NOBITS ? "" : image_->Read(header.sh_offset, header.sh_size);
}

std::string_view ElfFile::View(const Section& section) const {
  const GElf_Shdr& header = section.header;
  return header.sh_type == SHT_NOBITS ? "" : image_->View(header.sh_offset, header.sh_size);
}

Elf_Data* ElfFile::Data(const Section& section) const {
  return Contents(section).empty() ? nullptr : elf_getdata(section.handle, nullptr);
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
