#pragma once

#include <gelf.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace fg {

/// An open libelf handle, with the facts that are cheap to read at once.
class ElfFile {
 public:
  struct Section {
    std::string_view name;
    GElf_Shdr header{};
    Elf_Scn* handle = nullptr;
  };

  /// Reads or maps the file. Throws ObjectError unless it is a regular ELF file.
  explicit ElfFile(std::string path);
  /// Takes an image that is in memory; `name` stands for its path.
  ElfFile(std::string name, std::string image);

  const std::string& path() const { return path_; }
  const std::string& build_id() const { return build_id_; }
  const GElf_Ehdr& header() const { return header_; }
  std::string_view bytes() const { return bytes_; }
  const std::vector<Section>& sections() const { return sections_; }

  /// The first section of that name that has contents in this file, or null.
  const Section* FindSection(std::string_view name) const;
  /// As stored; empty if it lies outside the file.
  std::string_view Contents(const Section& section) const;
  /// Whether it has `.debug_NAME`, compressed or not.
  bool HasDebugSection(std::string_view name) const;

  /// libelf is not thread-safe: hold mutex() while using these handles.
  Elf* handle() const { return elf_.get(); }
  std::mutex& mutex() const { return mutex_; }

  /// Makes libelf see a compressed section as a plain one. This is over twice as fast as its own
  /// way, and knows zstd. Any other section, or a damaged one, is left as it is. Hold mutex().
  void Unpack(const Section& section) const;

 private:
  struct Closer {
    void operator()(Elf* elf) const { elf_end(elf); }
  };

  void ReadHeaders();

  std::string path_;
  std::string image_;
  mutable std::vector<std::unique_ptr<char[]>> unpacked_;  // NOLINT(*-avoid-c-arrays)
  std::unique_ptr<Elf, Closer> elf_;
  GElf_Ehdr header_{};
  std::string_view bytes_;
  std::string build_id_;
  std::vector<Section> sections_;
  mutable std::mutex mutex_;
};

/// Whether `path` is a regular file. Paths come from recordings, and opening
/// anything else could block or have side effects.
bool IsRegularFile(const std::string& path);

}  // namespace fg
