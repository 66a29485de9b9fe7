#pragma once

#include <gelf.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/elf/file_image.h"

namespace fg {

/// An open libelf handle, with the facts that are cheap to read at once.
class ElfFile {
 public:
  struct Section {
    std::string_view name;
    GElf_Shdr header{};
    Elf_Scn* handle = nullptr;
  };

  /// Throws ObjectError unless it is a regular ELF file.
  explicit ElfFile(const std::string& path) : ElfFile(path, std::make_shared<FileImage>(path)) {}
  /// `name` stands for its path. No other ElfFile may have the image.
  ElfFile(std::string name, std::shared_ptr<const FileImage> image);

  const std::string& path() const { return path_; }
  const std::string& build_id() const { return build_id_; }
  const GElf_Ehdr& header() const { return header_; }
  const FileImage& image() const { return *image_; }
  const std::vector<Section>& sections() const { return sections_; }

  /// The first section of that name that has contents in this file, or null.
  const Section* FindSection(std::string_view name) const;
  /// As stored; empty if it lies outside the file, or that has changed.
  std::string_view Contents(const Section& section) const;
  /// The same, as by FileImage::View.
  std::string_view View(const Section& section) const;
  /// Whether it has `.debug_NAME`, compressed or not.
  bool HasDebugSection(std::string_view name) const;

  /// libelf is not thread-safe: hold mutex() while using these handles. It sees zeros in a section
  /// until Contents or Data has read that.
  Elf* handle() const { return elf_.get(); }
  std::mutex& mutex() const { return mutex_; }

  /// The contents as libelf converts them, or null. Hold mutex().
  Elf_Data* Data(const Section& section) const;

  /// Makes libelf see a compressed section as a plain one. This is over twice as fast as its own
  /// way, and knows zstd. Any other section, or a damaged one, is left as it is. Hold mutex().
  void Unpack(const Section& section) const;

 private:
  struct Closer {
    void operator()(Elf* elf) const { elf_end(elf); }
  };

  void Begin();
  void ReadSections();

  std::string path_;
  std::shared_ptr<const FileImage> image_;
  mutable std::vector<std::unique_ptr<char[]>> unpacked_;  // NOLINT(*-avoid-c-arrays)
  std::unique_ptr<Elf, Closer> elf_;
  GElf_Ehdr header_{};
  std::string build_id_;
  std::vector<Section> sections_;
  mutable std::mutex mutex_;
};

}  // namespace fg
